"""The repo that layers are planned for: its profile, its checkouts and cached answers of git."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sessrec.base.paths import DataFolder, is_inside, real, relative
from sessrec.config import conditions
from sessrec.config.load import ListedRepo
from sessrec.config.models import Hook
from sessrec.config.script_files import ScriptFile
from sessrec.git import refs, tracking
from sessrec.git.checkouts import Checkout, all_checkouts, checkout_at


def _nested_checkout(folder: Path, outer: Checkout) -> Checkout | None:
    """Return the innermost work tree around `folder` that is below `outer`."""
    while folder != outer.top and is_inside(folder, outer.top):
        checkout = checkout_at(folder)
        if checkout:
            return checkout
        folder = folder.parent
    return None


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

    @property
    def global_layers(self) -> tuple[str, ...]:
        return self.listed.global_layers if self.listed else ()

    @property
    def scripts(self) -> tuple[ScriptFile, ...]:
        return self.listed.profile.scripts if self.listed else ()

    @property
    def all_hooks(self) -> tuple[Hook, ...]:
        """The profile's hooks, whether or not they are on in this repo."""
        return self.listed.profile.hooks if self.listed else ()

    @cached_property
    def hooks(self) -> tuple[Hook, ...]:
        """The profile's hooks that are to be installed in this repo."""
        return tuple(hook for hook in self.all_hooks if not self.why_off(hook, for_sync=True))

    def why_off(self, hook: Hook, for_sync: bool = False) -> str | None:
        """Say why one of the profile's hooks is off in this repo, or return None if it is on."""
        skip = self.listed.options.skip if self.listed else []
        tops = [checkout.top for checkout in self.checkouts] if hook.if_exists else []
        return conditions.why_off(hook, skip, tops, for_sync)

    def env_of(self, hook: Hook) -> dict[str, str]:
        """Return a hook's variables. The repo's outrank its own."""
        return hook.env | (self.listed.options.env if self.listed else {})

    def hooks_for(self, source: str) -> list[Hook]:
        """Return the profile's hooks that are written for this agent or git, or also run in it."""
        return [hook for hook in self.hooks if hook.source == source or source in hook.also]

    @cached_property
    def checkouts(self) -> list[Checkout]:
        return all_checkouts(self.home)

    @property
    def other_checkouts(self) -> list[Checkout]:
        """The checkouts other than `home`."""
        return self.checkouts[1:]

    @property
    def has_main_checkout(self) -> bool:
        return self.home.git_dir == self.home.common_dir

    @cached_property
    def _hooks_folder_and_tips(self) -> tuple[Path, list[str]]:
        return refs.hooks_folder_and_tips(self.home.top)

    @property
    def hooks_folder(self) -> Path:
        """Where git looks for hook files, with its symlinks resolved."""
        folder, _ = self._hooks_folder_and_tips
        return self.real_folder(folder)

    @property
    def branch_tips(self) -> list[str]:
        _, tips = self._hooks_folder_and_tips
        return tips

    def _resolve_folder(self, folder: Path) -> Path:
        top = self.home.top  # It has no symlinks left, so only what is below needs a look.
        if folder == top:
            return top
        if is_inside(folder, top) and ".." not in folder.parts and not os.path.islink(folder):
            return self.real_folder(folder.parent) / folder.name
        return real(folder)

    def real_folder(self, folder: Path) -> Path:
        """Resolve a folder's symlinks. The answer is cached, since each level costs a stat."""
        if folder not in self._real_folders:
            self._real_folders[folder] = self._resolve_folder(folder)
        return self._real_folders[folder]

    def real_file(self, path: Path) -> Path:
        if os.path.islink(path):
            return real(path)
        return self.real_folder(path.parent) / path.name

    def checkout_of(self, path: Path) -> Checkout | None:
        """Return the innermost of this repo's checkouts whose work tree holds `path`."""
        if is_inside(path, self.home.common_dir):
            return None
        holders = [checkout for checkout in self.checkouts if is_inside(path, checkout.top)]
        return max(holders, key=lambda checkout: len(checkout.top.parts), default=None)

    def holder_of(self, path: Path) -> Checkout | None:
        """Return the checkout that holds `path`, which may be a submodule or a nested clone."""
        outer = self.checkout_of(path)
        if outer is None:
            return None
        nested = _nested_checkout(self.real_folder(path.parent), outer)
        if nested and is_inside(path, nested.top):
            return nested
        return outer

    def _ask_if_tracked(self, path: Path) -> bool:
        checkout = self.holder_of(path)
        if checkout is None:
            return False
        return tracking.is_tracked(checkout, relative(path, checkout.top))

    def is_tracked(self, path: Path) -> bool:
        if path not in self._tracked:
            self._tracked[path] = self._ask_if_tracked(path)
        return self._tracked[path]

    def forbids(self, path: Path) -> str | None:
        """Return the reason why sessrec must not write `path`, or None if it may."""
        resolved = self.real_file(path)
        if self.is_tracked(path) or self.is_tracked(resolved):
            return "git tracks this file, and sessrec never changes a tracked file"
        if resolved == path or self.checkout_of(resolved):
            return None
        # A cloned repo must not be able to steer a write to somewhere else.
        for parent in path.parents:
            if os.path.islink(parent) and self.is_tracked(parent):
                return "a symlink that git tracks leads it out of the repo"
        return None
