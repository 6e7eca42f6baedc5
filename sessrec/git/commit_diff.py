"""A commit's diff against its first parent, file by file, for a person to read."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sessrec.base.text import decode, storable
from sessrec.git.command import GitError, ask, fields, stream
from sessrec.git.environment import BETWEEN_COMMITS
from sessrec.git.history import Commit, is_partial

SYMLINK = "120000"
SUBMODULE = "160000"
_HUNK_START = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Change(NamedTuple):
    """What a commit did to one file. The side on which there is no file has zeros."""

    old_mode: str
    mode: str
    old_blob: str
    blob: str
    status: str  # Git's letter: A, D, M, R or T.
    old_path: str
    path: str


class Row(NamedTuple):
    """A line of a diff, with its number before and after the commit."""

    sign: str  # "+", "-", " ", "@" for a hunk's heading, or a backslash for a note of git's.
    old: int | None
    new: int | None
    text: str


class NotTextError(Exception):
    """Git takes the file for binary, or it is over the size that was asked for."""


class AbsentError(Exception):
    """A partial clone lacks a version of the file."""


def _sides(commit: Commit) -> tuple[str, ...]:
    return ("-r", "--root", "--no-commit-id", *commit.parents[:1], commit.sha)


def changes(top: Path, commit: Commit) -> list[Change]:
    """List the files that the commit changes."""
    try:
        listing = ask(top, "diff-tree", "-z", "--find-renames", *_sides(commit))
    except GitError:  # Finding renames takes the files' contents, which a partial clone may lack.
        listing = ask(top, "diff-tree", "-z", "--no-renames", *_sides(commit))
    found = []
    entries = iter(fields(listing))
    for entry in entries:
        old_mode, mode, old_blob, blob, status = entry.removeprefix(":").split()
        old_path = next(entries)
        path = next(entries) if status.startswith("R") else old_path
        found.append(Change(old_mode, mode, old_blob, blob, status[0], old_path, path))
    return found


def _numbered(lines: Iterable[bytes]) -> Iterator[Row]:
    old = new = 0
    for line in lines:
        text = storable(decode(line.removesuffix(b"\n").removesuffix(b"\r")))
        sign = text[:1]
        if start := _HUNK_START.match(text):
            old, new = int(start[1]), int(start[2])
            yield Row("@", None, None, text)
        elif text.startswith("Binary files "):
            raise NotTextError
        elif old or new:  # Before the first hunk there are only headers.
            is_old, is_new = sign in " -", sign in " +"
            yield Row(sign, old if is_old else None, new if is_new else None, text[1:])
            old += is_old
            new += is_new


def rows(top: Path, commit: Commit, change: Change, largest: int | None) -> Iterator[Row]:
    """Yield one file's diff. A file over `largest` bytes counts as no text."""
    options = ("--patch", "--unified=3", "--find-renames", "--full-index")
    paths = [f":(literal){path}" for path in (change.old_path, change.path)]
    settings = list(BETWEEN_COMMITS)
    if largest:
        settings.append(f"core.bigFileThreshold={largest}")
    lines = stream(top, "diff-tree", *options, *_sides(commit), "--", *paths, settings=settings)
    # Where a folder took a file's place, the name matches that folder's files too.
    own_header = f"index {change.old_blob}..{change.blob}".encode()
    try:
        for line in lines:
            if line.startswith(own_header):
                yield from _numbered(takewhile(lambda each: not each.startswith(b"diff "), lines))
                return
    except GitError:
        if is_partial(top):
            raise AbsentError from None
        raise


def size(top: Path, change: Change) -> int:
    """Measure the larger of the file's two versions, in bytes."""
    blobs = [blob for blob in (change.old_blob, change.blob) if blob.strip("0")]
    return max(int(ask(top, "cat-file", "-s", blob)) for blob in blobs)


def content(top: Path, change: Change) -> bytes:
    """Read the file as the commit left it."""
    return b"".join(stream(top, "cat-file", "blob", change.blob))
