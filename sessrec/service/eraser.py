"""Erasing a selection from the journal, and from every file that was made of it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec import journal
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes, replace_if_unchanged
from sessrec.base.text import decode, encode
from sessrec.commits.context import RepoContext
from sessrec.config.registry import Repo
from sessrec.journal import ERASED
from sessrec.journal.erasure import Selection
from sessrec.layers.notes_layout import NOTE_PATTERNS, SAVED_EDIT, make_private
from sessrec.memory import briefing, digest, memory_file, project, runs
from sessrec.memory.project import Project
from sessrec.memory.store import PREVIOUS, Store, StoredMemory
from sessrec.notes.publish import publish
from sessrec.service.record import Record


class ShownIn(NamedTuple):
    """A feature whose notes show some of the selection."""

    repo: Repo
    name: str
    folder: str | None  # None if it has no raw.md.


def _spellings(text: str) -> list[str]:
    """As it is, and as a hook's payload or a memory's front matter has it."""
    escaped = json.dumps(text)[1:-1]
    escaped_but_for_letters = json.dumps(text, ensure_ascii=False)[1:-1]
    return [text, escaped, escaped_but_for_letters]


def _holds(file: Path, needles: list[str]) -> bool:
    with suppress(OSError):
        content = file.read_bytes()
        return any(encode(needle) in content for needle in needles)
    return False


def _replace_in(file: Path, text: str) -> None:
    if file.is_symlink():
        return
    old = read_bytes(file)
    if old and encode(text) in old:
        replace_if_unchanged(file, old, old.replace(encode(text), encode(ERASED)))


def _notes_files(repo: Repo) -> Iterator[Path]:
    for pattern in NOTE_PATTERNS:
        yield from repo.notes.rglob(pattern)


class Eraser:
    """Use with the drain lock held, after a thorough drain."""

    def __init__(self, record: Record, selection: Selection) -> None:
        self._record = record
        self._db = record.db
        self.selection = selection
        self._text = selection.text
        self._spellings = _spellings(selection.text) if selection.text else []
        self._shas = [row.sha for row in journal.commits.with_ids(self._db, selection.commits)]
        self.features = []
        for feature in journal.erasure.features_showing(self._db, selection):
            repo = record.registry.repos.get(feature.repo)
            copy = journal.notes.copy_of(self._db, feature.id)
            if repo:
                self.features.append(ShownIn(repo, feature.name, copy.folder if copy else None))

    def _repos(self) -> list[Repo]:
        """A string may be in any repo's files, and a turn only in those of its features."""
        every = list(self._record.registry.repos.values())
        if self._text:
            return every
        affected = {shown.repo.id for shown in self.features}
        return [repo for repo in every if repo.id in affected]

    def _stores(self) -> list[Store]:
        tops = [repo.top for repo in self._repos()]
        if self._text:
            tops += map(Path, journal.memory_runs.worktrees(self._db))
        projects: dict[Path, Project] = {}
        for top in filter(Path.is_dir, tops):
            found = project.at(top, self._record.registry)
            if found:
                projects.setdefault(found.folder, found)
        return [Store(self._db, found, self._record.redact) for found in projects.values()]

    def _spool_files(self) -> list[Path]:
        data = self._record.data
        return [*data.unreadable.glob("*"), *data.spool.glob("*.part"), *data.visits.glob("*/*")]

    def _is_drawn_from_it(self, content: bytes) -> bool:
        if self._text:
            return any(encode(spelling) in content for spelling in self._spellings)
        memory = memory_file.parse("", decode(content))
        from_commits = any(sha.startswith(tuple(memory.commits)) for sha in self._shas)
        return from_commits or not set(memory.turns).isdisjoint(self.selection.turns)

    def memories(self) -> list[Path]:
        files = []
        for store in self._stores():
            for stored in store.read():
                if self._is_drawn_from_it(encode(stored.text)):
                    files.append(store.project.folder / stored.memory.file)
        return files

    def saved_edits(self) -> list[Path]:
        """They are whole copies of a raw.md, so they go whole. Of a string, only it goes."""
        files = []
        for repo, _, folder in self.features:
            if folder and not self._text:
                files += sorted((repo.top / folder).glob(SAVED_EDIT.format("*")))
        return files

    def finds_the_text(self) -> bool:
        text = self._text or ""
        if self.selection.turns or self.selection.commits or self.features:
            return True
        if journal.memories.any_copy_holds(self._db, text):
            return True
        if journal.texts.any_holds(self._db, encode(text)):
            return True
        if journal.erasure.name_holding(self._db, text):
            return True
        files = [self._record.data.worker_log, *self._spool_files()]
        for repo in self._repos():
            files += _notes_files(repo)
        for store in self._stores():
            files += store.project.folder.rglob("*.md")
        return any(_holds(file, self._spellings) for file in files)

    def _clear_spool(self) -> None:
        needles = self._spellings or journal.sessions.names_of_turns(self._db, self.selection.turns)
        if self.selection.cutoff:
            # An unreadable payload can't be dated, so a cutoff takes all those of its repo.
            needles.append(f"repo={self.selection.cutoff.repo}")
        for file in self._spool_files():
            if _holds(file, needles):
                file.unlink(missing_ok=True)

    def _clear_journal(self) -> None:
        with journal.transaction(self._db):
            journal.erasure.erase(self._db, self.selection)
            if self._text:
                return
            # Its copies of memories go by themselves, since their files may be out of reach.
            for repo in self._repos():
                for file, content in journal.memories.copies(self._db, repo.id).items():
                    if file == digest.FILE or self._is_drawn_from_it(content):
                        journal.memories.delete_copy(self._db, repo.id, file)

    def _clear_memory(self, store: Store, stored: StoredMemory) -> None:
        if self._text and stored.owner != "git":
            text = stored.text
            for spelling in self._spellings:
                text = text.replace(spelling, ERASED)
            store.rewrite(stored, text)
        elif stored.owner == "sessrec" and stored.memory.file == digest.FILE:
            (store.project.folder / digest.FILE).unlink()  # It quotes the record.
        elif self._is_drawn_from_it(encode(stored.text)):
            store.withhold(stored.text)

    def _clear_memories(self, store: Store) -> None:
        for stored in store.read():
            self._clear_memory(store, stored)
        backups = store.project.folder / PREVIOUS
        if not backups.is_symlink() and not backups.parent.is_symlink():
            for backup in backups.glob("*.md"):
                if not self._text or _holds(backup, self._spellings):
                    backup.unlink()
        if store.project.known_id and (store.project.on or store.project.state_folder.exists()):
            briefing.refresh(self._db, store.project, self._record.redact)

    def _clear_notes(self, repo: Repo) -> list[str]:
        """Returns what went wrong."""
        context = RepoContext(self._db, repo, self._record.redact)
        if not context.is_on_disk:
            has_notes = any(shown.repo.id == repo.id and shown.folder for shown in self.features)
            return [f"the notes in {repo.root} could not be reached"] if has_notes else []
        problems = publish(context, everything=False, must_write=not self._text)
        if not self._text:
            return problems
        # That leaves the user's own text, and notes that the journal never knew.
        for file in _notes_files(repo):
            if not _holds(file, self._spellings):
                continue
            if make_private(repo.top, file, "ignore" in repo.layers):
                _replace_in(file, self._text)
            else:
                problems.append(f"{file} still holds it, because git tracks that file")
        return problems + publish(context, everything=False)

    def erase(self) -> None:
        data = self._record.data
        saved_edits = self.saved_edits()
        runs.note_erasure(data)
        data.unfinished_erasure.touch()
        self._clear_spool()
        self._clear_journal()
        for file in saved_edits:
            file.unlink()
        problems = []
        for repo in self._repos():
            problems += self._clear_notes(repo)
        for store in self._stores():
            self._clear_memories(store)
        if self._text:
            self._clear_journal()  # Reading the notes has just copied the user's text in again.
            _replace_in(data.worker_log, self._text)
        journal.erasure.purge(self._db)
        data.unfinished_erasure.unlink(missing_ok=True)
        # Through SQL, since opening the journal's file here would drop SQLite's locks on it.
        column = self._text and journal.erasure.name_holding(self._db, self._text)
        if column:
            problems.append(f"it is still in the journal as part of a name ({column})")
        if problems:
            raise SessrecError(
                "not all of it is gone: " + "; ".join(dict.fromkeys(problems)),
                "Put that right and run the same command again. `sessrec move` renames a feature.",
            )
