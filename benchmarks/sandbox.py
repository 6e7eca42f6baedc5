"""A scratch home, and an environment built from nothing. Every measured program runs in one."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from benchmarks.results import WorkNotDone

SESSREC = Path(sys.executable).with_name("sessrec")
PEERS = Path(__file__).resolve().parent.parent / ".tools/peers/bin"
CLAUDE_SETTINGS = ".claude/settings.local.json"
GIT_EVENTS = ("post-commit", "post-merge", "post-rewrite")
_STOPWATCH = (sys.executable, "-I", "-S", Path(__file__).resolve().with_name("stopwatch.py"))
_GIT_CONFIG = """\
[user]
name = Dev
email = dev@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
"""

Command = Sequence[str | Path]


class Finished(NamedTuple):
    seconds: float
    output: str


class Cost(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


class Sandbox:
    def __init__(self, root: Path) -> None:
        self.root, self.home = root, root / "home"
        self.data = self.home / ".local/share/sessrec"
        for folder in (self.home, root / "bin", root / "tmp"):
            folder.mkdir(parents=True)
        (root / "bin/git").symlink_to(os.path.abspath(shutil.which("git") or "/usr/bin/git"))
        (self.home / ".gitconfig").write_text(_GIT_CONFIG)
        self._env = {
            "PATH": f"{root / 'bin'}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "DO_NOT_TRACK": "1",
            "AGENTSVIEW_TELEMETRY_ENABLED": "0",
            "AGENTSVIEW_NO_DAEMON": "1",
        }

    def run(
        self, command: Command, cwd: Path | None = None, stdin: bytes = b"", /, **env: str
    ) -> Finished:
        """Timed until the program has exited and its pipes have closed, as its caller waits."""
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=cwd or self.home, env=self._env | env, input=stdin, capture_output=True
        )
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
            raise WorkNotDone(f"{' '.join(map(str, command))} exited {done.returncode}\n{said}")
        return Finished(seconds, done.stdout.decode())

    @contextmanager
    def serving(self, command: Command, cwd: Path) -> Iterator[tuple[IO[str], IO[str]]]:
        """A server's input and output, while it runs."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=cwd, env=self._env, stdin=pipe, stdout=pipe, text=True
        ) as server:
            assert server.stdin
            assert server.stdout
            try:
                yield server.stdin, server.stdout
            finally:
                server.kill()

    def cost(self, *command: str | Path) -> Cost:
        """For a long program: the whole process's wall time and peak memory."""
        os.sync()  # Or its first fsync would pay for the files that were set up for it.
        report = self.root / "cost"
        output = self.run([*_STOPWATCH, report, *command]).output
        seconds, peak_kib = map(float, report.read_text().split())
        return Cost(seconds, peak_kib / 1024, output)

    def git(self, repo: Path, *arguments: str, **env: str) -> str:
        """With sessrec's hooks off, so that only a benchmark's own calls reach it."""
        done = self.run(["git", *arguments], repo, b"", SESSREC_DISABLE="1", **env)
        return done.output.strip()

    def commit(self, repo: Path, message: str, **env: str) -> str:
        """Commits a new line in a file, and returns the commit's id."""
        with open(repo / "CHANGES.md", "a") as file:
            print(message, file=file)
        self.git(repo, "add", "--all")
        self.git(repo, "commit", "--quiet", "--message", message, **env)
        return self.git(repo, "rev-parse", "HEAD")

    def new_repo(self, name: str, branch: str | None = None) -> Path:
        repo = self.home / name
        repo.mkdir()
        self.git(repo, "init", "--quiet")
        self.commit(repo, "Start")
        if branch:
            self.git(repo, "checkout", "--quiet", "-b", branch)
        return repo

    def git_hook(self, repo: Path, event: str) -> Command:
        """What git runs for sessrec: a hook file or, from git 2.54, a command in its config."""
        if (file := repo / ".git/hooks" / event).exists():
            return [file]
        command = self.git(repo, "config", f"hook.sessrec-{event}.command")
        return ["/bin/sh", "-c", f'{command} "$@"', event]

    def count(self, rows: str, *parameters: object) -> int:
        """How many rows of the journal match `rows`, the part of a query after FROM."""
        with closing(sqlite3.connect(self.data / "journal.db")) as db:
            return int(db.execute(f"SELECT count(*) FROM {rows}", parameters).fetchone()[0])


def claude_hooks(repo: Path) -> dict[str, Command]:
    """Each event's installed command, as Claude Code runs it."""
    events = json.loads((repo / CLAUDE_SETTINGS).read_text())["hooks"]
    return {
        event: ["/bin/sh", "-c", command]
        for event, groups in events.items()
        for group in groups
        if f" claude {event} " in (command := group["hooks"][0]["command"])
    }
