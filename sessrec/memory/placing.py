"""Keeping a project's memories in the data folder, with only a link to them in its work tree."""

import shutil
from functools import partial
from pathlib import Path

from sessrec.base.files import temp_for
from sessrec.config import registry
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around, checkout_at
from sessrec.memory.project import PREVIOUS, Project
from sessrec.record import journal
from sessrec.record.files import links, moving, placement
from sessrec.record.journal import Journal


def _is_used_elsewhere(db: Journal, project: Project, store: Path) -> bool:
    """Tell whether another checkout, of which this one is a copy, has its memories in `store`."""
    owner = registry.load(project.data).repos.get(store.name)
    if owner and owner.active:
        return True
    for top in map(Path, journal.memory_runs.homes(db)):
        other = checkout_at(top)
        if other and other != project.home:
            stores = Project(other, other, None, False, project.data).possible_stores()
            if store in stores:
                return True
    return False


def _adopt(db: Journal, project: Project, store: Path) -> None:
    """Take over the folder that the project had under another id. A copied repo gets a copy."""
    earlier = next(filter(Path.is_dir, project.possible_stores()), store)
    if earlier == store:
        return
    store.parent.mkdir(parents=True, exist_ok=True)
    if earlier.parent == store.parent and not _is_used_elsewhere(db, project, earlier):
        earlier.rename(store)
    else:
        shutil.rmtree(temp_for(store), ignore_errors=True)
        shutil.copytree(earlier, temp_for(store), symlinks=True)
        temp_for(store).rename(store)


def _in_work_tree(place: Path) -> list[Path]:
    """List the files to move out of the work tree, with the .gitignore that hides them last.

    Beside files that git tracks, those that git would add stay, since they may be meant for it.
    """
    files = set(moving.files_under(place))
    holder = checkout_around(place) if files else None
    if holder is None:
        return []
    tracked, visible = tracking.unignored(holder.top, [str(place.relative_to(holder.top))])
    if tracked:
        files -= {holder.top / name for name in tracked + visible}
    return sorted(files, key=lambda file: file.name == ".gitignore")


def _keep_as_previous(store: Path, stored: Path) -> None:
    moving.rename(stored, moving.free_name(store / PREVIOUS / stored.name))


def gather(db: Journal, project: Project) -> None:
    """Bring the project's real files into its own folder in the data folder."""
    if not project.is_private:
        return
    store = project.store
    _adopt(db, project, store)
    files = _in_work_tree(project.place)
    for file in files:
        target = store / file.relative_to(project.place)
        moving.take_in(file, target, partial(_keep_as_previous, store))
    if files:
        links.remove_empty_folders(project.place)


def link(project: Project) -> None:
    """Bring the work tree's link up to date."""
    if project.is_private:
        placement.of_memories(project.home.top, project.store).show()
