"""Opening the journal, bringing it to the present format, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.record.journal import failures, read_only, safekeeping, sql, turns
from sessrec.record.journal.failures import ANOTHER_PYTHON, EVENTS_WAIT, JournalError
from sessrec.record.journal.sql import Journal

# `user_version` counts those that have been applied. Never edit a released one.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
OLDEST_SQLITE = (3, 32)  # For iif(). RHEL 9 and Debian 11 have 3.34, which lacks RETURNING.
_BUSY_SECONDS = 10
_CACHE_KIB = 16 * 1024


def _checked_format(db: Journal, path: Path) -> int:
    """Return the journal's format, if it is one that this release can read or migrate."""
    version: int = sql.value(db, "PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise JournalError(
            f"the journal, {path}, is from a newer sessrec (format {version}; "
            f"this one reads up to {len(MIGRATIONS)})",
            f"Upgrade sessrec. The journal has not been touched. {EVENTS_WAIT}",
        )
    if version == 0 and sql.exists(db, "SELECT 1 FROM sqlite_master"):
        raise JournalError(f"{path} is not a sessrec journal", "Move that file out of the way.")
    return version


def _apply_migrations(db: Journal, version: int) -> None:
    for number, file in enumerate(MIGRATIONS[version:], version + 1):
        script = file.read_text(encoding="utf-8")
        db.executescript(f"BEGIN IMMEDIATE; {script}\n; PRAGMA user_version = {number}; COMMIT")


def _migrate(db: Journal, data: DataFolder) -> None:
    version = _checked_format(db, data.journal)
    if version == len(MIGRATIONS):
        return
    if version:
        safekeeping.copy_before_migrating(db, data, version)
    else:
        safekeeping.note_loss(data)
    db.execute("PRAGMA journal_mode = WAL")
    _apply_migrations(db, version)
    if not turns.last_number(db) and safekeeping.last_turn(data):
        turns.number_from(db, safekeeping.last_turn(data))


def _configure(db: Journal) -> None:
    # A spool file is deleted once its transaction commits, so commits must be durable.
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync leaves the data in the drive.
    db.execute("PRAGMA foreign_keys = ON")
    # Text that is corrected or withdrawn must not linger. Only some builds default to it.
    db.execute("PRAGMA secure_delete = ON")
    # With the default 2 MiB, an import writes the same index pages out again and again.
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")


@contextmanager
def _on_disk(data: DataFolder) -> Iterator[Journal]:
    path = data.journal
    if not path.exists():
        data.create()
        # Only for a new file: closing a descriptor drops this process's SQLite locks on it.
        os.close(os.open(path, os.O_CREAT, 0o600))
    with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
        if sql.value(db, "PRAGMA user_version") != len(MIGRATIONS):
            with locked(path.with_suffix(".lock")):
                _migrate(db, data)
        yield db


@contextmanager
def _in_memory(data: DataFolder) -> Iterator[Journal]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        if data.journal.exists():
            read_only.copy_into(db, data.journal)
        _apply_migrations(db, _checked_format(db, data.journal))
        yield db


@contextmanager
def opened(data: DataFolder) -> Iterator[Journal]:
    """Open the journal at the present format, or a copy of it if its folder is read-only.

    SQLite's own failures come out as JournalError.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise JournalError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the journal needs 3.32 or later",
            ANOTHER_PYTHON,
        )
    is_read_only = data.is_read_only()
    try:
        with _in_memory(data) if is_read_only else _on_disk(data) as db:
            _configure(db)
            yield db
    except sqlite3.Error as error:
        if failures.is_database_failure(error):
            is_to_set_aside = failures.is_damage(error) and not is_read_only
            gone = safekeeping.set_aside(data, error) if is_to_set_aside else None
            raise gone or failures.explain(data.journal, error) from error
        raise


def check(db: Journal) -> None:
    """Read every page, and raise SQLite's own error for a damaged journal.

    An ordinary query meets only the pages that it needs, so damage can go unseen for long.
    """
    verdict = sql.value(db, "PRAGMA quick_check(1)")
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


@contextmanager
def transaction(db: Journal) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def repeatable(db: Journal) -> Iterator[None]:
    """Commit without waiting for the disk, for work that can be done again after a power cut.

    The next ordinary commit makes them durable.
    """
    db.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        db.execute("PRAGMA synchronous = FULL")


@contextmanager
def trial(db: Journal) -> Iterator[None]:
    """Run a transaction that is always taken back."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
    finally:
        db.rollback()


@contextmanager
def snapshot(db: Journal) -> Iterator[None]:
    """Hold one view of the journal for many reads, whatever a worker commits meanwhile."""
    db.execute("BEGIN")
    with db:
        yield
