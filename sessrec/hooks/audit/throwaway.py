"""A throwaway copy of a checkout and its git folder, in which hooks can do no harm.

Each file is copied to its whole path under the scratch folder. A relative pointer, such as a
submodule's `.git` file, therefore leads to a copy or to nothing. Absolute ones are rewritten.
"""

import json
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sessrec.base.paths import absolute, is_inside, real
from sessrec.git import tracking
from sessrec.git.checkouts import Checkout, checkout_at, first_line

MOST_UNTRACKED_BYTES = 2 * 1024**3
_MOST_FILES_BEHIND_A_LINK = 100_000
_PATH_SETTING = re.compile(r'(?mi)^([ \t]*(worktree|hooksPath)[ \t]*=[ \t]*)"?([/~].*?)"?[ \t]*$')
_PUSH_URL = re.compile(r"(?mi)^[ \t]*pushurl[ \t]*=.*$")
_REMOTE = re.compile(r'(?mi)^[ \t]*\[remote ".*"\]')
# With these, git takes the copied index to be fresh, and starts no daemon.
_SETTINGS = "\n[core]\n\tcheckStat = minimal\n\ttrustctime = false\n\tfsmonitor = false\n"


class _File(NamedTuple):
    size: int


class _Text(NamedTuple):
    text: str


class _Link(NamedTuple):
    target: Path


class _Folder(NamedTuple):
    is_whole: bool = True  # If not, it is only on the way to something else.


