"""A real repo that has its Claude Code sessions on the branch `entire/checkpoints/v1`.

This is the truth that `linking.py` scores against. It shares no code with the product: what a
session wrote is read from the arguments of its calls, and which sessions a commit came from is
read from the commit's `Entire-Checkpoint` trailer.
"""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.results import WorkNotDone
from benchmarks.sandbox import Sandbox

BRANCH = "entire/checkpoints/v1"
SHORTEST_LINE = 30
_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]+)"')
_COMMITS = re.compile(r"\bgit\b[^\n|;&]*\bcommit\b")

Json = dict[str, Any]


@dataclass
class RealSession:
    transcript: bytes
    written: set[str] = field(default_factory=set)  # Its long lines, without their indentation.


class RealCommit(NamedTuple):
    sha: str
    email: str
    at: int  # In seconds.
    sessions: set[str]


def git(repo: Path, *arguments: str) -> bytes:
    """Return git's output even if it fails, since a copy of a repo may lack its largest files."""
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", "-C", repo, *arguments], capture_output=True, env=environment)
    return done.stdout


def git_lines(repo: Path, *arguments: str) -> list[str]:
    return git(repo, *arguments).decode(errors="replace").split("\n")[:-1]


def long_lines(text: str) -> set[str]:
    stripped = map(str.strip, text.split("\n"))
    return {line for line in stripped if len(line) >= SHORTEST_LINE}


def _records(transcript: bytes) -> Iterator[tuple[bytes, list[Json]]]:
    """Yield each line with its content blocks. A progress record wraps a subagent's message."""
    for line in transcript.splitlines(keepends=True):
        try:
            record = json.loads(line)
            if record["type"] == "progress":
                record = record["data"]["message"]
            blocks = [block for block in record["message"]["content"] if isinstance(block, dict)]
        except (ValueError, KeyError, TypeError):
            blocks = []
        yield line, blocks


def _lines_written_by(call: Json) -> set[str]:
    arguments = call["input"]
    if call["name"] == "Write":
        return long_lines(arguments.get("content", ""))
    written = set()
    if call["name"] in ("Edit", "MultiEdit"):
        for edit in arguments.get("edits", [arguments]):
            old = long_lines(edit.get("old_string", ""))
            written |= long_lines(edit.get("new_string", "")) - old
    return written


def _lines_written_in(transcript: bytes) -> set[str]:
    calls = {}
    written = set()
    for line, blocks in _records(transcript):
        for block in blocks:
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
            elif block.get("tool_use_id") in calls and not block.get("is_error"):
                lines = _lines_written_by(calls[block["tool_use_id"]])
                result = json.loads(line).get("toolUseResult") if lines else None
                if isinstance(result, dict):  # A Write also repeats what the file had.
                    lines -= long_lines(result.get("originalFile") or "")
                written |= lines
    return written


def without_git_commit(transcript: bytes) -> bytes:
    """Take out each `git commit` call and its result, as if the user had committed by hand."""
    dropped = set()
    kept = []
    for line, blocks in _records(transcript):
        for block in blocks:
            if block.get("name") == "Bash" and _COMMITS.search(block["input"].get("command", "")):
                dropped.add(block["id"])
        if not any(block.get("id", block.get("tool_use_id")) in dropped for block in blocks):
            kept.append(line)
    return b"".join(kept)


class RealHistory:
    def __init__(self, source: Path) -> None:
        self.source = source
        self.sessions: dict[str, RealSession] = {}
        self._by_checkpoint: dict[str, set[str]] = {}
        for ref in (BRANCH, f"origin/{BRANCH}"):
            for entry in git_lines(source, "ls-tree", "-r", ref):
                if entry.endswith("/full.jsonl"):
                    _, _, blob, path = entry.split()
                    self._add(git(source, "cat-file", "blob", blob), path)
        if not self.sessions:
            raise WorkNotDone(f"{source} has no transcripts on a branch {BRANCH}")
        for session in self.sessions.values():
            session.written = _lines_written_in(session.transcript)
        self.commits = list(self._read_commits())
        emails = Counter(commit.email for commit in self.commits if commit.sessions)
        [(self.email, _)] = emails.most_common(1)

    def _add(self, transcript: bytes, path: str) -> None:
        """Keep the session's longest transcript, since it is saved again at each commit."""
        found = _SESSION_ID.search(transcript)
        if found is None:
            return
        name = found[1].decode()
        checkpoint = "".join(path.split("/")[:2])
        self._by_checkpoint.setdefault(checkpoint, set()).add(name)
        if name not in self.sessions or len(transcript) > len(self.sessions[name].transcript):
            self.sessions[name] = RealSession(transcript)

    def _read_commits(self) -> Iterator[RealCommit]:
        log = git(self.source, "log", "--no-merges", "-z", "--format=%H %at %ae%n%B", "HEAD")
        for entry in filter(None, log.decode(errors="replace").split("\0")):
            sha, at, email = entry.partition("\n")[0].split(" ", 2)
            sessions = set()
            for checkpoint in re.findall(r"Entire-Checkpoint: (\w+)", entry):
                sessions |= self._by_checkpoint.get(checkpoint, set())
            yield RealCommit(sha, email.lower(), int(at), sessions)

    def lay_out(self, box: Sandbox, edit: Callable[[bytes], bytes] = bytes) -> tuple[Path, Path]:
        """Make a clone and a folder of its transcripts, where their user would have them."""
        # A copy may lack its largest files, so a checkout that fails in part will do.
        clone = 'git clone -q --no-checkout "$0" repo; cd repo; git reset -q'
        box.run(["/bin/sh", "-c", f"{clone}; git checkout-index -a || :", self.source.absolute()])
        repo = box.home / "repo"
        box.git(repo, "config", "user.email", self.email)
        transcripts = box.home / ".claude/projects/repo"
        transcripts.mkdir(parents=True)
        for name, session in self.sessions.items():
            (transcripts / f"{name}.jsonl").write_bytes(edit(session.transcript))
        return repo, transcripts

    def lines_added_by(self, commit: RealCommit) -> set[str]:
        patch = git_lines(self.source, "diff-tree", "-p", "-U0", "-M", "--root", commit.sha)
        added = [line[1:] for line in patch if line.startswith("+") and not line.startswith("+++")]
        return long_lines("\n".join(added))
