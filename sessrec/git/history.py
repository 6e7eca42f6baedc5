"""Commits, and how they are related."""

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sessrec.git import setup
from sessrec.git.command import ask

_ARGUMENTS_PER_CALL = 500
# Each commit starts with an empty field, which also ends the file names of the one before.
_LAYOUT = "%x00%H%x00%P%x00%an%x00%ae%x00%ce%x00%at%x00%ct%x00%s%x00%b"
_NO_SUCH_OBJECT = (0, 1, 128)


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    author: str
    author_email: str
    committer_email: str
    authored: int  # In seconds, like `committed`.
    committed: int
    subject: str
    body: str
    files: tuple[str, ...]

    @property
    def authorship(self) -> tuple[int, str]:
        """Give the author's time and address, which even a reworded copy keeps."""
        return self.authored, self.author_email

    @property
    def identity(self) -> tuple[int, str, str]:
        """Give what a rebase or a cherry-pick keeps. Two that share it are the same commit."""
        return *self.authorship, self.subject


def _parse_log(output: str) -> Iterator[Commit]:
    fields = iter(output.split("\0")[1:])
    for sha in fields:
        yield Commit(
            sha=sha,
            parents=tuple(next(fields).split()),
            author=next(fields),
            author_email=next(fields),
            committer_email=next(fields),
            authored=int(next(fields) or 0),
            committed=int(next(fields) or 0),
            subject=next(fields),
            body=next(fields).strip(),
            files=tuple(path.removeprefix("\n") for path in takewhile(bool, fields)),
        )


def log(top: Path, *revisions: str, files: bool = False) -> list[Commit]:
    """List commits with their whole messages, and on request the files that each changes."""
    output = ask(
        top,
        "log",
        *revisions,
        "--",
        format=_LAYOUT,
        z=True,
        ignore_missing=True,
        name_only=files,
        no_renames=files,
    )
    return list(_parse_log(output))


def _in_batches(revisions: Iterable[str]) -> Iterator[list[str]]:
    """Split the revisions into batches that fit on a command line."""
    ordered = sorted(set(revisions))
    for start in range(0, len(ordered), _ARGUMENTS_PER_CALL):
        yield ordered[start : start + _ARGUMENTS_PER_CALL]


def commits(top: Path, shas: Iterable[str], files: bool = True) -> dict[str, Commit]:
    """Load the commits among `shas` that still exist, by their full ids."""
    found = {}
    for batch in _in_batches(shas):
        for commit in log(top, "--no-walk=unsorted", *batch, files=files):
            found[commit.sha] = commit
    return found


def log_of_all(top: Path, tips: Iterable[str], since: int) -> list[Commit]:
    """List the commits under any of `tips`, from that second on, newest first."""
    found = {}
    for batch in _in_batches(tips):
        for commit in log(top, "--date-order", f"--max-age={since}", *batch):
            found[commit.sha] = commit
    return sorted(found.values(), key=lambda commit: -commit.committed)


def times_of_changes(top: Path, tip: str, since: int, paths: Iterable[str]) -> dict[str, int]:
    """Find the commits under `tip` that changed these files from that second on, and when."""
    patterns = [f":(literal){path}" for path in paths]
    options = ("--timestamp", "--no-merges", f"--max-age={since}")
    words = ask(top, "rev-list", *options, tip, "--", *patterns).split()
    return dict(zip(words[1::2], map(int, words[::2]), strict=True))


def file_at(top: Path, sha: str, path: str) -> str:
    return ask(top, "cat-file", "blob", f"{sha}:{path}", accept=_NO_SUCH_OBJECT)


def rev_list(top: Path, *revisions: str) -> list[str]:
    return ask(top, "rev-list", *revisions, "--", ignore_missing=True).split()


def resolve(top: Path, revision: str) -> str | None:
    """Find the full id of the commit that a user's words name, if they name one."""
    arguments = ("--end-of-options", f"{revision}^{{commit}}")
    sha = ask(top, "rev-parse", *arguments, quiet=True, verify=True, accept=_NO_SUCH_OBJECT)
    return sha or None


def same_tree(top: Path, first: str, second: str) -> bool:
    names = (f"{first}^{{tree}}", f"{second}^{{tree}}")
    trees = ask(top, "rev-parse", *names, accept=_NO_SUCH_OBJECT).split()
    return len(trees) == 2 and trees[0] == trees[1]


def merge_base(top: Path, sha: str, others: Iterable[str]) -> str | None:
    return ask(top, "merge-base", sha, *others, accept=_NO_SUCH_OBJECT) or None


def ancestor_or_empty_tree(top: Path, generations: int) -> str:
    return resolve(top, f"HEAD~{generations}") or ask(top, "hash-object", os.devnull, t="tree")


def deleted_since(top: Path, sha: str) -> list[str]:
    """List the files of that commit that the work tree lacks."""
    listing = ask(top, "diff-index", "--name-only", "--diff-filter=D", "-z", sha, "--")
    return list(filter(None, listing.split("\0")))


def has_ever_had(top: Path, path: str) -> bool:
    return bool(ask(top, "rev-list", "-1", "--all", "--", f":(literal){path}").strip())


def is_partial(top: Path) -> bool:
    """Tell whether the clone was made with a filter, and so may lack the content of files."""
    return bool(setup.config(top, r"^(remote\..*\.promisor|extensions\.partialclone)$"))


def is_shallow(top: Path) -> bool:
    return ask(top, "rev-parse", "--is-shallow-repository") == "true"
