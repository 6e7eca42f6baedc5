"""Which managed repo, worktree and branch a hook's stamp or a path belongs to."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sessrec.base.paths import DataFolder, real
from sessrec.config.registry import Registry, Repo, follow_move
from sessrec.git.checkouts import Checkout, checkout_around, checkout_at
from sessrec.git.refs import current_branch
from sessrec.record.journal import Journal, rows, run
from sessrec.record.spool import SpoolEvent

_AGENT_WORKTREE = re.compile(r".*/\.\w+/worktrees/[^/]+")


class Place(NamedTuple):
    repo: Repo
    top: str  # The work tree's path at the time.
    worktree: str  # As the journal names it.
    branch: str | None = None
    head: str | None = None


def worktree_name(repo: Repo, top: str | Path) -> str:
    return "" if str(top) == repo.root else str(top)


class Locator:
    def __init__(
        self, data: DataFolder, db: Journal, registry: Registry, only: Repo | None = None
    ) -> None:
        self._data, self._db, self._registry, self._only = data, db, registry, only
        self._folders: dict[str, Place | None] = {}
        self._remembered: set[str] = set()

    def _active(self, repo: Repo | None) -> Repo | None:
        return repo if repo and repo.active and self._only in (None, repo) else None

    def _stamped(self, event: SpoolEvent) -> Place | None:
        repo, common = self._active(self._registry.repos.get(event["repo"])), real(event["common"])
        if repo is None:
            return None
        follow_move(self._data, repo, common)
        top = event["worktree"]
        worktree = worktree_name(repo, top)
        if str(common) != repo.common:
            if common.exists():
                return None  # A copy, which is recorded once it is listed.
            worktree = "" if common.parent == Path(top) else top  # From before a move.
        if top not in self._remembered:
            self._remembered.add(top)
            run(self._db, "REPLACE INTO worktrees VALUES (?, ?)", top, repo.id)
        return Place(repo, top, worktree, event.branch, event["head"] or None)

    def of_event(self, event: SpoolEvent, cwd: str | None = None) -> Place | None:
        """Where a hook fired. The payload's folder outranks the one that the hook ran in."""
        stamped = self._stamped(event)
        if cwd is None or (stamped and cwd == event["cwd"]):
            return stamped
        return self.beside(stamped, self.of_folder(cwd))

    def beside(self, stamped: Place | None, found: Place | None) -> Place | None:
        """`found` with its branch: from the stamp if that is of the same work tree."""
        if found and stamped and found.top == stamped.top:
            return stamped
        return (
            found._replace(branch=current_branch(checkout_at(Path(found.top)))) if found else None
        )

    def _of_checkout(self, checkout: Checkout | None) -> Place | None:
        while checkout:
            if repo := self._active(self._registry.of(checkout.common_dir)):
                follow_move(self._data, repo, checkout.common_dir)
                return Place(repo, str(checkout.top), worktree_name(repo, checkout.top))
            # Work in a submodule that isn't listed itself is work on the repo around it.
            outer = checkout_around(checkout.top.parent)
            checkout = (
                outer if outer and checkout.common_dir.is_relative_to(outer.common_dir) else None
            )
        return None

    def _vanished(self, folder: Path) -> Place | None:
        known = rows(
            self._db,
            "SELECT path, repo FROM worktrees"
            " WHERE substr(?1 || '/', 1, length(path) + 1) = path || '/'"
            " ORDER BY length(path) DESC",
            str(folder),
        )
        for path, identity in known:
            if not os.path.exists(path) and (
                repo := self._active(self._registry.repos.get(identity))
            ):
                return Place(repo, path, path)
        place = self._of_checkout(checkout_around(folder))
        if (
            place
            and (nested := _AGENT_WORKTREE.match(str(folder)))
            and len(nested[0]) > len(place.top)
        ):
            return Place(place.repo, nested[0], nested[0])
        return place

    def of_folder(self, folder: str) -> Place | None:
        """The managed work tree that holds `folder`, or that held it before it was removed."""
        if folder not in self._folders:
            self._folders[folder] = None
            if os.path.isabs(folder) and "\0" not in folder:
                path = real(folder)
                exists = os.path.exists(path)
                found = self._of_checkout(checkout_around(path)) if exists else self._vanished(path)
                self._folders[folder] = found
        return self._folders[folder]

    def of_transcript(self, cwd: str | None) -> Place | None:
        return self.of_folder(cwd) if cwd else None


class ForcedLocator(Locator):
    """For one transcript that the user says is of `repo`, wherever it was made."""

    def __init__(self, data: DataFolder, db: Journal, registry: Registry, repo: Repo) -> None:
        super().__init__(data, db, registry)
        self._repo = repo
        self._top: str | None = None

    def of_folder(self, folder: str) -> Place | None:
        found = super().of_folder(folder)
        if (found and found.repo is self._repo) or "\0" in folder:
            return found
        path = real(folder)
        self._top = self._top or str(path)  # The session's first folder stands for the repo's top.
        return Place(self._repo, self._top, "") if path.is_relative_to(self._top) else None

    def of_transcript(self, cwd: str | None) -> Place:
        return super().of_transcript(cwd) or Place(self._repo, self._top or self._repo.root, "")
