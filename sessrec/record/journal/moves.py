"""Every `move`, by the names that it was given, so that it can be repeated on another machine."""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class Move(NamedTuple):
    at: int
    old: str
    new: str
    agent: str = ""  # With `session`, empty unless only one session was moved.
    session: str = ""
    frees_name: bool = False  # A branch was renamed, so `old` no longer leads to the feature.


def add(db: Journal, repo: str, move: Move) -> bool:
    """False if it is known already."""
    return bool(
        sql.run(db, "INSERT OR IGNORE INTO moves VALUES (?, ?, ?, ?, ?, ?, ?)", repo, *move)
    )


def of_repo(db: Journal, repo: str) -> list[Move]:
    """In an order that is the same on every machine."""
    query = f"SELECT {sql.columns(Move._fields)} FROM moves WHERE repo = ?"
    return sorted(sql.rows(db, Move, query, repo))


def change_repo(db: Journal, old: str, new: str) -> None:
    sql.run(db, "UPDATE OR REPLACE moves SET repo = ? WHERE repo = ?", new, old)
