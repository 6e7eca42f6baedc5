"""What each turn cost with each model, and the list prices that this was worked out from."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal


class TurnCost(NamedTuple):
    turn: int
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    usd: float | None  # None if the model has no price.


def of_turns(db: Journal, turns: Iterable[int]) -> list[TurnCost]:
    query = f"SELECT {sql.columns(TurnCost._fields)} FROM costs WHERE turn IN {LISTED}"
    return sql.rows(db, TurnCost, query, sql.listed(turns))


def replace(db: Journal, turns: Iterable[int], costs: Iterable[TurnCost]) -> None:
    sql.run(db, f"DELETE FROM costs WHERE turn IN {LISTED}", sql.listed(turns))
    db.executemany("INSERT INTO costs VALUES (?, ?, ?, ?, ?, ?, ?)", costs)


def mark_unpriced(db: Journal, turns: Iterable[int]) -> None:
    statement = f"""
        INSERT OR IGNORE INTO unpriced SELECT session FROM turns
        WHERE id IN {LISTED} AND (forgotten OR EXISTS (SELECT 1 FROM usage WHERE turn = id))"""
    sql.run(db, statement, sql.listed(turns))


def unpriced_sessions(db: Journal) -> list[int]:
    """Earliest first, so that a fork comes after the session that it was copied from."""
    query = """
        SELECT session FROM unpriced u
        ORDER BY (SELECT min(started) FROM turns WHERE session = u.session AND started)"""
    return sql.values(db, query)


def mark_priced(db: Journal) -> None:
    sql.run(db, "DELETE FROM unpriced")


def is_behind(db: Journal, basis: str) -> bool:
    if sql.exists(db, "SELECT 1 FROM unpriced"):
        return True
    return sql.exists(db, "SELECT 1 FROM usage") and not has_basis(db, basis)


def has_basis(db: Journal, basis: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM price_basis WHERE basis = ?", basis)


def start_over(db: Journal, basis: str) -> None:
    sql.run(db, "DELETE FROM rates")
    sql.run(db, "DELETE FROM costs")
    sql.run(db, "DELETE FROM price_basis")
    sql.run(db, "INSERT INTO price_basis VALUES (?)", basis)
    sql.run(db, "INSERT OR IGNORE INTO unpriced SELECT DISTINCT session FROM usage")


def rates(db: Journal, model: str, day: str) -> str | None:
    return sql.text(db, "SELECT rates FROM rates WHERE model = ? AND day = ?", model, day)


def keep_rates(db: Journal, model: str, day: str, found: str) -> None:
    sql.run(db, "REPLACE INTO rates VALUES (?, ?, ?)", model, day, found)
