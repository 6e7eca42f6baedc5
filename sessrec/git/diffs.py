"""Diffs. They come from git's plumbing, so the user's diff settings don't change them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.git.command import GitError, ask, fields, stream


def diff_lines(top: Path, old: str, new: str) -> Iterator[bytes]:
    """The diff between two commits, without context."""
    options = ("-r", "--patch", "--unified=0", "--no-renames", "--full-index")
    return stream(top, "diff-tree", *options, old, new)


def work_tree_diff(top: Path, base: str, without: Iterable[str]) -> Iterator[bytes]:
    """`without` holds patterns for names of files and folders, at any depth and in any case."""
    paths = ["."]
    for name in without:
        paths += [f":(exclude,glob,icase)**/{name}", f":(exclude,glob,icase)**/{name}/**"]
    return stream(top, "diff-index", "--patch", "--unified=1", "--no-renames", base, "--", *paths)


def names_before(top: Path, paths: set[str]) -> set[str]:
    """What these files have been renamed from since the last commit."""
    try:
        listing = ask(top, "diff-index", "-M", "--diff-filter=R", "-z", "HEAD", "--")
    except GitError:  # There is no commit yet.
        return set()
    entries = fields(listing)  # In threes: the status, the old name and the new one.
    return {old for old, new in zip(entries[1::3], entries[2::3], strict=True) if new in paths}
