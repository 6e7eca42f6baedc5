"""Which managed repo, worktree and branch a hook's stamp or a path belongs to."""

import os
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder, real
from sessrec.base.patterns import lazy_pattern
from sessrec.config.registry import Registry, Repo, follow_move
from sessrec.git import reflog, refs
from sessrec.git.checkouts import Checkout, checkout_around, checkout_at
from sessrec.git.refs import current_branch
from sessrec.record import journal
from sessrec.record.intake.spool import SpoolEvent
from sessrec.record.journal import Journal


class _Moment(NamedTuple):
    second: int
    during: str | None  # The branch within that second.
    afterwards: str | None


def _read_moments(top: Path) -> list[_Moment]:
    checkout = checkout_at(top)
    if checkout is None:
        return []
    entries = refs.reflogs(checkout.top, ["HEAD"]).get("HEAD", [])
    branches = reflog.branches_along(entries, refs.current_branch(checkout))
    # Times are whole seconds. In a second with a commit, that commit's branch stands.
    commits_last = sorted(
        zip(entries, branches, strict=True),
        key=lambda pair: (pair[0].time, pair[0].message.startswith("commit")),
    )
    moments = []
    for (entry, during), afterwards in zip(commits_last, branches, strict=True):
        moments.append(_Moment(entry.time, during, afterwards))
    return moments


class BranchHistory:
    """The branch that a work tree had at a past time, as far back as its reflog goes."""

    def __init__(self) -> None:
        self._moments: dict[str, list[_Moment]] = {}

    def at(self, top: str, at: int) -> str | None:
        if top not in self._moments:
            self._moments[top] = _read_moments(Path(top))
        moments = self._moments[top]
        second = at // SECOND
        passed = bisect_right(moments, second, key=lambda moment: moment.second)
        if not passed:
            return None
        latest = moments[passed - 1]
        return latest.during if latest.second == second else latest.afterwards


_AGENT_WORKTREE = lazy_pattern(r".*/(?:\.\w+/worktrees|\.worktrees)/[^/]+")


class Place(NamedTuple):
    repo: Repo
    top: str  # The work tree's path at the time.
    worktree: str  # As the journal names it.
    branch: str | None = None
    head: str | None = None


def worktree_name(repo: Repo, top: str | Path) -> str:
    """Return the journal's name for a work tree.

    The main one is '', so that a move of the repo changes nothing.
    """
    return "" if str(top) == repo.root else str(top)


def place_of(repo: Repo, checkout: Checkout) -> Place:
    """Describe the checkout as it is now."""
    top = str(checkout.top)
    return Place(repo, top, worktree_name(repo, top), current_branch(checkout))


def with_branch(found: Place, stamped: Place | None) -> Place:
    """Give a place its branch, from the hook's stamp if that is of the same work tree."""
    if stamped and stamped.top == found.top:
        return stamped
    return found._replace(branch=current_branch(checkout_at(Path(found.top))))


def superproject(checkout: Checkout) -> Checkout | None:
    outer = checkout_around(checkout.top.parent)
    if outer and checkout.common_dir.is_relative_to(outer.common_dir):
        return outer
    return None


