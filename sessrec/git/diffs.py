"""Diffs. They come from git's plumbing, so the user's diff settings don't change them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sessrec.git.command import GitError, ask, fields, stream
from sessrec.git.environment import BETWEEN_COMMITS


def diff_lines(top: Path, old: str, new: str) -> Iterator[bytes]:
    """Yield the diff between two commits, without context, as far as the clone has the files."""
    options = ("-r", "--patch", "--unified=0", "--no-renames", "--full-index")
    with suppress(GitError):
        yield from stream(top, "diff-tree", *options, old, new, settings=BETWEEN_COMMITS)


def work_tree_diff(top: Path, base: str, without: Iterable[str]) -> Iterator[bytes]:
    """Yield the diff from a commit to the work tree, as far as the clone has the files.

    `without` holds patterns for names of files and folders, at any depth and in any case.
    """
    paths = ["."]
    for name in without:
        paths += [f":(exclude,glob,icase)**/{name}", f":(exclude,glob,icase)**/{name}/**"]
    options = ("--patch", "--unified=1", "--no-renames")
    with suppress(GitError):
        yield from stream(top, "diff-index", *options, base, "--", *paths)


def names(top: Path, old: str, new: str) -> set[str]:
    """List the files that differ between two commits."""
    return set(fields(ask(top, "diff-tree", "-r", "--name-only", "-z", old, new)))


def names_before(top: Path, paths: set[str]) -> set[str]:
    """Find the names that these files have been renamed from since the last commit."""
    try:
        listing = ask(top, "diff-index", "-M", "--diff-filter=R", "-z", "HEAD", "--")
    except GitError:  # There is no commit yet.
        return set()
    entries = fields(listing)  # In threes: the status, the old name and the new one.
    return {old for old, new in zip(entries[1::3], entries[2::3], strict=True) if new in paths}
