"""Erasing whole turns and commits, from the journal and from every file that was made of it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec.base.paths import real
from sessrec.base.text import decode, encode
from sessrec.config.registry import Repo
from sessrec.memory import briefing, project, runs
from sessrec.memory.project import PREVIOUS, Project
from sessrec.memory.store import Store, is_ours
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files import memory_file, moving
from sessrec.record.files.memory_file import DIGEST
from sessrec.record.files.notes_layout import SAVED_EDIT
from sessrec.record.intake import spool
from sessrec.record.journal.erasure import Selection
from sessrec.render.notes.publish import CHANGED_FEATURES, publish
from sessrec.service.record import Record
from sessrec.views.filing import filer, filing_table
from sessrec.views.links import link_table
from sessrec.views.search import search_index


class ShownIn(NamedTuple):
    """A feature whose notes show some of the selection."""

    repo: Repo
    name: str


def memory_stores(record: Record, tops: Iterable[Path]) -> list[Store]:
    projects: dict[Path, Project] = {}
    for top in filter(Path.is_dir, tops):
        found = project.at(top, record.registry)
        if found:
            projects.setdefault(found.folder, found)
    return [Store(record.db, found, record.redact) for found in projects.values()]


def refresh_briefing(record: Record, store: Store) -> None:
    if store.project.known_id and (store.project.on or store.project.state_folder.exists()):
        briefing.refresh(record.db, store.project, record.redact)


def files_under(folders: Iterable[Path]) -> list[Path]:
    return sorted({file for folder in folders for file in moving.files_under(real(folder))})


def files_among_notes(record: Record) -> list[Path]:
    """List the notes and the files beside them, in the data folder and in the work trees."""
    in_repos = [repo.notes_in_repo for repo in record.registry.repos.values()]
    return files_under([record.data.notes, *in_repos])


def drop_views(record: Record) -> None:
    """File changed work again and empty the search index. Call in the change's transaction."""
    for repo in record.changed_repos():
        filer.file_all(RepoContext(record.db, record.registry.repos[repo], record.redact))
    search_index.start_over(record.db)


def write_notes(record: Record, repo: Repo, must_write: bool = False) -> list[str]:
    """Write the repo's notes that are out of date, and return what went wrong."""
    context = RepoContext(record.db, repo, record.redact)
    states = journal.notes.states(record.db, repo.id)
    changed = CHANGED_FEATURES.waiting(record.db, repo.id)
    if context.is_on_disk or any(each.folder and each.feature.id in changed for each in states):
        return publish(context, everything=False, must_write=must_write)
    return []


class Eraser:
    """Erases one selection. Use it with the drain lock held, after a thorough drain."""

    def __init__(self, record: Record, selection: Selection) -> None:
        self._record = record
        self._db = record.db
        self.selection = selection
        self._shas = [row.sha for row in journal.commits.with_ids(self._db, selection.commits)]
        self.features = []
        # A commit names the turns whose work it is, so its feature counts too.
        commits = [*selection.commits, *link_table.work_of(self._db, selection.turns)]
        self._shown_in = filing_table.features_of(self._db, Selection(selection.turns, commits))
        for feature in self._shown_in:
            if feature.repo in record.registry.repos:
                self.features.append(ShownIn(record.registry.repos[feature.repo], feature.name))
        self._repos = list({shown.repo.id: shown.repo for shown in self.features}.values())
        self._stores = memory_stores(record, [repo.top for repo in self._repos])

    def _is_drawn_from_selection(self, content: bytes) -> bool:
        memory = memory_file.parse("", decode(content))
        from_commits = any(sha.startswith(tuple(memory.commits)) for sha in self._shas)
        return from_commits or not set(memory.turns).isdisjoint(self.selection.turns)

    def memories(self) -> list[Path]:
        """List the memory files that name any of the selection as a source."""
        files = []
        for store in self._stores:
            for stored in store.read():
                if self._is_drawn_from_selection(encode(stored.text)):
                    files.append(store.project.file(stored.memory.file))
        return files

    def saved_edits(self) -> list[Path]:
        """List the saved edits that are to go. Each is a whole copy of a raw.md."""
        folders = [shown.repo.notes / shown.name for shown in self.features]
        return [file for folder in folders for file in sorted(folder.glob(SAVED_EDIT.format("*")))]

    def _clear_spool(self) -> None:
        needles = journal.sessions.names_of_turns(self._db, self.selection.turns)
        if self.selection.cutoff:
            # An unreadable payload can't be dated, so a cutoff takes all those of its repo.
            needles.append(f"repo={self.selection.cutoff.repo}")
        for file in spool.payloads_at_rest(self._record.data):
            with suppress(FileNotFoundError):
                content = file.read_bytes()
                if any(encode(needle) in content for needle in needles):
                    file.unlink()

    def _clear_journal(self) -> None:
        with journal.transaction(self._db):
            journal.erasure.erase(self._db, self.selection)
            journal.notes.delete_saved_edits(self._db, [each.id for each in self._shown_in])
            drop_views(self._record)
            for repo in [*self._repos, *self._record.registry.active()]:
                with_work = filing_table.feature_names(self._db, repo.id)
                journal.titles.erase_all_but(self._db, repo.id, with_work)
            # Its copies of memories go by themselves, since their files may be out of reach.
            for repo in self._repos:
                for file, content in journal.memories.copies(self._db, repo.id).items():
                    if file == DIGEST or self._is_drawn_from_selection(content):
                        journal.memories.delete_copy(self._db, repo.id, file)

    def _clear_memories(self, store: Store) -> None:
        for stored in store.read():
            if stored.owner == "sessrec" and stored.memory.file == DIGEST:
                (store.project.folder / DIGEST).unlink()  # It quotes the record.
            elif self._is_drawn_from_selection(encode(stored.text)):
                store.withhold(stored.text)
        previous = store.project.folder / PREVIOUS
        if not previous.is_symlink() and not previous.parent.is_symlink():
            for file in previous.glob("*.md"):
                file.unlink()
        refresh_briefing(self._record, store)

    def _clear_memories_without_a_repo(self, repo: Repo) -> None:
        """Delete sessrec's memories of the selection in a repo that is gone.

        Elsewhere they are withheld for the user to judge, which nobody will do here.
        """
        for file in files_under([repo.memory_store]):
            content = file.read_bytes()
            is_affected = file.name == DIGEST or self._is_drawn_from_selection(content)
            if file.parent.name == PREVIOUS or (is_affected and is_ours(self._db, content)):
                file.unlink()

    def erase(self) -> list[str]:
        """Erase the selection, within `local_backups.erasing`, and return what went wrong."""
        saved_edits = self.saved_edits()
        runs.note_erasure(self._record.data)
        self._clear_journal()
        self._clear_spool()
        for file in saved_edits:
            file.unlink()
        problems = []
        for repo in self._repos:
            problems += write_notes(self._record, repo, must_write=True)
            if repo.checkout() is None:
                self._clear_memories_without_a_repo(repo)
        for store in self._stores:
            self._clear_memories(store)
        return problems
