"""The project that a memory hook fired in. It need not be a managed repo."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.paths import DataFolder, is_inside, real
from sessrec.config.registry import Registry, Repo
from sessrec.git.checkouts import (
    Checkout,
    checkout_around,
    first_line,
    home_checkout,
    memory_state_folder,
)
from sessrec.record.files import links, placement

PREVIOUS = ".previous"


@dataclass
class Project:
    home: Checkout  # The checkout in which the memories appear.
    here: Checkout  # The one that was worked in.
    repo: Repo | None  # None unless it is managed.
    on: bool  # The user has turned the layer on for it.
    data: DataFolder
    removed: Repo | None = None  # Its entry, if it was managed once.

    @property
    def name(self) -> str:
        return self.repo.name if self.repo else self.home.top.name

    @property
    def place(self) -> Path:
        """Where the memories appear in the checkout."""
        return placement.memory_place(self.home.top)

    @property
    def is_private(self) -> bool:
        """Whether the memories go in the data folder: not if a foreign symlink leads elsewhere."""
        if self.place.is_symlink() and not links.store_behind(self.place):
            return False
        return is_inside(self.place, self.home.top)

    def possible_stores(self) -> list[Path]:
        """List the project's folder in the data folder, then those that it may have had before.

        A project's id changes when it is added, removed or copied.
        """
        ids = [
            self.known_id,
            first_line(self.state_folder / "id"),
            self.removed and self.removed.id,
        ]
        stores = [self.data.memories / each for each in ids if each]
        return stores + list(filter(None, map(links.store_behind, links.links_at(self.place))))

    @property
    def folder(self) -> Path:
        """The folder that holds the memories: `place`, until there is one in the data folder."""
        stores = self.possible_stores() if self.is_private else []
        return next(filter(Path.is_dir, stores), self.place)

    def file(self, name: str) -> Path:
        """Return a memory's real file. One that git tracks is in the work tree."""
        in_repo = self.place / name
        if links.is_real_folder(self.place) and in_repo.is_file() and not in_repo.is_symlink():
            return in_repo
        return self.folder / name

    @property
    def state_folder(self) -> Path:
        return memory_state_folder(self.home.common_dir)

    @property
    def known_id(self) -> str:
        """The project's id, which is empty until memory has first been at work here."""
        return self.repo.id if self.repo else first_line(self.state_folder / "id")

    @cached_property
    def id(self) -> str:
        """The project's id, made now if need be. Call with the drain lock held."""
        if not self.known_id:
            self.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.state_folder / "id").write_text(f"{secrets.token_hex(8)}\n")
        return self.known_id

    @property
    def store(self) -> Path:
        """The project's own folder in the data folder. Call with the drain lock held."""
        return self.data.memories / self.id


def _has_agent_folder(folder: Path, home: Checkout, here: Checkout) -> bool:
    """Tell whether the project has a `.claude` folder.

    The one in the home folder holds the user's settings, and marks no project.
    """
    if home.top == real(Path.home()):
        return False
    users_own = real(MEMORY_HOST.agent.config_folder())
    inside = [parent for parent in (folder, *folder.parents) if parent.is_relative_to(here.top)]
    for parent in (*inside, home.top):
        candidate = parent / MEMORY_HOST.folder
        if candidate.is_dir() and real(candidate) != users_own:
            return True
    return False


def at(folder: Path, registry: Registry) -> Project | None:
    here = checkout_around(folder)
    if here is None:
        return None
    repo = registry.of(here.common_dir)
    if repo and repo.active:
        home = repo.checkout() or home_checkout(here.top) or here
        project = Project(home, here, repo, "memory" in repo.layers, registry.data)
    else:
        home = home_checkout(here.top) or here
        project = Project(home, here, None, on=False, data=registry.data, removed=repo)
    if "memory" in registry.global_layers and _has_agent_folder(real(folder), project.home, here):
        project.on = True
    return project
