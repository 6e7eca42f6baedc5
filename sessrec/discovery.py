"""From the paths that `add` is given to the repos that they mean."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from sessrec.checkouts import checkout_around, home_checkout, is_bare
from sessrec.errors import SessrecError
from sessrec.paths import absolute, real

_NEVER_SCANNED = frozenset(
    """node_modules bower_components vendor venv site-packages __pycache__ Pods Library""".split()
)


def _scan(folder: Path) -> Iterator[Path]:
    """The repos at or under `folder`. Hidden folders, dependencies and repos are not entered."""
    for current, folders, files in os.walk(folder):
        likely = ".git" in folders or ".git" in files or "HEAD" in files
        if likely and home_checkout(Path(current)):
            yield Path(current)
            if current != str(folder):
                folders.clear()
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in _NEVER_SCANNED
        )


def _repo_at(path: Path) -> Path:
    if not path.is_dir():
        raise SessrecError(f"{path} is not a folder")
    if home := home_checkout(path):
        # The user's spelling is kept, unless it names a linked worktree, which may not last.
        return path if real(path) == home.top or is_bare(path) else home.top
    around = checkout_around(path)
    # Everything is inside a home folder that is kept in git, and that is rarely what was meant.
    if around is None or around.top == real(Path.home()):
        hint = " (--scan finds the repos under it)" if next(_scan(path), None) else ""
        raise SessrecError(f"{path} is not a git repo with a work tree{hint}")
    return _repo_at(around.top)


def find_repos(paths: Sequence[Path], scanning: bool) -> tuple[list[Path], list[str]]:
    """The repos that `add` was given, and why the other paths give none."""
    found: list[Path] = []
    refused = []
    for path in map(absolute, paths):
        try:
            under = list(_scan(path)) if scanning and path.is_dir() else [path]
            if not under:
                raise SessrecError(f"there is no git repo under {path}")
            found += map(_repo_at, under)
        except SessrecError as error:
            refused.append(str(error))
    if not found:
        raise SessrecError("\n".join(refused))
    return found, refused
