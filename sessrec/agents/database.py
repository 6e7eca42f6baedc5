"""Reading another program's SQLite file: only the tables that are named, and writing nothing."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sessrec.agents.facts import Json, Unreadable
from sessrec.agents.json_input import json_object

MAGIC = b"SQLite format 3\0"


class ForeignDatabase:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, query: str, *parameters: object) -> Iterator[tuple[Any, ...]]:
        """Run a query. Select a column of JSON as a BLOB, for `record_in`."""
        return self._connection.execute(query, parameters)

    def tables(self) -> list[str]:
        return [
            name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]


def record_in(cell: bytes | None) -> Json:
    """Parse a cell of JSON.

    A bad one gives an empty record, which a reader counts as unreadable.
    """
    try:
        return json_object(cell or b"")
    except Unreadable:
        return {}


def _uri(path: Path) -> str:
    # Even a reader makes the two files of a write-ahead log, unless it is told not to.
    has_log = os.path.exists(f"{path}-wal")
    return f"{path.as_uri()}?{'mode=ro&readonly_shm=1' if has_log else 'immutable=1'}"


@contextmanager
def opened(path: Path, tables: Collection[str] = ()) -> Iterator[ForeignDatabase]:
    """Open a database so that SQLite refuses all other tables, such as those with credentials."""

    def authorize(action: int, table: str | None, *details: object) -> int:
        if action == sqlite3.SQLITE_READ:
            is_allowed = table in tables or table == "sqlite_master"
        else:
            is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    try:
        with closing(sqlite3.connect(_uri(path), uri=True)) as connection:
            connection.set_authorizer(authorize)
            yield ForeignDatabase(connection)
    except sqlite3.Error as error:
        raise Unreadable(f"SQLite can't read it: {error}") from None