_Item = _File | _Text | _Link | _Folder


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _all_under(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in _entries(folder):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _all_under(entry.path)


def _is_endless(folder: Path) -> bool:
    return any(islice(_all_under(folder), _MOST_FILES_BEHIND_A_LINK, None))


def _stamp(path: str) -> tuple[int, ...]:
    """Return what changes when a file does. A folder's content has stamps of its own."""
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _remove(entry: os.DirEntry[str]) -> None:
    if not entry.is_dir(follow_symlinks=False):
        os.unlink(entry.path)
        return
    os.chmod(entry.path, 0o700)
    for inner in _entries(entry.path):
        _remove(inner)
    os.rmdir(entry.path)


class Copy:
    """A copy of one checkout, in the empty folder `scratch`. Nothing is written until `reset`."""

    def __init__(self, checkout: Checkout, scratch: Path) -> None:
        self._scratch = scratch
        self._real_top = checkout.top
        self._tracked = {f"{checkout.top}/{name}" for name in tracking.tracked(checkout.top, ["."])}
        self._git_folders = [checkout.common_dir]
        self._items: dict[str, _Item] = {}  # By the real path, each after its folder.
        self._stamps: dict[str, tuple[int, ...]] = {}  # By the copy's path.
        self.top = self._moved(checkout.top)
        self.left_out: list[Path] = []  # What is too large to copy.
        self._add_with_parents(checkout.top)
        self._leave_out_the_largest()

    def _moved(self, path: Path) -> Path:
        return Path(f"{self._scratch}{path}")

    # --- What the copy is to hold. ---

    def _add_with_parents(self, path: Path) -> None:
        for parent in reversed(path.parents[:-1]):
            self._items.setdefault(str(parent), _Folder(is_whole=False))
        self._add(str(path))

    def _has(self, path: str) -> bool:
        item = self._items.get(path)
        return item.is_whole if isinstance(item, _Folder) else item is not None

    def _add(self, path: str) -> None:
        """Add a file, or a folder with all that is in it. Sockets and the like are passed over."""
        if self._has(path) or not os.path.lexists(path):
            return
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            self._add_link(path)
        elif stat.S_ISDIR(status.st_mode):
            self._add_folder(path)
        elif stat.S_ISREG(status.st_mode):
            self._items[path] = _File(status.st_size)
            self._redirect(path)

    def _is_gits_own(self, path: str, names: tuple[str, ...]) -> bool:
        """Tell whether a path has one of these names, and lies beside a git folder's HEAD."""
        folder, name = os.path.split(path)
        if name not in names or not os.path.exists(f"{folder}/HEAD"):
            return False
        return "/.git/" in path or any(is_inside(Path(path), each) for each in self._git_folders)

    def _add_folder(self, path: str) -> None:
        self._items[path] = _Folder()
        if self._is_gits_own(path, ("objects",)):
            # Git reads the real objects, and writes new ones to the copy.
            self._items[f"{path}/info"] = _Folder()
            self._items[f"{path}/info/alternates"] = _Text(f"{path}\n")
            return
        for entry in _entries(path):
            self._add(entry.path)

    def _add_link(self, path: str) -> None:
        target = real(path)
        is_program = os.path.isfile(target) and os.access(target, os.X_OK)
        is_tool = is_program and path not in self._tracked and not is_inside(target, self._real_top)
        # A tool such as .venv/bin/python works only where it was installed.
        if is_tool or is_inside(target, Path("/dev")):
            self._items[path] = _Link(target)
            return
        self._items[path] = _Link(self._moved(target))
        if path.endswith("/.git"):
            self._git_folders.append(target)
        self._follow(target)

    def _follow(self, target: Path) -> None:
        """Add what a pointer leads to, if that is outside the checkout and not too large."""
        is_known = self._has(str(target)) or is_inside(target, self._real_top)
        if is_known or not os.path.exists(target):
            return
        if target not in self._git_folders and _is_endless(target):
            self.left_out.append(target)
        else:
            self._add_with_parents(target)

    def _redirect(self, path: str) -> None:
        """Rewrite a file with which git would find its way back to the real repo."""
        if path.endswith("/.git"):
            self._redirect_checkout(Path(path))
        elif self._is_gits_own(path, ("gitdir", "commondir")):
            target = real(Path(path).parent / first_line(Path(path)))
            self._items[path] = _Text(f"{self._moved(target)}\n")
        elif self._is_gits_own(path, ("config", "config.worktree")):
            self._items[path] = _Text(self._config(Path(path)))

    def _redirect_checkout(self, dot_git: Path) -> None:
        checkout = checkout_at(dot_git.parent)
        if checkout is None:
            return
        self._items[str(dot_git)] = _Text(f"gitdir: {self._moved(checkout.git_dir)}\n")
        self._git_folders += [checkout.common_dir, checkout.git_dir]
        self._follow(checkout.common_dir)
        self._follow(checkout.git_dir)

    def _moved_setting(self, setting: re.Match[str]) -> str:
        opening, name, value = setting.groups()
        target = real(absolute(value))
        if name.lower() != "worktree":
            self._follow(target)
        return opening + json.dumps(str(self._moved(target)), ensure_ascii=False)

    def _config(self, file: Path) -> str:
        """Return a git config in which paths lead to the copy, and so does every push."""
        text = _PATH_SETTING.sub(self._moved_setting, os.fsdecode(file.read_bytes()))
        text = _PUSH_URL.sub("", text)
        return _REMOTE.sub(r"\g<0>\n\tpushurl = .", text) + _SETTINGS

    def _leave_out_the_largest(self) -> None:
        """Drop the largest untracked files, until the rest fit."""
        sizes = {
            path: item.size
            for path, item in self._items.items()
            if isinstance(item, _File) and path not in self._tracked
        }
        room = min(MOST_UNTRACKED_BYTES, shutil.disk_usage(self._scratch).free // 2)
        excess = sum(sizes.values()) - room
        for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if excess <= 0:
                break
            excess -= sizes[path]
            del self._items[path]
            self.left_out.append(Path(path))

    # --- Writing it. ---

    def _keep_unchanged(self, folder: str, kept: set[str]) -> None:
        for entry in _entries(folder):
            if self._stamps.get(entry.path) != _stamp(entry.path):
                _remove(entry)
                continue
            kept.add(entry.path)
            if entry.is_dir(follow_symlinks=False):
                self._keep_unchanged(entry.path, kept)

    def _write(self, path: str, item: _Item, copy: str) -> None:
        if isinstance(item, _Folder):
            os.mkdir(copy)
        elif isinstance(item, _Link):
            os.symlink(item.target, copy)
        elif isinstance(item, _Text):
            Path(copy).write_bytes(os.fsencode(item.text))
        else:
            shutil.copy2(path, copy)
        self._stamps[copy] = _stamp(copy)

    def reset(self) -> None:
        """Make the copy what the user has. Only what a hook has changed is copied again."""
        kept: set[str] = set()
        self._keep_unchanged(str(self._scratch), kept)
        for path, item in self._items.items():
            copy = f"{self._scratch}{path}"
            if copy not in kept:
                # A file that is gone, or that the user can't read, is no use to a hook either.
                with suppress(FileNotFoundError, PermissionError):
                    self._write(path, item, copy)
