"""The files that sessrec writes in a notes folder, and keeping them out of git."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX
from sessrec.base.paths import real
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around, first_line

RAW_NOTES = "raw.md"
SAVED_EDIT = "raw.edited-{}.md"
BEGIN_MARKER = b"<!-- sessrec:begin"
STATE_FILE = ".state.json"
NOTE_PATTERNS = (RAW_NOTES, SAVED_EDIT.format("*"))
HIDDEN_IN_PLACE = (*NOTE_PATTERNS, f"/{STATE_FILE}", f"*{TEMP_SUFFIX}")
NOTES_HEADER = "# Keeps sessrec's notes out of git."
MEMORY_HEADER = "# Keeps these memories out of git."


def is_ours(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name == STATE_FILE or any(fnmatch(name, pattern) for pattern in NOTE_PATTERNS)


def is_our_gitignore(file: Path) -> bool:
    return file.name == ".gitignore" and first_line(file) in (NOTES_HEADER, MEMORY_HEADER)


def pattern_for(path: str) -> str:
    """Return the ignore line that matches exactly this path, from the ignore file's folder."""
    return "/" + re.sub(r"[\\*?\[]| $", r"\\\g<0>", path)


def hide_in_place(folder: Path) -> bool:
    """Give `folder` a .gitignore that hides our files and itself. False if it has one already.

    This is for notes that the `ignore` layer doesn't cover, which `git add -A` would publish.
    """
    text = "\n".join((NOTES_HEADER, *HIDDEN_IN_PLACE, "/.gitignore")) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with open(folder / ".gitignore", "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def _is_behind_tracked_symlink(top: Path, file: Path) -> bool:
    links = []
    for parent in file.parents:
        if parent.is_relative_to(top) and parent.is_symlink():
            links.append(str(parent.relative_to(top)))
    if not links:
        return False
    tracked = tracking.tracked(top, links)
    return not set(links).isdisjoint(tracked)


def _hide(real_file: Path) -> bool:
    """See to it that git ignores the file. False if that can't be done."""
    # A submodule, a nested clone or a symlink's target has ignore rules of its own.
    holder = checkout_around(real_file.parent)
    if holder is None or real_file.is_relative_to(holder.top / ".git"):
        return True
    name = str(real_file.relative_to(holder.top))
    if tracking.is_ignored(holder.top, name):
        return True
    if tracking.tracked(holder.top, [name]):
        return False
    if not hide_in_place(real_file.parent):
        return False
    return tracking.is_ignored(holder.top, name)


def make_private(top: Path, file: Path, hide: bool) -> bool:
    """Get ready to write a notes file. False if writing it could publish it or hit another file."""
    real_file = real(file.parent) / file.name
    in_work_tree = real_file.is_relative_to(top) and not real_file.is_relative_to(top / ".git")
    # A cloned repo must not be able to steer a write to somewhere else.
    if file.is_symlink():
        return False
    if not in_work_tree and _is_behind_tracked_symlink(top, file):
        return False
    if hide:
        return _hide(real_file)
    return True


def remove_if_empty(folder: Path, top: Path) -> None:
    """Remove a feature's folder, and those above it, once nothing but our .gitignore is left."""
    with suppress(OSError):
        while folder != top:
            if os.listdir(folder) == [".gitignore"] and is_our_gitignore(folder / ".gitignore"):
                (folder / ".gitignore").unlink()
            folder.rmdir()
            folder = folder.parent
