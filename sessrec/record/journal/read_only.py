"""Copying the journal into memory, from a folder where nothing can be written.

The copy can be migrated, indexed and priced like the journal itself.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sessrec.base.files import signature
from sessrec.record.journal.sql import Journal

_ATTEMPTS = 20
_PAUSE_SECONDS = 0.05


def _state(path: Path) -> list[str]:
    return [signature(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")]


def _copy(path: Path, options: str, target: Journal, alone: bool = False) -> None:
    with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)) as source:
        if alone:
            source.execute("PRAGMA locking_mode = EXCLUSIVE")  # The log's index is then in memory.
        source.execute("BEGIN")
        source.execute("PRAGMA user_version")  # This waits for a lock, but not for ever.
        source.backup(target)


def _try_copy(path: Path, target: Journal) -> bool:
    """Copy the journal with its write-ahead log, and return whether the copy is of one moment."""
    before = _state(path)
    _, has_log, has_lock_file = before
    if has_log and has_lock_file:
        _copy(path, "mode=ro", target)
        return True
    # No writer has it open, and a reader can't make the file for SQLite's locks.
    if has_log:
        _copy(path, "mode=ro&vfs=unix-none", target, alone=True)
    else:
        _copy(path, "immutable=1", target)
    return _state(path) == before


def copy_into(target: Journal, path: Path) -> None:
    """Copy all that is committed, and try again if a writer came or went meanwhile."""
    failure: sqlite3.Error = sqlite3.OperationalError("it keeps changing")
    failure.sqlite_errorcode = sqlite3.SQLITE_BUSY
    for _ in range(_ATTEMPTS):
        try:
            if _try_copy(path, target):
                return
        except sqlite3.DatabaseError as error:
            failure = error
        time.sleep(_PAUSE_SECONDS)
    raise failure
