"""Looking after the journal's file: a copy before a migration, and what follows if it is lost."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from sessrec.base.files import read_text, temp_for, write_text
from sessrec.base.paths import DataFolder, abbreviate, shell_word
from sessrec.record.journal.failures import EVENTS_WAIT, JournalError
from sessrec.record.journal.sql import Journal


def copy(db: Journal, file: Path) -> None:
    temp = temp_for(file)
    temp.unlink(missing_ok=True)
    os.close(os.open(temp, os.O_CREAT, 0o600))
    with closing(sqlite3.connect(temp)) as target:
        db.backup(target)
        target.execute("PRAGMA journal_mode = DELETE")  # So that it is one file.
    os.replace(temp, file)


def copy_before_migrating(db: Journal, data: DataFolder, version: int) -> None:
    data.backups.mkdir(mode=0o700, exist_ok=True)
    copy(db, data.backups / f"journal-format-{version}.db")


def last_turn(data: DataFolder) -> int:
    text = (read_text(data.last_turn) or "").strip()
    return int(text) if text.isdecimal() else 0


def note_last_turn(data: DataFolder, number: int) -> None:
    if number > last_turn(data):
        data.last_turn.write_text(f"{number}\n")


def backup_to_restore(data: DataFolder) -> Path | None:
    """Find the latest backup of a journal that has been lost since."""
    name = read_text(data.journal_lost)
    file = data.backups / (name or "").strip()
    return file if name and file.is_file() else None


def note_loss(data: DataFolder) -> Path | None:
    """Note that the journal is lost, and return the backup to restore if there is one."""
    backups = data.local_backups()
    if backups and not backup_to_restore(data):
        write_text(data.journal_lost, f"{backups[0].name}\n")
    return backup_to_restore(data)


def damaged_journals(data: DataFolder) -> list[Path]:
    return sorted(data.root.glob(f"{data.journal.name}.damaged*"))


def set_aside(data: DataFolder, cause: sqlite3.Error) -> JournalError | None:
    """Move a damaged journal out of the way if it has a backup, and return the error to show."""
    backup = note_loss(data)
    if backup is None:
        return None
    aside = f"{data.journal}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{data.journal}{suffix}", f"{aside}{suffix}")
    return JournalError(
        f"the journal is damaged ({cause}), and has been set aside as {abbreviate(Path(aside))}",
        f"sessrec restore {shell_word(backup)} && sessrec import  # {EVENTS_WAIT}",
    )
