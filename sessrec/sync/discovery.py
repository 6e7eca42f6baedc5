"""From the paths that `add` is given to the repos that they mean."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.paths import absolute, real, shell_word
from sessrec.git.checkouts import checkout_around, home_checkout, is_bare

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
        trouble = "is not a folder" if path.exists() else "does not exist"
        raise SessrecError(f"{path} {trouble}", "Give the folder of a git repo.")
    if home := home_checkout(path):
        # The user's spelling is kept, unless it names a linked worktree, which may not last.
        return path if real(path) == home.top or is_bare(path) else home.top
    around = checkout_around(path)
    # Everything is inside a home folder that is kept in git, and that is rarely what was meant.
    if around is None or around.top == real(Path.home()):
        if next(_scan(path), None):
            fix = f"To list the repos under it: sessrec add --scan {shell_word(path)}"
        else:
            fix = f"To make it one: git init {shell_word(path)}"
        raise SessrecError(f"{path} is not a git repo with a work tree", fix)
    return _repo_at(around.top)


def _repos_under(path: Path) -> list[Path]:
    if found := list(_scan(path)):
        return found
    fix = "--scan passes over hidden folders and dependencies. Name such a repo itself."
    raise SessrecError(f"there is no git repo under {path}", fix)


def find_repos(paths: Sequence[Path], scanning: bool) -> tuple[list[Path], list[SessrecError]]:
    """The repos that `add` was given, and why the other paths give none."""
    found: list[Path] = []
    refused = []
    for path in map(absolute, paths):
        try:
            found += map(_repo_at, _repos_under(path) if scanning and path.is_dir() else [path])
        except SessrecError as error:
            refused.append(error)
    if not found:
        fixes = dict.fromkeys(error.fix for error in refused)
        raise SessrecError("\n".join(map(str, refused)), "\n".join(fixes))
    return found, refused
