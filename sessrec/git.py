"""Every call to git. None of them takes the index lock or changes a repo."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sessrec.errors import SessrecError
from sessrec.files import decode
from sessrec.paths import shell_word

# These describe the installation. All other GIT_* variables describe the caller's repo.
_KEPT_VARIABLES = frozenset(
    {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}
)
_LOG = ("log", "--no-show-signature", "--encoding=UTF-8", "--ignore-missing", "-z")
_ARGUMENTS_PER_CALL = 500


class GitError(SessrecError):
    """Git ran, and failed."""


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: str
    author_email: str
    committer_email: str
    authored: int
    committed: int
    subject: str
    body: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class ReflogEntry:
    sha: str
    time: int
    message: str


def _forget_callers_repo() -> None:
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        if name not in _KEPT_VARIABLES:
            del os.environ[name]


def _command(folder: Path, arguments: Iterable[str]) -> list[str]:
    return ["git", "-C", str(folder), "--no-optional-locks", "-c", "core.fsmonitor=", *arguments]


def run(folder: Path, *arguments: str, accept: Sequence[int] = (0,)) -> str:
    """git's output. Any exit status outside `accept` is a GitError.

    Not through GitPython, whose import is a quarter of what recording a turn would cost.
    """
    _forget_callers_repo()
    try:
        done = subprocess.run(
            _command(folder, arguments), capture_output=True, stdin=subprocess.DEVNULL
        )
    except FileNotFoundError:
        raise SessrecError("git could not be run", "Install git and put it on PATH.") from None
    if done.returncode not in accept:
        raise GitError(
            f"git {arguments[0]} failed in {folder}: {' '.join(decode(done.stderr).split())}",
            f"git -C {shell_word(folder)} status  # once that works, run the command again",
        )
    return decode(done.stdout).removesuffix("\n")


def _fields(output: str) -> list[str]:
    return [field for field in output.split("\0") if field]


@cache
def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run(Path("/"), "version"))[:2]))


def config(folder: Path, pattern: str) -> dict[str, str]:
    """The settings in force whose lower-case names match. The last value of each wins."""
    output = run(folder, "config", "-z", "--get-regexp", pattern, accept=(0, 1))
    return {name: value for name, _, value in (f.partition("\n") for f in _fields(output))}


def hooks_folder_and_tips(top: Path) -> tuple[Path, list[str]]:
    """Where git looks for hook files, and the commits that the branches point to."""
    folder, *tips = run(top, "rev-parse", "--git-path", "hooks", "--branches").split("\n")
    return top / folder, sorted(set(tips))


def tracked(top: Path, paths: Iterable[str], ignore_case: bool = False) -> list[str]:
    """The files in the index at or under `paths`."""
    magic = ":(literal,icase)" if ignore_case else ":(literal)"
    patterns = [magic + path for path in paths]
    return _fields(run(top, "ls-files", "-z", "--", *patterns)) if patterns else []


def unignored(top: Path, paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """At or under `paths`: the tracked files, and the untracked ones that git would add."""
    patterns = [f":(literal){path}" for path in paths]
    entries = _fields(run(top, "ls-files", "-zcot", "--exclude-standard", "--", *patterns))
    return [e[2:] for e in entries if e[0] != "?"], [e[2:] for e in entries if e[0] == "?"]


def is_ignored(top: Path, path: str) -> bool:
    """False for a tracked file, whatever the ignore rules say."""
    return bool(run(top, "check-ignore", "--", f"./{path}", accept=(0, 1)))


def status_lines(top: Path) -> list[str]:
    return _fields(run(top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"))


def dirty_paths(top: Path) -> list[str]:
    return [entry[3:] for entry in status_lines(top)]


def current_branch(top: Path) -> str | None:
    ref = run(top, "symbolic-ref", "-q", "HEAD", accept=(0, 1))
    return ref.removeprefix("refs/heads/") or None


def user_email(top: Path) -> str:
    """The address that a commit made here now would carry; empty if git has none."""
    ident = run(top, "var", "GIT_COMMITTER_IDENT", accept=(0, 128))
    return ident.partition("<")[2].partition(">")[0]


def trunk_refs(top: Path, names: Iterable[str]) -> dict[str, str]:
    """Existing refs of the branches `names` and of each remote's default, with their branch."""
    patterns = [f"refs/{where}/{name}" for name in names for where in ("heads", "remotes/*")]
    listing = run(
        top, "for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD", *patterns
    )
    refs = (line.split()[-1] for line in listing.split("\n") if line)
    return {ref: re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in refs}


def rev_list(top: Path, *revisions: str) -> list[str]:
    return run(top, "rev-list", "--ignore-missing", *revisions, "--").split()


def same_tree(top: Path, first: str, second: str) -> bool:
    trees = run(
        top, "rev-parse", f"{first}^{{tree}}", f"{second}^{{tree}}", accept=(0, 128)
    ).split()
    return len(trees) == 2 and trees[0] == trees[1]


def merge_base(top: Path, sha: str, others: Iterable[str]) -> str | None:
    return run(top, "merge-base", sha, *others, accept=(0, 1, 128)) or None