class Locator:
    def __init__(
        self, data: DataFolder, db: Journal, registry: Registry, only: Repo | None = None
    ) -> None:
        self._data = data
        self._db = db
        self._registry = registry
        self._only = only
        self._folders: dict[str, Place | None] = {}
        self._unlisted: dict[str, bool] = {}
        self._noted_worktrees: set[str] = set()
        self._branches = BranchHistory()

    def _if_recorded(self, repo: Repo | None) -> Repo | None:
        if repo is None or not repo.active:
            return None
        if self._only and self._only.id != repo.id:
            return None
        return repo

    def _stamped(self, event: SpoolEvent) -> Place | None:
        repo = self._if_recorded(self._registry.repos.get(event["repo"]))
        if repo is None:
            return None
        common = real(event["common"])
        follow_move(self._data, repo, common)
        top = str(real(event["worktree"]))
        worktree = worktree_name(repo, top)
        if str(common) != repo.common:
            if common.exists():
                return None  # A copy, which is recorded once it is listed.
            worktree = "" if common.parent == Path(top) else top  # From before a move.
        if top not in self._noted_worktrees:
            self._noted_worktrees.add(top)
            journal.repos.note_worktree(self._db, repo.id, top)
        return Place(repo, top, worktree, event.branch, event["head"] or None)

    def of_event(self, event: SpoolEvent, cwd: str | None = None) -> Place | None:
        """Find where a hook fired. The payload's folder outranks the one that the hook ran in."""
        stamped = self._stamped(event)
        if cwd is None or (stamped and cwd == event["cwd"]):
            return stamped
        found = self.of_folder(cwd)
        return with_branch(found, stamped) if found else None

    def _of_checkout(self, checkout: Checkout | None) -> Place | None:
        while checkout:
            repo = self._if_recorded(self._registry.of(checkout.common_dir))
            if repo:
                follow_move(self._data, repo, checkout.common_dir)
                return Place(repo, str(checkout.top), worktree_name(repo, checkout.top))
            # Work in a submodule that isn't listed itself is work on the repo around it.
            checkout = superproject(checkout)
        return None

    def _of_removed_folder(self, folder: Path) -> Place | None:
        for known in journal.repos.worktrees_holding(self._db, str(folder)):
            repo = self._if_recorded(self._registry.repos.get(known.repo))
            if repo and not os.path.exists(known.path):
                return Place(repo, known.path, known.path)
        place = self._of_checkout(checkout_around(folder))
        nested = _AGENT_WORKTREE.match(str(folder))
        if place and nested and len(nested[0]) > len(place.top):
            return Place(place.repo, nested[0], nested[0])
        return place

    def _of_earlier_path(self, folder: Path) -> Place | None:
        """Find the repo that has moved away from this folder, unless another is there now."""
        for repo in filter(self._if_recorded, self._registry.repos.values()):
            for top in repo.earlier:
                if folder.is_relative_to(top) and checkout_at(Path(top)) is None:
                    nested = _AGENT_WORKTREE.match(str(folder))
                    if nested and len(nested[0]) > len(top):
                        return Place(repo, nested[0], nested[0])
                    return Place(repo, top, "")
        return None

    def _look_up(self, folder: str) -> Place | None:
        if not os.path.isabs(folder) or "\0" in folder:
            return None
        path = real(folder)
        moved = self._of_earlier_path(path)
        if moved:
            return moved
        if os.path.exists(path):
            return self._of_checkout(checkout_around(path))
        return self._of_removed_folder(path)

    def of_folder(self, folder: str) -> Place | None:
        """Find the managed work tree that holds the folder, or held it before it was removed."""
        if folder not in self._folders:
            self._folders[folder] = self._look_up(folder)
        return self._folders[folder]

    def of_record(self, repo_id: str | None, worktree: str | None) -> Place | None:
        """Find a work tree by the journal's names for it."""
        repo = self._if_recorded(self._registry.repos.get(repo_id or ""))
        return Place(repo, worktree or repo.root, worktree or "") if repo else None

    def likely_folders(self) -> list[Path]:
        """List the folders in which a session that worked on a listed repo may have begun."""
        tops = []
        for repo in self._registry.active():
            tops += [repo.root, repo.listed, *repo.earlier]
            tops += journal.repos.worktree_paths(self._db, repo.id)
        folders = [*map(Path, tops), *(parent for top in tops for parent in Path(top).parents)]
        return list(dict.fromkeys(folders))

    def branch_at(self, place: Place, at: int) -> str | None:
        return self._branches.at(place.worktree or place.repo.root, at)

    def _has_no_listed_repo(self, checkout: Checkout | None) -> bool:
        while checkout:
            repo = self._registry.of(checkout.common_dir)
            if repo and repo.active:
                return False
            checkout = superproject(checkout)
        return True

    def is_in_an_unlisted_repo(self, folder: str) -> bool:
        if not os.path.isabs(folder) or self.of_folder(folder):
            return False
        if folder not in self._unlisted:
            checkout = checkout_around(real(folder))
            self._unlisted[folder] = checkout is not None and self._has_no_listed_repo(checkout)
        return self._unlisted[folder]

    def of_transcript(self, cwd: str | None) -> Place | None:
        return self.of_folder(cwd) if cwd else None


class ForcedLocator(Locator):
    """Places one transcript in the repo that the user has named, wherever it was made."""

    def __init__(self, data: DataFolder, db: Journal, registry: Registry, repo: Repo) -> None:
        super().__init__(data, db, registry)
        self._repo = repo
        self._top: str | None = None

    def _look_up(self, folder: str) -> Place | None:
        found = super()._look_up(folder)
        if (found and found.repo.id == self._repo.id) or "\0" in folder:
            return found
        path = real(folder)
        if self._top is None:
            self._top = str(path)  # The session's first folder stands for the repo's top.
        if not path.is_relative_to(self._top):
            return None
        nested = _AGENT_WORKTREE.match(str(path))
        if nested and len(nested[0]) > len(self._top):
            return Place(self._repo, nested[0], nested[0])
        return Place(self._repo, self._top, "")

    def of_transcript(self, cwd: str | None) -> Place:
        return super().of_transcript(cwd) or Place(self._repo, self._top or self._repo.root, "")
