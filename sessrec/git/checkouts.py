"""Finding repos and worktrees from the files in `.git`, as the launcher does.

Starting git for this would cost more than all the rest of a sync.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sessrec.base.files import read_bytes, read_text
from sessrec.base.paths import real
from sessrec.git.command import run

_HEAD_IN_REFTABLE = "ref: refs/heads/.invalid"


class Checkout(NamedTuple):
    """A work tree. All three paths have their symlinks resolved."""

    top: Path
    git_dir: Path
    common_dir: Path


def first_line(path: Path) -> str:
    """Read the file's first line. It is empty if the file can't be read."""
    try:
        content = read_bytes(path) or b""
    except (OSError, ValueError):
        return ""
    line = content.partition(b"\n")[0].rstrip(b"\r")
    return os.fsdecode(line)  # It is often a path, which has the file system's encoding.


def head_ref(git_dir: Path) -> str | None:
    """Name the ref that HEAD points to. None if it is detached."""
    head = first_line(git_dir / "HEAD")
    if head == _HEAD_IN_REFTABLE:  # The file is only a placeholder there.
        return run(git_dir, "--git-dir=.", "symbolic-ref", "-q", "HEAD", accept=(0, 1)) or None
    return head.removeprefix("ref: ") if head.startswith("ref: ") else None


def id_file(common_dir: Path) -> Path:
    return common_dir / "sessrec" / "id"


def fired_disabled_file(common_dir: Path) -> Path:
    """Return the file that a git hook touches when it fires under SESSREC_DISABLE."""
    return common_dir / "sessrec" / "fired-disabled"


def memory_state_folder(common_dir: Path) -> Path:
    """Name the folder from which the launcher prints a new session's context."""
    return common_dir / "sessrec" / "memory"


def _git_dir_of(top: Path) -> Path | None:
    git_dir = top / ".git"
    pointer = first_line(git_dir)  # In a linked worktree or a submodule, `.git` is a file.
    if pointer:
        git_dir = top / pointer.removeprefix("gitdir: ")
    if not os.path.isfile(git_dir / "HEAD"):
        return None
    return real(git_dir)


def checkout_at(top: Path) -> Checkout | None:
    """Return the work tree whose top is exactly this folder, if there is one."""
    git_dir = _git_dir_of(top)
    if git_dir is None:
        return None
    common_dir = git_dir
    pointer = first_line(git_dir / "commondir")
    if pointer:
        common_dir = real(git_dir / pointer)
    return Checkout(real(top), git_dir, common_dir)


def checkout_around(path: Path) -> Checkout | None:
    """Find the innermost work tree that holds `path`, which need not exist."""
    path = real(path)
    for folder in (path, *path.parents):
        checkout = checkout_at(folder)
        if checkout:
            return checkout
    return None


def config_text(common_dir: Path) -> str:
    try:
        return read_text(common_dir / "config") or ""
    except OSError:
        return ""


def is_bare(folder: Path) -> bool:
    return bool(re.search(r"(?mi)^\s*bare\s*=\s*true\b", config_text(folder)))


def linked_checkouts(common_dir: Path) -> list[Checkout]:
    """List the worktrees that `git worktree add` made for this repo and that still exist."""
    checkouts = []
    for git_dir in sorted(common_dir.glob("worktrees/*")):
        dot_git = git_dir / first_line(git_dir / "gitdir")
        checkout = checkout_at(dot_git.parent)
        # A copied repo still lists the original's worktrees.
        if checkout and checkout.git_dir == git_dir:
            checkouts.append(checkout)
    return checkouts


def _main_checkout(common_dir: Path) -> Checkout | None:
    top = common_dir.parent
    # A submodule's git folder lives in its parent's, and names its work tree in the config.
    named = re.search(r'(?m)^\s*worktree\s*=\s*"?(.*?)"?\s*$', config_text(common_dir))
    if named:
        top = common_dir / named[1]
    checkout = checkout_at(top)
    if checkout and checkout.git_dir == common_dir:
        return checkout
    return None


def _home_of_bare_repo(common_dir: Path) -> Checkout | None:
    linked = linked_checkouts(common_dir)
    if not linked:
        return None
    default_branch = head_ref(common_dir)
    for checkout in linked:
        if head_ref(checkout.git_dir) == default_branch:
            return checkout
    return linked[0]


def home_checkout(path: Path) -> Checkout | None:
    """Find the checkout that holds the notes of the repo at `path`: the main one.

    A bare repo has none. There it is the worktree named, else the default branch's, else the first.
    """
    checkout = checkout_at(path)
    common_dir = checkout.common_dir if checkout else real(path)
    is_linked = checkout is not None and checkout.git_dir != common_dir
    if is_bare(common_dir):
        if is_linked:
            return checkout
        return _home_of_bare_repo(common_dir)
    if is_linked:
        return _main_checkout(common_dir) or checkout
    return checkout or _main_checkout(common_dir)


def all_checkouts(home: Checkout) -> list[Checkout]:
    """List the repo's work trees, `home` first."""
    others = [checkout for checkout in linked_checkouts(home.common_dir) if checkout != home]
    return [home, *others]
