"""A project's memory folder. Call with the drain lock held."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from sessrec.base.errors import SessrecError
from sessrec.base.files import ChangedMeanwhile, read_exactly, replace_if_unchanged
from sessrec.base.paths import real
from sessrec.base.text import decode_exactly, encode, storable
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around
from sessrec.layers.notes_layout import make_private
from sessrec.memory import format
from sessrec.memory.format import Memory
from sessrec.memory.project import Project
from sessrec.record.journal import Journal, rows, run, transaction, value

PREVIOUS = ".previous"
_REAL_FOLDER = "Put a real folder in the symlink's place."
_LARGEST_FILE = 1 << 20


@dataclass(frozen=True)
class Stored:
    memory: Memory  # Redacted.
    owner: Literal["sessrec", "user", "git"]
    text: str  # As on disk.


def _digest(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()


@dataclass
class Store:
    db: Journal
    project: Project
    redact: Callable[[str], str]

    def _is_usable(self) -> bool:
        folder = self.project.folder
        return not folder.is_symlink() and make_private(
            self.project.home.top, folder / "x.md", hide=False
        )

    def _tracked(self) -> set[str]:
        """By whichever repo holds the folder, which may be a submodule."""
        folder = real(self.project.folder)
        holder = checkout_around(folder)
        inside = str(folder.relative_to(holder.top)) if holder else ""
        paths = tracking.tracked(holder.top, [inside], ignore_case=True) if holder else []
        return {os.path.basename(path).lower() for path in paths}

    def read(self) -> list[Stored]:
        files = sorted(self.project.folder.glob("*.md")) if self._is_usable() else []
        files = [
            f
            for f in files
            if f.is_file() and not f.is_symlink() and f.stat().st_size <= _LARGEST_FILE
        ]
        tracked = self._tracked() if files else set()
        found = []
        for file in files:
            text = read_exactly(file) or ""
            ours = value(self.db, "SELECT 1 FROM memory_digests WHERE digest = ?", _digest(text))
            memory = format.parse(storable(file.name), self.redact(storable(text)))
            found.append(
                Stored(
                    memory,
                    "git" if file.name.lower() in tracked else "sessrec" if ours else "user",
                    text,
                )
            )
        return found

    def is_withheld(self, stored: Stored) -> bool:
        query = "SELECT 1 FROM memory_withheld WHERE digest = ?"
        return bool(value(self.db, query, _digest(stored.text)))

    def in_use(self) -> list[Stored]:
        return [one for one in self.read() if not self.is_withheld(one)]

    def _prepare(self) -> None:
        """The folder ignores itself, so that this works in a repo that sessrec doesn't manage."""
        folder, top = self.project.folder, self.project.home.top
        if not self._is_usable():
            raise SessrecError(
                f"{folder} is reached through a symlink, so nothing is written there", _REAL_FOLDER
            )
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(folder / ".gitignore", "x") as file:
            file.write("# Keeps these memories out of git.\n*\n")
        if not make_private(top, folder / "new-memory.md", hide=True):
            raise SessrecError(
                f"git would not ignore the files in {folder}",
                "Add the line * to the .gitignore there.",
            )

    def keep(self) -> list[Stored]:
        """Copy the memories into the journal, or back out of it if the whole folder is gone.

        One file that is missing was deleted on purpose, and stays deleted.
        """
        folder, project = self.project.folder, self.project.id
        copies = dict(
            map(tuple, rows(self.db, "SELECT file, text FROM memories WHERE project = ?", project))
        )
        if (
            copies
            and not os.path.lexists(folder / ".gitignore")
            and not any((folder / f).exists() for f in copies)
        ):
            self._prepare()
            for file, text in copies.items():
                replace_if_unchanged(folder / file, None, decode_exactly(text), 0o600)
        found = self.in_use()
        own = {
            one.memory.file: encode(self.redact(one.text)) for one in found if one.owner != "git"
        }
        if own != copies:
            with transaction(self.db):
                run(self.db, "DELETE FROM memories WHERE project = ?", project)
                self.db.executemany(
                    "INSERT INTO memories VALUES (?, ?, ?)",
                    [(project, *pair) for pair in own.items()],
                )
        return found

    def withhold(self, stored: Stored) -> None:
        """Until the file changes, it is neither copied, sent to a model nor given to a session."""
        run(self.db, "INSERT OR IGNORE INTO memory_withheld VALUES (?)", _digest(stored.text))

    def rewrite(self, stored: Stored, text: str) -> None:
        """Change a file's text without changing whose it is."""
        if text != stored.text:
            if stored.owner == "sessrec":
                run(self.db, "INSERT OR IGNORE INTO memory_digests VALUES (?)", _digest(text))
            if self.is_withheld(stored):
                self.withhold(replace(stored, text=text))
            replace_if_unchanged(self.project.folder / stored.memory.file, stored.text, text)

    def _write_one(self, memory: Memory, old: Stored | None) -> None:
        folder = self.project.folder
        earlier = old.memory if old else replace(memory, commits=[], turns=[])
        text = format.render(
            replace(
                memory,
                updated=time.strftime("%Y-%m-%d"),
                commits=list(dict.fromkeys([*memory.commits, *earlier.commits])),
                turns=sorted({*memory.turns, *earlier.turns}),
            )
        )
        # Noted first: after a crash, a file that we wrote must not pass for the user's.
        run(self.db, "INSERT OR IGNORE INTO memory_digests VALUES (?)", _digest(text))
        if old and not self.is_withheld(old):
            backup = folder / PREVIOUS / earlier.file
            if backup.is_symlink() or backup.parent.is_symlink():
                raise SessrecError(f"{backup} is reached through a symlink", _REAL_FOLDER)
            replace_if_unchanged(backup, read_exactly(backup), old.text, 0o600)
        replace_if_unchanged(folder / earlier.file, old.text if old else None, text, 0o600)

    def write(self, memories: list[Memory], off_limits: set[str]) -> tuple[list[str], list[str]]:
        """The names of the files written, and of those left alone because they aren't ours."""
        if not memories:
            return [], []
        self._prepare()
        present = {one.memory.file.lower(): one for one in self.read()}
        taken = {name.lower() for name in os.listdir(self.project.folder)} | self._tracked()
        written, left = [], []
        for memory in memories:
            old = present.get(key := memory.file.lower())
            if (old.owner != "sessrec" or key in off_limits) if old else key in taken:
                left.append(memory.file)
            elif old is None or replace(old.memory, updated="", commits=[], turns=[]) != replace(
                memory, commits=[], turns=[]
            ):
                try:
                    self._write_one(memory, old)
                    written.append(memory.file)
                except ChangedMeanwhile:
                    left.append(memory.file)
        return written, left
