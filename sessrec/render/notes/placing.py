"""Keeping a repo's notes in the data folder, with only links to them in its work tree."""

import time
from functools import partial
from pathlib import Path

from sessrec.base.files import signature
from sessrec.base.paths import abbreviate
from sessrec.base.text import storable
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files import document, links, moving, placement
from sessrec.record.files.links import Mirror
from sessrec.record.files.notes_layout import RAW_NOTES, SAVED_EDIT, is_our_gitignore, make_private


def _tell(context: RepoContext, text: str) -> None:
    journal.notices.add(context.db, storable(text))


def _may_change(mirror: Mirror, notes_dir: str) -> bool:
    """Tell whether the notes folder may be written in. A tracked symlink may lead elsewhere."""
    return make_private(mirror.top, mirror.top / notes_dir / RAW_NOTES, hide=False)


def _is_superseded(context: RepoContext, stored: Path, newcomer: Path) -> bool:
    """Tell whether `newcomer` is a later save of a raw.md whose text the journal has already."""
    known = {state.signature for state in journal.notes.states(context.db, context.repo.id)}
    if signature(stored) not in known:
        return False
    has_own_text = bool(document.parse(stored.read_bytes()).own_text)
    return not has_own_text or document.has_begin(newcomer.read_bytes())


def _make_room(context: RepoContext, newcomer: Path, stored: Path) -> None:
    """Set aside the stored file, whose link has been replaced with a real file."""
    aside = stored
    if stored.name == RAW_NOTES:
        if _is_superseded(context, stored, newcomer):
            return
        aside = stored.with_name(SAVED_EDIT.format(time.strftime("%Y%m%d-%H%M%S")))
    aside = moving.free_name(aside)
    stored.rename(aside)
    _tell(context, f"{abbreviate(newcomer)} replaced a file that is kept as {abbreviate(aside)}")


def _take_in(context: RepoContext, mirror: Mirror) -> None:
    features = {state.feature.name for state in journal.notes.states(context.db, context.repo.id)}
    files = placement.notes_in_work_tree(mirror, features)
    for file in files:
        if is_our_gitignore(file):
            file.unlink()
            continue
        target = mirror.store / file.relative_to(mirror.place)
        moving.take_in(file, target, partial(_make_room, context, file))
    for folder in {file.parent for file in files}:
        links.remove_empty_folders(folder)


def _give_back(mirror: Mirror) -> None:
    """Move the notes into the work tree, for a repo that no longer keeps them private."""
    mirror.withdraw()
    for file in list(moving.files_under(mirror.store)):
        target = mirror.place / file.relative_to(mirror.store)
        if moving.is_redundant(file, target):
            file.unlink()
        else:
            moving.rename(file, moving.free_name(target))
    links.remove_empty_folders(mirror.store)


def gather(context: RepoContext) -> None:
    """Bring the repo's real files into `repo.notes`, before any of them is read or written."""
    repo = context.repo
    mirror = placement.of_notes(repo)
    if not repo.has_private_notes:
        if _may_change(mirror, repo.notes_dir):
            _give_back(mirror)
        return
    _take_in(context, mirror)
    for notes_dir in journal.notes.notes_dirs(context.db, repo.id):
        earlier = placement.of_notes(repo, notes_dir)
        if earlier.place != mirror.place and _may_change(earlier, notes_dir):
            _take_in(context, earlier)
            earlier.withdraw()


def link(context: RepoContext) -> None:
    """Bring the work tree's links up to date, and say where the notes are if any is taken away."""
    repo = context.repo
    memories = placement.of_memories(repo.top, repo.memory_store)
    if memories.is_exposed():  # Nothing else looks at them once their layer is off.
        memories.withdraw()
    if not repo.has_private_notes:
        return
    for store in filter(Path.exists, placement.of_notes(repo).show()):
        place = abbreviate(repo.notes_in_repo)
        _tell(context, f"{place} no longer has links to the notes in {abbreviate(store)}")
