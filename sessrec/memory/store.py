"""Reading and writing a project's memories. Writing needs the drain lock."""

import hashlib
import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sessrec.base.errors import SessrecError
from sessrec.base.files import ChangedMeanwhile, read_exactly, replace_if_unchanged
from sessrec.base.text import decode, decode_exactly, encode, storable
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around
from sessrec.memory import placing
from sessrec.memory.project import PREVIOUS, Project
from sessrec.record import journal
from sessrec.record.files import memory_file
from sessrec.record.files.memory_file import MemoryFile
from sessrec.record.files.notes_layout import MEMORY_HEADER, make_private
from sessrec.record.files.placement import MEMORY_PATH
from sessrec.record.journal import Journal
from sessrec.record.journal.texts import Incoming, TextName, Version, digest_of

_REAL_FOLDER = "Put a real folder in the symlink's place."
_LARGEST_FILE = 1 << 20

Owner = Literal["sessrec", "user", "git"]


@dataclass(frozen=True)
class StoredMemory:
    memory: MemoryFile  # Redacted.
    owner: Owner
    text: str  # As on disk.


def _digest(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()


def is_ours(db: Journal, content: bytes) -> bool:
    return journal.memories.is_ours(db, _digest(decode_exactly(content)))


def _is_readable(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_FILE


def _content(memory: MemoryFile) -> MemoryFile:
    """Return the memory without its date and its sources."""
    return replace(memory, updated="", commits=[], turns=[])


@dataclass
class Store:
    db: Journal
    project: Project
    redact: Callable[[str], str]

    def _is_usable(self) -> bool:
        if self.project.is_private:
            return True
        top = self.project.home.top
        if self.project.place.is_symlink():
            return False
        return make_private(top, top / MEMORY_PATH / "x.md", hide=False)

    def _tracked(self) -> set[str]:
        """List the memories that git tracks, in lower case. A submodule may hold the folder."""
        folder = self.project.place
        holder = checkout_around(folder.parent if folder.is_symlink() else folder)
        if holder is None:
            return set()
        paths = tracking.tracked(
            holder.top, [str(folder.relative_to(holder.top))], ignore_case=True
        )
        return {os.path.basename(path).lower() for path in paths}

    def _read_file(self, file: Path, tracked: set[str]) -> StoredMemory:
        content = file.read_bytes()
        text = decode_exactly(content)
        owner: Owner = "user"
        if file.name.lower() in tracked:
            owner = "git"
        elif journal.memories.is_ours(self.db, _digest(text)):
            owner = "sessrec"
        memory = memory_file.parse(storable(file.name), self.redact(storable(decode(content))))
        return StoredMemory(memory, owner, text)

    def read(self) -> list[StoredMemory]:
        if not self._is_usable():
            return []
        folders = (self.project.folder, self.project.place)
        names = {file.name for folder in folders for file in folder.glob("*.md")}
        files = list(filter(_is_readable, map(self.project.file, sorted(names))))
        if not files:
            return []
        tracked = self._tracked()
        found = []
        for file in files:
            with suppress(FileNotFoundError):
                found.append(self._read_file(file, tracked))
        return found

    def is_withheld(self, stored: StoredMemory) -> bool:
        return journal.memories.is_withheld(self.db, _digest(stored.text))

    def in_use(self) -> list[StoredMemory]:
        return [stored for stored in self.read() if not self.is_withheld(stored)]

    def _prepare(self) -> None:
        """Make the folder, with a .gitignore that hides it from any repo that it is in."""
        project = self.project
        if not self._is_usable():
            path = project.home.top / MEMORY_PATH
            problem = f"{path} is reached through a symlink, so nothing is written there"
            raise SessrecError(problem, _REAL_FOLDER)
        placing.gather(self.db, project)
        folder = project.store if project.is_private else project.place
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(folder / ".gitignore", "x") as file:
            file.write(f"{MEMORY_HEADER}\n*\n")
        if not project.is_private and not make_private(
            project.home.top, folder / "new-memory.md", hide=True
        ):
            raise SessrecError(
                f"git would not ignore the files in {folder}",
                "Add the line * to the .gitignore there.",
            )

    def keep_copies(self) -> list[StoredMemory]:
        """Copy the memories into the journal, or back out of it if the whole folder is gone.

        One file that is missing was deleted on purpose, and stays deleted.
        """
        placing.gather(self.db, self.project)
        copies = journal.memories.copies(self.db, self.project.id)
        is_there = any(os.path.lexists(self.project.file(name)) for name in (".gitignore", *copies))
        if copies and not is_there:
            self._prepare()
            for name, content in copies.items():
                replace_if_unchanged(self.project.folder / name, None, content, 0o600)
        placing.link(self.project)
        in_use = self.in_use()
        wanted = {}
        for stored in in_use:
            if stored.owner != "git":
                wanted[stored.memory.file] = encode(self.redact(stored.text))
        if wanted != copies:
            with journal.transaction(self.db):
                journal.memories.set_copies(self.db, self.project.id, wanted)
                self._note_versions(wanted)
        return in_use

    def _note_versions(self, texts: dict[str, bytes]) -> None:
        for file, text in texts.items():
            name = TextName(self.project.id, "memory", file)
            version = Version(memory_file.version_of(text), time.time_ns(), b"")
            if version.digest not in journal.texts.times(self.db, name):
                journal.texts.add_version(self.db, name, version)

    def _put_arrival(self, file: str, old: str | None, text: bytes, by_sessrec: bool) -> None:
        if by_sessrec:
            journal.memories.mark_ours(self.db, _digest(decode_exactly(text)))
        replace_if_unchanged(self.project.file(file), old, text, 0o600)

    def _take_arrival(self, name: TextName, arrival: Incoming) -> None:
        """Merge one memory from a backup into the folder.

        If both copies have changed, the later one gets the name. One that the user wrote is kept
        beside it.
        """
        here = {stored.memory.file: stored for stored in self.read()}.get(name.name)
        if here is None:
            is_free = not os.path.lexists(self.project.file(name.name))
            if is_free and name.name.lower() not in self._tracked():
                self._put_arrival(name.name, None, arrival.before, arrival.by_sessrec)
            return
        version = memory_file.version_of(encode(self.redact(here.text)))
        if here.owner == "git" or version == memory_file.version_of(arrival.before):
            return
        written_at = journal.texts.times(self.db, name).get(version, 0)
        wins = arrival.follows(version) or (arrival.at, arrival.digest) > (written_at, version)
        loser, text = (version, encode(here.text)) if wins else (arrival.digest, arrival.before)
        is_users = here.owner == "user" if wins else not arrival.by_sessrec
        beside = f"{name.name.removesuffix('.md')}-{digest_of(encode(loser))[:6]}.md"
        if is_users and not arrival.follows(version):
            with suppress(ChangedMeanwhile):  # It is there already.
                self._put_arrival(beside, None, text, by_sessrec=False)
        if wins:
            self._back_up(here)
            self._put_arrival(name.name, here.text, arrival.before, arrival.by_sessrec)

    def take_arrivals(self) -> None:
        """Merge in the memories that a backup has brought."""
        self.keep_copies()
        for name in journal.texts.names_with_arrivals(self.db, self.project.id):
            if name.kind == "memory":
                self._prepare()
                for arrival in journal.texts.arrivals(self.db, name):
                    self._take_arrival(name, arrival)
                journal.texts.settle(self.db, name, under=name)
        self.keep_copies()

    def withhold(self, text: str) -> None:
        """Keep a memory from the journal, from models and from sessions until its file changes."""
        journal.memories.mark_withheld(self.db, _digest(text))

    def rewrite(self, stored: StoredMemory, text: str) -> None:
        """Change a file's text without changing whose it is."""
        if text == stored.text:
            return
        if stored.owner == "sessrec":
            journal.memories.mark_ours(self.db, _digest(text))
        if self.is_withheld(stored):
            self.withhold(text)
        replace_if_unchanged(self.project.file(stored.memory.file), stored.text, text)

    def _back_up(self, stored: StoredMemory) -> None:
        backup = self.project.folder / PREVIOUS / stored.memory.file
        if backup.is_symlink() or backup.parent.is_symlink():
            raise SessrecError(f"{backup} is reached through a symlink", _REAL_FOLDER)
        replace_if_unchanged(backup, read_exactly(backup), stored.text, 0o600)

    def _write_file(self, memory: MemoryFile, old: StoredMemory | None) -> None:
        memory = replace(memory, updated=time.strftime("%Y-%m-%d"))
        if old:
            commits = list(dict.fromkeys(memory.commits + old.memory.commits))
            turns = memory.turns + old.memory.turns
            memory = replace(memory, file=old.memory.file, commits=commits, turns=turns)
        text = memory_file.render(replace(memory, turns=sorted(set(memory.turns))))
        # Noted first: after a crash, a file that we wrote must not pass for the user's.
        journal.memories.mark_ours(self.db, _digest(text))
        if old and not self.is_withheld(old):
            self._back_up(old)
        old_text = old.text if old else None
        replace_if_unchanged(self.project.file(memory.file), old_text, text, 0o600)

    def retire(self, names: set[str]) -> list[str]:
        """Move those of the named memories that are sessrec's own to the previous versions."""
        retired = []
        for stored in self.read():
            if stored.owner == "sessrec" and stored.memory.file.lower() in names:
                if not self.is_withheld(stored):
                    self._back_up(stored)
                replace_if_unchanged(self.project.file(stored.memory.file), stored.text, None)
                retired.append(stored.memory.file)
        return retired

    def remove(self, stored: StoredMemory) -> None:
        """Delete a memory, with its previous version and the journal's copy."""
        file = stored.memory.file
        self.keep_copies()  # So that its version is known, and no backup brings it back.
        journal.memories.delete_copy(self.db, self.project.id, file)
        replace_if_unchanged(self.project.file(file), stored.text, None)
        if not (self.project.folder / PREVIOUS).is_symlink():
            (self.project.folder / PREVIOUS / file).unlink(missing_ok=True)

    def write(
        self, memories: list[MemoryFile], off_limits: set[str], stale: Collection[str] = ()
    ) -> tuple[list[str], list[str]]:
        """Write the memories. Return the names written, and those left since they aren't ours."""
        if not memories:
            return [], []
        self._prepare()
        replaceable = {}
        for stored in self.read():
            if stored.owner == "sessrec" and stored.memory.file.lower() not in off_limits:
                replaceable[stored.memory.file.lower()] = stored
        present = [*self.project.folder.glob("*"), *self.project.place.glob("*")]
        taken = {file.name.lower() for file in present} | self._tracked()
        written = []
        left = []
        for memory in memories:
            old = replaceable.get(memory.file.lower())
            if old is None and memory.file.lower() in taken:
                left.append(memory.file)
            elif old is None or _content(old.memory) != _content(memory) or memory.file in stale:
                try:
                    self._write_file(memory, old)
                    written.append(memory.file)
                except ChangedMeanwhile:
                    left.append(memory.file)
        return written, left
