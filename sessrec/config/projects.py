"""Tagging paths with the monorepo's sub-projects that hold them."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path


def _depths(folders: Sequence[str], pattern: Sequence[str]) -> Iterable[int]:
    """The numbers of leading folders that the pattern can match."""
    if not pattern:
        yield 0
    elif pattern[0] == "**":
        for skipped in range(len(folders) + 1):
            yield from (skipped + depth for depth in _depths(folders[skipped:], pattern[1:]))
    elif folders and fnmatchcase(folders[0], pattern[0]):
        yield from (1 + depth for depth in _depths(folders[1:], pattern[1:]))


def of_paths(paths: Iterable[str], globs: Sequence[str]) -> list[str]:
    """Where projects nest, a file belongs to the innermost."""
    found = set()
    for path in paths if globs else ():
        folders = path.split("/")[:-1]
        depths = (min(filter(None, _depths(folders, g.split("/"))), default=0) for g in globs)
        if depth := max(depths):
            found.add("/".join(folders[:depth]))
    return sorted(found)


def on_disk(top: Path, globs: Sequence[str]) -> set[str]:
    return {
        str(path.relative_to(top)) for glob in globs for path in top.glob(glob) if path.is_dir()
    }
