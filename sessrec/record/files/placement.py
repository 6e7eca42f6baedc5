"""Where a repo's notes and memories appear in its work tree, and what to tell the user of that."""

from collections.abc import Collection
from pathlib import Path

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate, is_inside, real, relative
from sessrec.config.registry import Repo
from sessrec.record.files import links, moving
from sessrec.record.files.links import Mirror
from sessrec.record.files.notes_layout import (
    BEGIN_MARKER,
    HIDDEN_IN_PLACE,
    RAW_NOTES,
    is_our_gitignore,
    is_ours,
)

MEMORY_PATH = f"{MEMORY_HOST.folder}/memory"


def of_notes(repo: Repo, notes_dir: str | None = None) -> Mirror:
    place = real(repo.top / (notes_dir or repo.notes_dir))
    return Mirror(repo.top, place, repo.notes_store, also_ignored=HIDDEN_IN_PLACE)


def memory_place(top: Path) -> Path:
    return real(top / MEMORY_HOST.folder) / "memory"


def of_memories(top: Path, store: Path) -> Mirror:
    return Mirror(top, memory_place(top), store, is_one_link=True)


def _is_notes_file(mirror: Mirror, file: Path, features: Collection[str]) -> bool:
    """Tell whether a file is one of our notes.

    A raw.md that sessrec neither wrote nor is about to write in is the user's.
    """
    if not is_ours(file.name):
        return False
    feature = relative(file.parent, mirror.place)
    if file.name != RAW_NOTES or feature in features or (mirror.store / feature).exists():
        return True
    return BEGIN_MARKER in file.read_bytes()


def notes_in_work_tree(mirror: Mirror, features: Collection[str] = ()) -> list[Path]:
    """Return the real files that belong in the data folder, in the order in which to move them.

    The user's files go along with a raw.md, unless git tracks something in its folder. raw.md goes
    last, so that after a kill the rest of the folder is still recognised.
    """
    if not is_inside(mirror.place, mirror.top):
        return []
    files = [file for file in moving.files_under(mirror.place) if file.parent != mirror.place]
    notes = {file for file in files if _is_notes_file(mirror, file, features)}
    if not notes:
        return []
    tracked = links.tracked_at(mirror.place)
    shared_folders = {folder for file in tracked for folder in file.parents}
    whole_folders = {file.parent for file in notes if file.name == RAW_NOTES} - shared_folders
    chosen = []
    for file in files:
        goes_along = not whole_folders.isdisjoint(file.parents)
        if file not in tracked and (goes_along or file in notes):
            chosen.append(file)
    return sorted(chosen, key=lambda file: (file.name == RAW_NOTES, -len(file.parts)))


def is_unsettled(repo: Repo) -> bool:
    """Tell whether the work tree has notes or memories that the next drain would take out of it."""
    try:
        return _has_something_to_take_out(repo)
    except (OSError, SessrecError):
        return True  # The drain meets the same trouble, and reports it.


def has_memories_to_take_out(repo: Repo) -> bool:
    place = memory_place(repo.top)
    return not place.is_symlink() and is_our_gitignore(place / ".gitignore")


def _has_something_to_take_out(repo: Repo) -> bool:
    if of_memories(repo.top, repo.memory_store).is_exposed() or has_memories_to_take_out(repo):
        return True
    notes = of_notes(repo)
    return repo.has_private_notes and (notes.is_exposed() or bool(notes_in_work_tree(notes)))


def notes_file(repo: Repo, feature: str) -> Path:
    """Return the path at which a feature's raw.md opens, through its link if it has one."""
    in_repo = repo.notes_in_repo / feature / RAW_NOTES
    stored = repo.notes / feature / RAW_NOTES
    if stored.exists():
        return in_repo if real(in_repo) == real(stored) else stored
    return stored if of_notes(repo).build else in_repo


def _without_links(what: str, mirror: Mirror, path: str) -> str:
    return (
        f"{what} are in {abbreviate(mirror.store)}. {path} has no link to them,"
        f" because {mirror.build} would follow it"
    )


def why_notes_are_unlinked(repo: Repo) -> str | None:
    """Say where the notes are, if a build keeps them from being linked."""
    mirror = of_notes(repo)
    if repo.has_private_notes and mirror.build:
        return _without_links("notes", mirror, repo.notes_dir)
    return None


def why_memories_are_unlinked(repo: Repo) -> str | None:
    mirror = of_memories(repo.top, repo.memory_store)
    if ("memory" in repo.layers or mirror.store.exists()) and mirror.build:
        return _without_links("memories", mirror, MEMORY_PATH)
    return None


def why_unlinked(repo: Repo) -> dict[str, str]:
    """Say, by layer, where the notes and memories are that a build keeps from being linked."""
    reasons = {"ignore": why_notes_are_unlinked(repo), "memory": why_memories_are_unlinked(repo)}
    return {layer: reason for layer, reason in reasons.items() if reason}
