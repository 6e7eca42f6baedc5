"""Running a statement, for the modules of this package alone.

In a query, `+repo` keeps SQLite from choosing the index on `repo` over a narrower one.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Journal = sqlite3.Connection
Row = TypeVar("Row")

ERASED = "[FORGOTTEN]"  # Stands where `forget --text` took a string out.
# For `id IN {LISTED}`, with `listed(ids)` as the parameter. SQLite limits the number of those.
LISTED = "(SELECT value FROM json_each(?))"


def listed(items: Iterable[int | str]) -> str:
    return json.dumps(list(items))


def columns(fields: Iterable[str], table: str = "") -> str:
    """Write a row type's fields as the columns of a SELECT, taken from `table` if given."""
    prefix = f"{table}." if table else ""
    return ", ".join(prefix + field for field in fields)


def value(db: Journal, query: str, *parameters: Any) -> Any:
    """Return the first column of the first row, or None."""
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


def integer(db: Journal, query: str, *parameters: Any) -> int | None:
    found: int | None = value(db, query, *parameters)
    return found


def text(db: Journal, query: str, *parameters: Any) -> str | None:
    found: str | None = value(db, query, *parameters)
    return found


def exists(db: Journal, query: str, *parameters: Any) -> bool:
    return db.execute(query, parameters).fetchone() is not None


def values(db: Journal, query: str, *parameters: Any) -> list[Any]:
    """Return the first column of every row."""
    return [row[0] for row in db.execute(query, parameters)]


def first(db: Journal, kind: Callable[..., Row], query: str, *parameters: Any) -> Row | None:
    row = db.execute(query, parameters).fetchone()
    return kind(*row) if row else None


def only(db: Journal, kind: Callable[..., Row], query: str, *parameters: Any) -> Row:
    """Return the one row that the query must give."""
    [row] = db.execute(query, parameters)
    return kind(*row)


def rows(db: Journal, kind: Callable[..., Row], query: str, *parameters: Any) -> list[Row]:
    return [kind(*row) for row in db.execute(query, parameters)]


def run(db: Journal, statement: str, *parameters: Any) -> int:
    """Run a statement, and return the number of rows that it changed."""
    return db.execute(statement, parameters).rowcount


def insert(db: Journal, statement: str, *parameters: Any) -> int:
    """Insert a row, and return its id."""
    return db.execute(statement, parameters).lastrowid or 0