def log(top: Path, *revisions: str, files: bool = False) -> list[Commit]:
    """Commits with their whole messages, and on request the files that each changes."""
    layout = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%ce%x00%at%x00%ct%x00%s%x00%b"
    listing = ("--name-only", "--no-renames", "--root") if files else ()
    fields = run(top, *_LOG, layout, *listing, *revisions, "--").split("\0")
    commits, start = [], 1
    while start + 9 <= len(fields):
        sha, parents, author, email, committer, authored, committed, subject, body = fields[
            start : start + 9
        ]
        end = fields.index("", start + 9)
        paths = tuple(path.removeprefix("\n") for path in fields[start + 9 : end])
        commits.append(
            Commit(
                sha=sha,
                parents=tuple(parents.split()),
                author=author,
                author_email=email,
                committer_email=committer,
                authored=int(authored or 0),
                committed=int(committed or 0),
                subject=subject,
                body=body.strip(),
                files=paths,
            )
        )
        start = end + 1
    return commits


def commits(top: Path, shas: Iterable[str]) -> dict[str, Commit]:
    """The commits among `shas` that still exist."""
    wanted = sorted(set(shas))
    found: dict[str, Commit] = {}
    for start in range(0, len(wanted), _ARGUMENTS_PER_CALL):
        part = wanted[start : start + _ARGUMENTS_PER_CALL]
        found |= {one.sha: one for one in log(top, "--no-walk=unsorted", *part, files=True)}
    return found


def reflogs(top: Path, heads: Iterable[str]) -> dict[str, list[ReflogEntry]]:
    """The log of every branch and of each of `heads`, oldest entry first."""
    layout = "--format=%H %gD %gs"
    output = run(top, *_LOG, "-g", "--date=unix", layout, "--glob=refs/heads", *heads, "--")
    logs: dict[str, list[ReflogEntry]] = {}
    for record in reversed(_fields(output)):
        if found := re.fullmatch(r"(?s)(\w+) (\S+)@\{(\d+)\} (.*)", record):
            logs.setdefault(found[2], []).append(ReflogEntry(found[1], int(found[3]), found[4]))
    return logs


def _stream(top: Path, *arguments: str) -> Iterator[bytes]:
    """GitPython ends the process if the reader stops early."""
    _forget_callers_repo()  # Also keeps GIT_PYTHON_* from it.
    from git import Git

    # In a partial clone git would fetch what is missing. The output ends there instead.
    offline = {"GIT_ALLOW_PROTOCOL": "none"}
    process = Git().execute(_command(top, arguments), as_process=True, env=offline)
    yield from process.stdout


def diff_lines(top: Path, old: str, new: str) -> Iterator[bytes]:
    """The diff without context, streamed, and the same whatever the user's diff settings."""
    return _stream(top, "diff-tree", "-r", "-p", "-U0", "--no-renames", "--full-index", old, new)


def ancestor_or_empty_tree(top: Path, generations: int) -> str:
    ancestor = run(top, "rev-parse", "-q", "--verify", f"HEAD~{generations}", accept=(0, 1))
    return ancestor or run(top, "hash-object", "-t", "tree", os.devnull)


def work_tree_diff(top: Path, base: str, without: Iterable[str]) -> Iterator[bytes]:
    """`without` holds patterns for names of files and folders, at any depth and in any case."""
    excluded = [f":(exclude,glob,icase)**/{name}{end}" for name in without for end in ("", "/**")]
    return _stream(top, "diff-index", "-p", "-U1", "--no-renames", base, "--", ".", *excluded)


def _attempt(top: Path, *arguments: str) -> str | None:
    """The output, or None on failure."""
    with suppress(GitError):
        return run(top, *arguments)
    return None


def resolve(top: Path, revision: str) -> str | None:
    commit = f"{revision}^{{commit}}"
    return _attempt(top, "rev-parse", "-q", "--verify", "--end-of-options", commit)


def names_before(top: Path, sha: str | None, paths: set[str]) -> set[str]:
    """What these files were renamed from in a commit, or with None, since the last commit."""
    command = ("diff-tree", "-r", "--no-commit-id") if sha else ("diff-index",)
    listing = _attempt(top, *command, "-M", "--diff-filter=R", "-z", sha or "HEAD", "--")
    fields = (listing or "").split("\0")
    return {old for old, new in zip(fields[1::3], fields[2::3], strict=False) if new in paths}


def blame(top: Path, path: str, lines: tuple[int, int] | None) -> dict[str | None, set[str]]:
    """The commits behind these lines, with the file's names in each. None is not yet committed."""
    span = (f"-L{lines[0]},{lines[1]}",) if lines else ()
    options = ("-c", "core.quotePath=false", "blame", "--incremental", "-M", *span)
    output = _attempt(top, *options, "--", path)
    if (
        output is None
        and _attempt(top, "ls-files", "--error-unmatch", "--", f":(literal){path}")
        and resolve(top, "HEAD")
    ):
        raise GitError(f"git blame failed for {path}", "Run it yourself to see why.")
    found: dict[str | None, set[str]] = {}
    for sha, name in re.findall(
        r"(?ms)^([0-9a-f]{40,64}) \d+ \d+ \d+$.*?^filename ([^\n]*)", output or ""
    ):
        found.setdefault(sha if sha.strip("0") else None, set()).add(name)
    return found or {None: set()}
