"""Tagging paths with the monorepo's sub-projects that hold them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sessrec.config.globs import matches_folder


def _outermost_match(path: str, glob: str) -> str:
    """Return the first folder on the way to `path` that the glob matches, or ""."""
    names = path.split("/")
    for depth in range(1, len(names)):
        folder = "/".join(names[:depth])
        if matches_folder(glob, folder):
            return folder
    return ""


def of_paths(paths: Iterable[str], globs: Sequence[str]) -> list[str]:
    """Return the projects that hold these paths. Where projects nest, the innermost counts."""
    if not globs:
        return []
    projects = set()
    for path in paths:
        candidates = [_outermost_match(path, glob) for glob in globs]
        innermost = max(candidates, key=len)
        if innermost:
            projects.add(innermost)
    return sorted(projects)


def on_disk(top: Path, globs: Sequence[str]) -> set[str]:
    """Return the folders of a checkout that match these globs, as paths from its top."""
    projects = set()
    for glob in globs:
        for path in top.glob(glob):
            if path.is_dir():
                projects.add(str(path.relative_to(top)))
    return projects
