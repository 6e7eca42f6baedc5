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


def _is_scanned(name: str) -> bool:
    return not name.startswith(".") and name not in _NEVER_SCANNED


def _scan(folder: Path) -> Iterator[Path]:
    """The repos at or under `folder`. Hidden folders, dependencies and repos are not entered."""
    for current, folders, files in os.walk(folder):
        may_be_repo = ".git" in folders or ".git" in files or "HEAD" in files
        if may_be_repo and home_checkout(Path(current)):
            yield Path(current)
            if current != str(folder):
                folders.clear()
        folders[:] = sorted(filter(_is_scanned, folders))


def _not_a_repo(path: Path) -> SessrecError:
    has_repos_below = any(_scan(path))
    if has_repos_below:
        fix = f"To list the repos under it: sessrec add --scan {shell_word(path)}"
    else:
        fix = f"To make it one: git init {shell_word(path)}"
    return SessrecError(f"{path} is not a git repo with a work tree", fix)


def _repo_at(path: Path) -> Path:
    if not path.is_dir():
        trouble = "is not a folder" if path.exists() else "does not exist"
        raise SessrecError(f"{path} {trouble}", "Give the folder of a git repo.")
    home = home_checkout(path)
    if home:
        # The user's spelling is kept, unless it names a linked worktree, which may not last.
        if real(path) == home.top or is_bare(path):
            return path
        return home.top
    around = checkout_around(path)
    # Everything is inside a home folder that is kept in git, and that is rarely what was meant.
    if around is None or around.top == real(Path.home()):
        raise _not_a_repo(path)
    return _repo_at(around.top)


def _candidates(path: Path, scanning: bool) -> list[Path]:
    if not scanning or not path.is_dir():
        return [path]
    found = list(_scan(path))
    if not found:
        fix = "--scan passes over hidden folders and dependencies. Name such a repo itself."
        raise SessrecError(f"there is no git repo under {path}", fix)
    return found


def _as_one_error(errors: list[SessrecError]) -> SessrecError:
    messages = []
    fixes = []
    for error in errors:
        messages.append(str(error))
        if error.fix not in fixes:
            fixes.append(error.fix)
    return SessrecError("\n".join(messages), "\n".join(fixes))


def find_repos(paths: Sequence[Path], scanning: bool) -> tuple[list[Path], list[SessrecError]]:
    """The repos that `add` was given, and why the other paths give none."""
    found = []
    refusals = []
    for given in paths:
        path = absolute(given)
        try:
            for candidate in _candidates(path, scanning):
                found.append(_repo_at(candidate))
        except SessrecError as error:
            refusals.append(error)
    if not found:
        raise _as_one_error(refusals)
    return found, refusals
