"""Symlinks in a work tree that lead to a folder of notes or memories in the data folder.

A whole folder is one link. Where the repo has other files in its place, each file gets a link.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sessrec.base.files import TEMP_SUFFIX, read_exactly, replace_if_unchanged
from sessrec.base.formats import Blocks, opening_marker
from sessrec.base.paths import relative
from sessrec.base.patterns import lazy_pattern
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around
from sessrec.record.files import builds
from sessrec.record.files.notes_layout import is_our_gitignore, pattern_for

# In any data folder, so that links are still known after that has moved.
_STORE = lazy_pattern(r"/.*/(?:notes|memory)/[0-9a-f]{16}(?=/|$)")
_BLOCK = "links"


def _store_of(target: str | Path) -> Path | None:
    found = _STORE.match(str(target))
    return Path(found[0]) if found else None


def store_behind(path: Path) -> Path | None:
    """Return the repo's folder in the data folder that `path` leads to, if it is our link."""
    try:
        return _store_of(os.readlink(path))
    except OSError:
        return None


def is_real_folder(path: Path) -> bool:
    return not os.path.islink(path) and os.path.isdir(path)


def links_at(path: Path) -> Iterator[Path]:
    """Yield our links at or under `path`."""
    if store_behind(path):
        yield path
    elif is_real_folder(path):
        for entry in path.iterdir():
            yield from links_at(entry)


def tracked_at(folder: Path) -> set[Path]:
    """Return the files that git tracks under a folder, which may be in a submodule."""
    holder = checkout_around(folder)
    if holder is None:
        return set()
    return {
        holder.top / name for name in tracking.tracked(holder.top, [relative(folder, holder.top)])
    }


def _is_free(path: Path) -> bool:
    """Tell whether there is nothing at `path` but our links, and folders around them."""
    if is_real_folder(path):
        return all(_is_free(entry) for entry in path.iterdir())
    return not os.path.lexists(path) or store_behind(path) is not None


def _is_worth_a_link(name: str) -> bool:
    return name != ".gitignore" and not name.endswith(TEMP_SUFFIX)


def _holds_files(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(not entry.is_dir() for entry in entries)


def _links_to(target: Path, place: Path, is_free: bool) -> dict[Path, Path]:
    """Return the links that make `target` appear at `place`.

    For a feature `a/b`, `a` stays a real folder.
    """
    is_free = is_free or _is_free(place)
    if not is_real_folder(target):
        return {place: target} if is_free else {}
    if is_free and _holds_files(target):
        return {place: target}
    if is_free or is_real_folder(place):
        return _links_to_entries(target, place, is_free)
    return {}


def _links_to_entries(folder: Path, place: Path, is_free: bool) -> dict[Path, Path]:
    links: dict[Path, Path] = {}
    for name in filter(_is_worth_a_link, os.listdir(folder)):
        links |= _links_to(folder / name, place / name, is_free)
    return links


def remove_empty_folders(folder: Path) -> None:
    """Remove the folders at and under `folder` that hold no file."""
    if not is_real_folder(folder):
        return
    for inner, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(inner)


def _patterns(links: Collection[Path], folder: Path) -> list[str]:
    """Return two ignore lines for each link.

    The first hides it, and the second lets git see a real folder that takes its place.
    """
    patterns = []
    for link in sorted(links):
        pattern = pattern_for(relative(link, folder))
        patterns += [pattern, f"!{pattern}/"]
    return patterns


def _with_block(text: str | None, key: str, lines: list[str]) -> str:
    return Blocks().write(text or "", "ignore", {key: "".join(f"{line}\n" for line in lines)})


@dataclass
class Mirror:
    """A folder in the data folder, and the place in a work tree where it appears."""

    top: Path
    place: Path  # With the symlinks above it resolved.
    store: Path
    is_one_link: bool = False  # Otherwise `place` is a real folder with a link for each entry.
    also_ignored: tuple[str, ...] = ()

    @cached_property
    def build(self) -> str | None:
        """The build that would follow the links, if the repo has one."""
        return builds.following_links_at(self.top, self.place)

    @property
    def _folder_of_links(self) -> Path:
        return self.place.parent if self.is_one_link else self.place

    def is_exposed(self) -> bool:
        """Tell whether there are links here that a build would follow."""
        return any(links_at(self.place)) and self.build is not None

    def _wanted(self) -> dict[Path, Path]:
        if not self.store.is_dir() or self.build:
            return {}
        if self.is_one_link:
            return _links_to(self.store, self.place, is_free=False)
        return _links_to_entries(self.store, self.place, is_free=False)

    def _ignore_beside(self, links: Collection[Path]) -> bool:
        """List the links in a .gitignore that hides itself. False if the user has one there."""
        file = self._folder_of_links / ".gitignore"
        if file.is_symlink():
            return False
        old = read_exactly(file)
        if old is not None and opening_marker(_BLOCK) not in old and not is_our_gitignore(file):
            return False
        lines = ["/.gitignore", *self.also_ignored, *_patterns(links, file.parent)]
        new = _with_block(old, _BLOCK, lines if links else []) or None
        if new == old:
            return True
        if file in tracked_at(file.parent):
            return False
        replace_if_unchanged(file, old, new)
        return True

    def _ignore(self, links: Collection[Path]) -> None:
        """Hide exactly these links from git. That outlasts the `ignore` layer, as the links do."""
        left = [] if self._ignore_beside(links) else links
        holder = checkout_around(self._folder_of_links)
        if holder is None:
            return
        exclude = holder.common_dir / "info" / "exclude"
        old = read_exactly(exclude)
        key = f"{_BLOCK} at {relative(self.place, holder.top)}"
        new = _with_block(old, key, _patterns(left, holder.top))
        if new != (old or ""):
            replace_if_unchanged(exclude, old, new)

    def _set_links(self, wanted: dict[Path, Path]) -> list[Path]:
        """Make these the only links. Returns the targets of those that were taken away."""
        present = {link: link.readlink() for link in links_at(self.place)}
        stale = []
        if present != wanted:
            tracked = tracked_at(self._folder_of_links)
            self._ignore({*present, *wanted})  # First, so that no kill leaves one for git to add.
            stale = [link for link in present.keys() - tracked if wanted.get(link) != present[link]]
            for link in stale:
                self._unlink(link)
            for link in wanted.keys() - tracked:
                remove_empty_folders(link)
                if not os.path.lexists(link):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(wanted[link])
        self._ignore(wanted)
        return [present[link] for link in stale]

    def _unlink(self, link: Path) -> None:
        link.unlink()
        with suppress(OSError):
            for folder in link.parents[: link.parents.index(self._folder_of_links)]:
                folder.rmdir()

    def show(self) -> set[Path]:
        """Make the missing links and take away stale ones, or all if a build would follow them.

        Returns the folders that are no longer linked: this one, or another repo's after a copy.
        """
        wanted = self._wanted()
        stores = set(filter(None, map(_store_of, self._set_links(wanted))))
        return stores if self.build else stores - {self.store}

    def withdraw(self) -> None:
        """Take the links away."""
        self._set_links({})
