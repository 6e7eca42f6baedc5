"""One repo as the layers see it."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sessrec.base.paths import DataFolder, is_inside, real, relative
from sessrec.config.load import ListedRepo
from sessrec.config.models import Hook
from sessrec.git import refs, tracking
from sessrec.git.checkouts import Checkout, all_checkouts, checkout_at, may_track


@dataclass
class Target:
    name: str
    home: Checkout
    listed: ListedRepo | None  # None if every layer is to be taken out.
    data: DataFolder
    _tracked: dict[Path, bool] = field(default_factory=dict)
    _real_folders: dict[Path, Path] = field(default_factory=dict)

    @property
    def layers(self) -> tuple[str, ...]:
        return self.listed.profile.layers if self.listed else ()

    def hooks_for(self, source: str) -> list[Hook]:
        hooks = self.listed.profile.hooks if self.listed else ()
        return [hook for hook in hooks if hook.source == source]

    @cached_property
    def checkouts(self) -> list[Checkout]:
        return all_checkouts(self.home)

    @property
    def has_main_checkout(self) -> bool:
        return self.home.git_dir == self.home.common_dir

    @cached_property
    def _from_git(self) -> tuple[Path, list[str]]:
        return refs.hooks_folder_and_tips(self.home.top)

    @property
    def hooks_folder(self) -> Path:
        """Where git looks for hook files, with its symlinks resolved."""
        return self.real_folder(self._from_git[0])

    @property
    def branch_tips(self) -> list[str]:
        return self._from_git[1]

    def real_folder(self, folder: Path) -> Path:
        """Remembered, since a plan has many files in few folders and each level costs a stat."""
        if folder not in self._real_folders:
            top = self.home.top  # It has no symlinks left, so only what is below needs a look.
            if folder == top:
                return top
            if is_inside(folder, top) and ".." not in folder.parts and not os.path.islink(folder):
                self._real_folders[folder] = self.real_folder(folder.parent) / folder.name
            else:
                self._real_folders[folder] = real(folder)
        return self._real_folders[folder]

    def real_file(self, path: Path) -> Path:
        return real(path) if os.path.islink(path) else self.real_folder(path.parent) / path.name

    def checkout_of(self, path: Path) -> Checkout | None:
        """The checkout whose work tree holds `path`."""
        if is_inside(path, self.home.common_dir):
            return None
        holders = [one for one in self.checkouts if is_inside(path, one.top)]
        return max(holders, key=lambda one: len(one.top.parts), default=None)

    def holder_of(self, path: Path) -> Checkout | None:
        """As `checkout_of`, but a submodule or nested clone answers for the files in it."""
        outer = self.checkout_of(path)
        if outer is None:
            return None
        folder = self.real_folder(path.parent)
        below = folder.parts[len(outer.top.parts) :] if is_inside(folder, outer.top) else ()
        inner = next(filter(None, map(checkout_at, (folder, *folder.parents)[: len(below)])), None)
        return inner if inner and is_inside(path, inner.top) else outer

    def is_tracked(self, path: Path) -> bool:
        if path not in self._tracked:
            checkout = self.holder_of(path)
            name = relative(path, checkout.top) if checkout else ""
            self._tracked[path] = bool(
                checkout
                and may_track(checkout, name)
                and name in tracking.tracked(checkout.top, [name])
            )
        return self._tracked[path]

    def forbids(self, path: Path) -> str | None:
        """Why sessrec must not write `path`, if it must not."""
        resolved = self.real_file(path)
        if self.is_tracked(path) or self.is_tracked(resolved):
            return "git tracks this file, and sessrec never changes a tracked file"
        # A cloned repo must not be able to steer a write to somewhere else.
        links = (parent for parent in path.parents if os.path.islink(parent))
        if resolved != path and not self.checkout_of(resolved) and any(map(self.is_tracked, links)):
            return "a symlink that git tracks leads it out of the repo"
        return None
