"""Telling the user what an error from SQLite means, and whose fault it is."""

import sqlite3
from pathlib import Path

from sessrec.base.errors import SessrecError, whereabouts
from sessrec.base.paths import shell_word

EVENTS_WAIT = "Events wait in the spool meanwhile."
ANOTHER_PYTHON = (
    f"Install sessrec with another Python, such as uv's, then run: sessrec sync. {EVENTS_WAIT}"
)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_DISK_TROUBLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_PROTOCOL,
)
# SQLite can be built without these, and has no error code for that: only its message tells.
_OPTIONAL_PARTS = {"no such module: fts5": "FTS5", "no such table: json_each": "JSON1"}


class JournalError(SessrecError):
    pass


def is_database_failure(error: BaseException) -> bool:
    """Tell whether the journal failed and not the data, which is then kept for another try."""
    return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)


def _code(error: sqlite3.Error) -> int:
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF  # Without the extended part.


def is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in _DAMAGED


def explain(path: Path, error: sqlite3.Error) -> JournalError:
    code = _code(error)
    if is_damage(error):
        word = shell_word(path)
        return JournalError(
            f"the journal, {path}, is damaged and has been left as it is: {error}",
            f"Salvage it with sqlite3's .recover. {EVENTS_WAIT} To start an empty one, which"
            f" `sessrec restore` can fill: mv {word} {word}.damaged",
        )
    if code in _LOCKED:
        return JournalError(
            f"the journal, {path}, is locked",
            f"Close the program that holds it, then run: sessrec flush. {EVENTS_WAIT}",
        )
    if code in _DISK_TROUBLE:
        return JournalError(
            f"the journal, {path}, cannot be used: {error}",
            "Check the disk's free space and the file's rights, then run: sessrec flush."
            f" {EVENTS_WAIT}",
        )
    if str(error) in _OPTIONAL_PARTS:
        part = _OPTIONAL_PARTS[str(error)]
        message = f"this Python's SQLite was built without {part}, which the journal needs"
        return JournalError(message, ANOTHER_PYTHON)
    return JournalError(
        f"a bug in sessrec: SQLite refused a statement ({error}): {whereabouts(error)}",
        "Please report it with that line, unless another program has changed the journal's"
        f" tables. {EVENTS_WAIT}",
    )
