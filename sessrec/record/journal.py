"""Opening the journal: one SQLite database that everything else is rendered from."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sessrec.base.errors import SessrecError
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, shell_word
from sessrec.record.schema import MIGRATIONS

Journal = sqlite3.Connection
Row = sqlite3.Row

HOOK, TRANSCRIPT, SEALED = 1, 2, 4  # Bits of `events.seen`.
ERASED = "[FORGOTTEN]"
OLDEST_SQLITE = (3, 32)  # For iif(). RHEL 9 and Debian 11 have 3.34, which lacks RETURNING.
_BUSY_SECONDS = 10
_CACHE_KIB = 16 * 1024
_KEPT = "Events wait in the spool meanwhile."


class JournalError(SessrecError):
    pass


def _explain(path: Path, error: sqlite3.Error) -> JournalError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        word = shell_word(path)
        return JournalError(
            f"the journal, {path}, is damaged and has been left as it is: {error}",
            f"Restore it from a backup, or salvage it with sqlite3's .recover. {_KEPT} "
            f"To start an empty one: mv {word} {word}.damaged",
        )
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        fix = f"Close the program that holds it, then run: sessrec flush. {_KEPT}"
        return JournalError(f"the journal, {path}, is locked", fix)
    fix = f"Check the disk's free space and the file's rights, then run: sessrec flush. {_KEPT}"
    return JournalError(f"the journal, {path}, cannot be used: {error}", fix)


def _migrate(db: Journal, path: Path) -> None:
    version = value(db, "PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise JournalError(
            f"the journal, {path}, is from a newer sessrec (format {version}; "
            f"this one reads up to {len(MIGRATIONS)})",
            f"Upgrade sessrec. The journal has not been touched. {_KEPT}",
        )
    if version == len(MIGRATIONS):
        return
    if version == 0 and value(db, "SELECT count(*) FROM sqlite_master"):
        raise JournalError(f"{path} is not a sessrec journal", "Move that file out of the way.")
    db.execute("PRAGMA journal_mode = WAL")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")


@contextmanager
def opened(data: DataFolder) -> Iterator[Journal]:
    """The journal, at the present format. SQLite's own failures come out as JournalError."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise JournalError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the journal needs 3.32 or later",
            f"Install sessrec with another Python, such as uv's, then run: sessrec sync. {_KEPT}",
        )
    path = data.journal
    if not path.exists():
        data.create()
        # Only for a new file: closing a descriptor drops this process's SQLite locks on it.
        os.close(os.open(path, os.O_CREAT, 0o600))
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            db.row_factory = Row
            if value(db, "PRAGMA user_version") != len(MIGRATIONS):
                with locked(path.with_suffix(".lock")):
                    _migrate(db, path)
            # A spool file is deleted once its transaction commits, so commits must be durable.
            db.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
            # Text that is corrected or withdrawn must not linger. Only some builds default to it.
            db.execute("PRAGMA secure_delete = ON")
            # With the default 2 MiB, an import writes the same index pages out again and again.
            db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            yield db
    except sqlite3.Error as error:
        if is_unavailable(error):
            raise _explain(path, error) from error
        raise


def is_unavailable(error: BaseException) -> bool:
    """True if the fault is the database's, and not that of what was being written."""
    return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)


@contextmanager
def transaction(db: Journal) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def value(db: Journal, query: str, *parameters: Any) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


def column(db: Journal, query: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in db.execute(query, parameters)]


def first(db: Journal, query: str, *parameters: Any) -> Row | None:
    row: Row | None = db.execute(query, parameters).fetchone()
    return row


def rows(db: Journal, query: str, *parameters: Any) -> list[Row]:
    return db.execute(query, parameters).fetchall()


def run(db: Journal, query: str, *parameters: Any) -> sqlite3.Cursor:
    return db.execute(query, parameters)


def mark_pending(db: Journal, repo: str) -> None:
    upsert = "ON CONFLICT (id) DO UPDATE SET pending = 1"
    run(db, f"INSERT INTO repos (id, pending) VALUES (?, 1) {upsert}", repo)


def mark_unfiled(db: Journal, repo: str, turn: int) -> None:
    run(db, "INSERT OR IGNORE INTO unfiled VALUES (?, ?)", repo, turn)
