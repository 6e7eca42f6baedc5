"""`forget`: erasing from the journal, and from every file that was made of it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes, replace_if_unchanged
from sessrec.base.text import decode_exactly, encode
from sessrec.config.registry import Repo
from sessrec.drain import Record
from sessrec.layers.notes_layout import NOTE_PATTERNS, SAVED_EDIT, make_private
from sessrec.memory import context, digest, format, project, runs
from sessrec.memory.project import Project
from sessrec.memory.store import PREVIOUS, Store
from sessrec.notes.publish import publish
from sessrec.record import erasure
from sessrec.record.erasure import Selection
from sessrec.record.journal import ERASED, column, rows, run, transaction, value


def _spellings(text: str) -> list[bytes]:
    """As it is, and as a hook's payload has it."""
    return [encode(text), *(encode(json.dumps(text, ensure_ascii=a)[1:-1]) for a in (True, False))]


def _holds(file: Path, needles: list[bytes]) -> bool:
    with suppress(OSError):
        content = file.read_bytes()
        return any(needle in content for needle in needles)
    return False


@dataclass
class Forgetting:
    """Call everything with the drain lock held, after a thorough drain."""

    record: Record
    selection: Selection

    def __post_init__(self) -> None:
        db, repos = self.record.db, self.record.registry.repos
        query = (
            "SELECT f.repo, f.name, n.folder FROM features f LEFT JOIN notes n ON n.feature = f.id"
        )
        listed = json.dumps(erasure.features(db, self.selection))
        found = rows(db, f"{query} WHERE f.id IN (SELECT value FROM json_each(?))", listed)
        self.features = [
            (repos[r["repo"]], r["name"], r["folder"]) for r in found if r["repo"] in repos
        ]
        shas = "SELECT sha FROM commits WHERE id IN (SELECT value FROM json_each(?))"
        self._shas = column(db, shas, json.dumps(self.selection.commits))
        self._needles = _spellings(self.selection.text) if self.selection.text else []

    def _repos(self) -> list[Repo]:
        affected = {repo.id for repo, _, _ in self.features}
        return [
            r
            for r in self.record.registry.repos.values()
            if self.selection.text or r.id in affected
        ]

    def _stores(self) -> Iterator[Store]:
        unmanaged = (
            column(self.record.db, "SELECT DISTINCT worktree FROM memory_runs")
            if self.selection.text
            else []
        )
        found: dict[Path, Project] = {}
        for top in (*(repo.top for repo in self._repos()), *map(Path, unmanaged)):
            if top.is_dir() and (one := project.at(top, self.record.registry)):
                found.setdefault(one.folder, one)
        return (Store(self.record.db, one, self.record.redact) for one in found.values())

    def _is_drawn_from_it(self, text: str) -> bool:
        if self.selection.text:
            return any(needle in encode(text) for needle in self._needles)
        memory = format.parse("", text)
        from_commits = any(sha.startswith(tuple(memory.commits)) for sha in self._shas)
        return from_commits or not set(memory.turns).isdisjoint(self.selection.turns)

    def memories(self) -> list[Path]:
        return [
            s.project.folder / m.memory.file
            for s in self._stores()
            for m in s.read()
            if self._is_drawn_from_it(m.text)
        ]

    def saved_edits(self) -> list[Path]:
        """They are whole copies of a raw.md, so they go whole. Of a string, only it goes."""
        folders = (repo.top / folder for repo, _, folder in self.features if folder)
        return (
            []
            if self.selection.text
            else [f for d in folders for f in sorted(d.glob(SAVED_EDIT.format("*")))]
        )

    def _spooled(self) -> list[Path]:
        data = self.record.data
        return [*data.unreadable.glob("*"), *data.spool.glob("*.part")]

    def _notes_files(self, repo: Repo) -> Iterator[Path]:
        return (file for pattern in NOTE_PATTERNS for file in repo.notes.rglob(pattern))

    def finds_anything(self) -> bool:
        data, db, text = self.record.data, self.record.db, self.selection.text
        if self.selection.turns or self.selection.commits:
            return True
        if not text:
            return False
        files = [data.worker_log, *self._spooled()]
        files += [file for repo in self._repos() for file in self._notes_files(repo)]
        files += [f for store in self._stores() for f in store.project.folder.rglob("*.md")]
        in_memories = value(db, "SELECT 1 FROM memories WHERE instr(text, ?)", encode(text))
        in_journal = self.features or in_memories or erasure.still_held(db, text)
        return bool(in_journal) or any(_holds(file, self._needles) for file in files)

    def _replace_in(self, file: Path) -> None:
        old = None if file.is_symlink() else read_bytes(file)
        if old and self._needles[0] in old:
            replace_if_unchanged(file, old, old.replace(self._needles[0], ERASED.encode()))

    def _clear_spool(self) -> None:
        db, turns = self.record.db, json.dumps(self.selection.turns)
        sessions = "SELECT DISTINCT s.name FROM turns t JOIN sessions s ON s.id = t.session"
        names = column(db, f"{sessions} WHERE t.id IN (SELECT value FROM json_each(?))", turns)
        # An unreadable payload can't be dated, so a cutoff takes all those of its repo.
        repo = [f"repo={self.selection.cutoff[0]}"] if self.selection.cutoff else []
        needles = self._needles or [encode(name) for name in (*names, *repo)]
        for file in self._spooled():
            if _holds(file, needles):
                file.unlink(missing_ok=True)

    def _drop_copies(self) -> None:
        """The journal's copies of memories, whose files may be gone or out of reach."""
        db = self.record.db
        for repo in self._repos():
            for file, text in rows(
                db, "SELECT file, text FROM memories WHERE project = ?", repo.id
            ):
                if file == digest.FILE or self._is_drawn_from_it(decode_exactly(text)):
                    run(db, "DELETE FROM memories WHERE project = ? AND file = ?", repo.id, file)

    def _clear_memory(self, store: Store) -> None:
        for stored in store.read():
            if self.selection.text and stored.owner != "git":
                text = stored.text
                for needle in self._needles:  # Front matter escapes quotes and backslashes.
                    text = text.replace(decode_exactly(needle), ERASED)
                store.rewrite(stored, text)
            elif stored.owner == "sessrec" and stored.memory.file == digest.FILE:
                (store.project.folder / digest.FILE).unlink()  # It quotes the record.
            elif self._is_drawn_from_it(stored.text):
                store.withhold(stored)
        backups = store.project.folder / PREVIOUS
        for backup in (
            () if backups.is_symlink() or backups.parent.is_symlink() else backups.glob("*.md")
        ):
            if not self.selection.text or _holds(backup, self._needles):
                backup.unlink()
        if store.project.known_id and (store.project.on or store.project.state_folder.exists()):
            context.refresh(self.record.db, store.project, self.record.redact)

    def _clear_notes(self, repo: Repo) -> list[str]:
        site = self.record.site(repo)
        if not site.present:
            held = any(one is repo and folder for one, _, folder in self.features)
            return [f"the notes in {repo.root} could not be reached"] if held else []
        problems = publish(site, everything=False)
        # The user's own text, and notes that the journal never knew.
        for file in self._notes_files(repo) if self._needles else ():
            if not _holds(file, self._needles):
                continue
            if make_private(repo.top, file, "ignore" in repo.layers):
                self._replace_in(file)
            else:
                problems.append(f"{file} still holds it, because git tracks that file")
        return problems + (publish(site, everything=False) if self._needles else [])

    def carry_out(self) -> None:
        data, db, doomed = self.record.data, self.record.db, self.saved_edits()
        runs.note_erasure(data)
        data.unfinished_erasure.touch()
        self._clear_spool()
        with transaction(db):
            erasure.erase(db, self.selection)
            if not self.selection.text:
                self._drop_copies()
        for file in doomed:
            file.unlink()
        problems = [problem for repo in self._repos() for problem in self._clear_notes(repo)]
        for store in self._stores():
            self._clear_memory(store)
        if self.selection.text:
            # Reading the notes has just copied the user's text into the journal again.
            with transaction(db):
                erasure.erase(db, self.selection)
            self._replace_in(data.worker_log)
        erasure.purge(db)
        data.unfinished_erasure.unlink(missing_ok=True)
        # Through SQL, since opening the journal's file here would drop SQLite's locks on it.
        if self.selection.text and (place := erasure.still_held(db, self.selection.text)):
            problems.append(f"it is still in the journal as part of a name ({place})")
        if problems:
            raise SessrecError(
                "not all of it is gone: " + "; ".join(dict.fromkeys(problems)),
                "Put that right and run the same command again. `sessrec move` renames a feature.",
            )
