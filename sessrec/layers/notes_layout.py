"""The files that sessrec writes in a notes folder, and keeping them out of git."""

import os
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX
from sessrec.base.paths import real
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around

RAW_NOTES = "raw.md"
SAVED_EDIT = "raw.edited-{}.md"
STATE_FILE = ".state.json"
NOTE_PATTERNS = (RAW_NOTES, SAVED_EDIT.format("*"))
_HEADER = "# Keeps sessrec's notes out of git.\n"


def is_ours(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name == STATE_FILE or any(fnmatch(name, pattern) for pattern in NOTE_PATTERNS)


def hide_in_place(folder: Path) -> bool:
    """Give `folder` a .gitignore that hides our files and itself. False if it has one already.

    This is for notes that the `ignore` layer doesn't cover, which `git add -A` would publish.
    """
    names = (*NOTE_PATTERNS, f"/{STATE_FILE}", f"*{TEMP_SUFFIX}", "/.gitignore")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with open(folder / ".gitignore", "x") as file:
            file.write(_HEADER + "".join(f"{n}\n" for n in names))
    except FileExistsError:
        return False
    return True


def make_private(top: Path, file: Path, hide: bool) -> bool:
    """Get ready to write a notes file. False if writing it could publish it or hit another file."""
    target = real(file.parent) / file.name
    links = [
        str(p.relative_to(top)) for p in file.parents if p.is_relative_to(top) and p.is_symlink()
    ]
    inside = target.is_relative_to(top) and not target.is_relative_to(top / ".git")
    # A cloned repo must not be able to steer a write to somewhere else.
    if file.is_symlink() or (
        links and not inside and set(links) & set(tracking.tracked(top, links))
    ):
        return False
    # A submodule, a nested clone or a symlink's target has ignore rules of its own.
    holder = checkout_around(target.parent) if hide else None
    if holder is None or target.is_relative_to(holder.top / ".git"):
        return True
    top, name = holder.top, str(target.relative_to(holder.top))
    if tracking.is_ignored(top, name):
        return True
    return (
        not tracking.tracked(top, [name])
        and hide_in_place(target.parent)
        and tracking.is_ignored(top, name)
    )


def remove_if_empty(folder: Path, top: Path) -> None:
    """Remove a feature's folder, and those above it, once nothing but our .gitignore is left."""
    with suppress(OSError):
        while folder != top:
            only_ours = os.listdir(folder) == [".gitignore"]
            if only_ours and (folder / ".gitignore").read_bytes().startswith(_HEADER.encode()):
                (folder / ".gitignore").unlink()
            folder.rmdir()
            folder = folder.parent
