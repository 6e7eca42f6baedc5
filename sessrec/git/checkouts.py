"""Finding repos and worktrees from the files in `.git`, as the launcher does.

Starting git for this would cost more than all the rest of a sync.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.files import read_bytes
from sessrec.base.paths import real

_LARGEST_SEARCHED_INDEX = 2 << 20


@dataclass(frozen=True)
class Checkout:
    """A work tree. All three paths have their symlinks resolved."""

    top: Path
    git_dir: Path
    common_dir: Path


def first_line(path: Path) -> str:
    try:
        return os.fsdecode(read_bytes(path) or b"").partition("\n")[0].rstrip("\r")
    except (OSError, ValueError):
        return ""


def id_file(common_dir: Path) -> Path:
    return common_dir / "sessrec" / "id"


def memory_state_folder(common_dir: Path) -> Path:
    """The launcher prints a new session's context from here."""
    return common_dir / "sessrec" / "memory"


def _git_dir_of(top: Path) -> Path | None:
    entry = top / ".git"
    if line := first_line(entry):
        entry = top / line.removeprefix("gitdir: ")
    return real(entry) if os.path.isfile(entry / "HEAD") else None


def checkout_at(top: Path) -> Checkout | None:
    git_dir = _git_dir_of(top)
    if git_dir is None:
        return None
    common = first_line(git_dir / "commondir")
    return Checkout(real(top), git_dir, real(git_dir / common) if common else git_dir)


def checkout_around(path: Path) -> Checkout | None:
    """The innermost work tree that holds `path`, which need not exist."""
    path = real(path)
    return next(filter(None, map(checkout_at, (path, *path.parents))), None)


def may_track(checkout: Checkout, name: str) -> bool:
    """False only if the index certainly has no entry `name`. Otherwise git has to be asked."""
    try:
        with open(checkout.git_dir / "index", "rb") as file:
            index = file.read(_LARGEST_SEARCHED_INDEX)
        split = any(one.startswith("sharedindex.") for one in os.listdir(checkout.git_dir))
    except OSError:
        return True
    # Versions 2 and 3 spell out each path, unless the index is split or sparse ("sdir").
    plain = index.startswith((b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")) and b"sdir" not in index
    whole = len(index) < _LARGEST_SEARCHED_INDEX and not split
    return not (plain and whole) or os.fsencode(name) in index


def _config_text(common_dir: Path) -> str:
    try:
        return (common_dir / "config").read_text(errors="replace")
    except OSError:
        return ""


def is_bare(folder: Path) -> bool:
    return bool(re.search(r"(?mi)^\s*bare\s*=\s*true\b", _config_text(folder)))


def linked_checkouts(common_dir: Path) -> list[Checkout]:
    found = []
    for git_dir in sorted(common_dir.glob("worktrees/*")):
        checkout = checkout_at((git_dir / first_line(git_dir / "gitdir")).parent)
        # A copied repo still lists the original's worktrees.
        if checkout and checkout.git_dir == git_dir:
            found.append(checkout)
    return found


def _main_checkout(common_dir: Path) -> Checkout | None:
    # A submodule's git folder lives in its parent's, and names its work tree in the config.
    named = re.search(r'(?m)^\s*worktree\s*=\s*"?(.*?)"?\s*$', _config_text(common_dir))
    checkout = checkout_at(common_dir / named[1] if named else common_dir.parent)
    return checkout if checkout and checkout.git_dir == common_dir else None


def home_checkout(path: Path) -> Checkout | None:
    """The checkout that holds the notes of the repo at `path`: the main one.

    A bare repo has none. There it is the worktree named, else the default branch's, else the first.
    """
    checkout = checkout_at(path)
    common_dir = checkout.common_dir if checkout else real(path)
    if checkout and checkout.git_dir != common_dir:
        return (None if is_bare(common_dir) else _main_checkout(common_dir)) or checkout
    if not is_bare(common_dir):
        return checkout or _main_checkout(common_dir)
    linked = linked_checkouts(common_dir)
    default = first_line(common_dir / "HEAD")
    on_default = [one for one in linked if first_line(one.git_dir / "HEAD") == default]
    return next(iter(on_default or linked), None)


def all_checkouts(home: Checkout) -> list[Checkout]:
    return [home, *(one for one in linked_checkouts(home.common_dir) if one != home)]
