"""Moving files between a work tree and the data folder, so that a kill never loses one."""

import errno
import filecmp
import os
import shutil
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX, ChangedMeanwhile, signature, temp_for
from sessrec.record.files.links import is_real_folder


def files_under(folder: Path) -> Iterator[Path]:
    """Yield the regular files at any depth, but no symlinks, which a move could break."""
    if not is_real_folder(folder):
        return
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(Path(entry.path))
        elif entry.is_file(follow_symlinks=False):
            yield Path(entry.path)


def free_name(path: Path) -> Path:
    """Return `path` if it is free, or else the same with a number before its suffix."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
    if not os.path.lexists(path):
        return path
    return next(each for each in numbered if not os.path.lexists(each))


def _copy_across(source: Path, target: Path) -> None:
    """Move a file to another file system. The source goes once the whole copy is on disk."""
    as_copied = signature(source)
    temp = temp_for(target)
    try:
        temp.unlink(missing_ok=True)
        shutil.copy2(source, temp)
        with open(temp, "rb") as file:
            os.fsync(file.fileno())
        os.replace(temp, target)
    finally:
        temp.unlink(missing_ok=True)
    if signature(source) != as_copied:
        raise ChangedMeanwhile(source)
    source.unlink()


def rename(source: Path, target: Path) -> None:
    """Move a file over whatever is at `target`, on any file system."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_across(source, target)


def is_redundant(source: Path, target: Path) -> bool:
    """Tell whether `source` is a left-over temporary file, or `target` has the same bytes."""
    if source.name.endswith(TEMP_SUFFIX):
        return True
    return target.is_file() and filecmp.cmp(source, target, shallow=False)


def take_in(source: Path, target: Path, make_room: Callable[[Path], None]) -> None:
    """Move a file to `target`. Another file of that name is first handed to `make_room`."""
    if is_redundant(source, target):
        source.unlink()
        return
    if os.path.lexists(target):
        make_room(target)
    rename(source, target)
