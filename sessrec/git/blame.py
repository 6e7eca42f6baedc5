"""Which commit each line of a file comes from."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.git import history, tracking
from sessrec.git.command import GitError, ask, fields, run, unquoted

_ENTRY = re.compile(r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)")


@dataclass
class BlamedCommit:
    sha: str | None  # None for the lines that are not committed.
    author: str = ""
    author_email: str = ""
    authored: int = 0  # In seconds, like `committed`.
    committed: int = 0
    subject: str = ""
    parent: str | None = None  # None if the commit creates the file.
    paths: set[str] = field(default_factory=set)  # The file's name there, and just before.
    lines: list[int] = field(default_factory=list)  # Counted from 1, as the file is now.


def _describe(commit: BlamedCommit, headers: str) -> None:
    """Fill in the commit from git's headers, most of which come only with its first entry."""
    for header in headers.split("\n"):
        name, _, value = header.partition(" ")
        match name:
            case "author":
                commit.author = value
            case "author-mail":
                commit.author_email = value.strip("<>")
            case "author-time":
                commit.authored = int(value)
            case "committer-time":
                commit.committed = int(value)
            case "summary":
                commit.subject = value
            case "previous":
                commit.parent, _, old_path = value.partition(" ")
                commit.paths.add(unquoted(old_path))


def _ignore_options(top: Path) -> list[str]:
    """Have git use only those files of `blame.ignoreRevsFile` that this repo has."""
    listing = run(top, "config", "-z", "--path", "--get-all", "blame.ignoreRevsFile", accept=(0, 1))
    existing = [name for name in fields(listing) if (top / name).is_file()]
    return ["--no-ignore-revs-file", *(f"--ignore-revs-file={name}" for name in existing)]


def blame(top: Path, path: str, length: int, revision: str | None = None) -> list[BlamedCommit]:
    """Blame a file of `length` lines, in the work tree or at `revision`.

    The oldest commit comes first, and the uncommitted lines last.
    Git isn't asked to follow moves, since it would take each repeated line for an older copy.
    In a partial clone it stops at the first version that is missing, and the rest is left out.
    """
    # A commit's own diff is that commit's doing, even if the user has blame ignore it.
    source = ["--no-ignore-revs-file", revision] if revision else _ignore_options(top)
    options = ("--incremental", "--no-textconv", *source)
    try:
        output = ask(top, "blame", *options, "--", path)
    except GitError:
        if not revision and not (tracking.tracked(top, [path]) and history.resolve(top, "HEAD")):
            return [BlamedCommit(None, paths={path}, lines=list(range(1, length + 1)))]
        if not history.is_partial(top):
            raise
        output = ask(top, "blame", *options, "--", path, accept=(0, 128))
    commits: dict[str, BlamedCommit] = {}
    for sha, first, count, headers, name in _ENTRY.findall(output):
        commit = commits.setdefault(sha, BlamedCommit(sha if sha.strip("0") else None))
        _describe(commit, headers)
        commit.paths.add(unquoted(name))
        commit.lines += range(int(first), min(int(first) + int(count), length + 1))
    for commit in commits.values():
        commit.lines.sort()
    # Git goes back in time, so reversing settles the order within one second.
    oldest_first = reversed(commits.values())
    return sorted(oldest_first, key=lambda commit: (commit.sha is None, commit.committed))
