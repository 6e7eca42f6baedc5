"""Writing an exported plugin to a folder, in place of an earlier export and of nothing else."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text, write_text
from sessrec.base.paths import abbreviate
from sessrec.hooks.profiles.exporting import PluginFile

_LIST = ".claude-plugin/exported-files.txt"
_OWN_FOLDERS = (".claude-plugin/", "hooks/", "scripts/")
_FIX = "Give -o a new or empty folder, or move that out of the way."


def _earlier_files(folder: Path) -> set[str]:
    """Return the files of the folder's earlier export. Without one, the folder must be empty."""
    listed = read_text(folder / _LIST)
    if listed is not None:
        names = [name for name in listed.splitlines() if name.startswith(_OWN_FOLDERS)]
        return {_LIST, *names}
    if folder.exists() and (not folder.is_dir() or set(os.listdir(folder)) - {".git"}):
        raise SessrecError(f"{abbreviate(folder)} has other content than an export", _FIX)
    return set()


def _check_is_ours(folder: Path, name: str, earlier: set[str]) -> None:
    """Raise unless this path is free or an export's, with no symlink or `..` on the way."""
    path = folder / name
    leads_elsewhere = os.path.realpath(path) != str(path)
    is_taken = path.exists() and name not in earlier
    if leads_elsewhere or is_taken:
        raise SessrecError(f"{abbreviate(path)} is not from an export", _FIX)


def _write_list(folder: Path, names: Iterable[str]) -> None:
    write_text(folder / _LIST, "".join(f"{name}\n" for name in sorted(names)))


def _remove(path: Path) -> None:
    """Remove a file, and the folders that this leaves empty."""
    with suppress(FileNotFoundError, NotADirectoryError):
        path.unlink()
    with suppress(OSError):
        os.removedirs(path.parent)


def write(folder: Path, files: dict[str, PluginFile]) -> list[str]:
    """Write a plugin's files to a folder, given by its real path. Return all their names."""
    earlier = _earlier_files(folder)
    names = {_LIST, *files}
    for name in sorted(names | earlier):
        _check_is_ours(folder, name, earlier)
    # Listed first, so that the next export can finish one that was interrupted.
    _write_list(folder, names | earlier)
    for name in earlier - names:
        _remove(folder / name)
    for name, file in files.items():
        write_text(folder / name, file.text, 0o755 if file.executable else 0o644)
    _write_list(folder, names)
    return sorted(names)
