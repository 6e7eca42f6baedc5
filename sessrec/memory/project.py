"""The project that a memory hook fired in. It need not be a managed repo."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.paths import real
from sessrec.config.registry import Registry, Repo
from sessrec.git.checkouts import (
    Checkout,
    checkout_around,
    first_line,
    home_checkout,
    memory_state_folder,
)


@dataclass
class Project:
    home: Checkout  # The checkout that holds the memory files.
    here: Checkout  # The one that was worked in.
    repo: Repo | None  # None unless it is managed.
    on: bool  # The user has turned the layer on for it.

    @property
    def name(self) -> str:
        return self.repo.name if self.repo else self.home.top.name

    @property
    def folder(self) -> Path:
        return self.home.top / MEMORY_HOST.folder / "memory"

    @property
    def state_folder(self) -> Path:
        return memory_state_folder(self.home.common_dir)

    @property
    def known_id(self) -> str:
        """Empty until memory has first been at work here."""
        return self.repo.id if self.repo else first_line(self.state_folder / "id")

    @cached_property
    def id(self) -> str:
        """Call with the drain lock held."""
        if not self.known_id:
            self.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.state_folder / "id").write_text(f"{secrets.token_hex(8)}\n")
        return self.known_id


def _has_agent_folder(folder: Path, home: Checkout, here: Checkout) -> bool:
    """The home folder has one too, which holds the user's settings and marks no project."""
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
        project = Project(home, here, repo, on="memory" in repo.layers)
    else:
        project = Project(home_checkout(here.top) or here, here, None, on=False)
    if "memory" in registry.global_layers and _has_agent_folder(real(folder), project.home, here):
        project.on = True
    return project
