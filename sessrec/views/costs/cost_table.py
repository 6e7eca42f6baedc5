"""What each turn cost with each model, and the list prices that this was worked out from."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.sql import LISTED, Journal

_TURNS = Reader("costs", Subject.TURN)


class TurnCost(NamedTuple):
    turn: int
    model: str  # With its tier, unless that is the standard one.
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


def take_changed_sessions(db: Journal) -> list[int]:
    """List the sessions that need pricing, earliest first: a fork's cost needs its parent's."""
    query = f"""
        SELECT DISTINCT session FROM turns t
        WHERE id IN {LISTED} AND (forgotten OR EXISTS (SELECT 1 FROM usage WHERE turn = t.id))
        ORDER BY (SELECT min(started) FROM turns WHERE session = t.session AND started)"""
    return sql.values(db, query, sql.listed(_TURNS.take(db)))


def is_behind(db: Journal, basis: str) -> bool:
    if not sql.exists(db, "SELECT 1 FROM usage UNION ALL SELECT 1 FROM costs"):
        return False
    return _TURNS.is_behind(db) or not has_basis(db, basis)


def has_basis(db: Journal, basis: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM price_basis WHERE basis = ?", basis)


def start_over(db: Journal, basis: str) -> None:
    sql.run(db, "DELETE FROM rates")
    sql.run(db, "DELETE FROM costs")
    sql.run(db, "DELETE FROM price_basis")
    sql.run(db, "INSERT INTO price_basis VALUES (?)", basis)
    _TURNS.start_over(db)


def rates(db: Journal, model: str, day: str) -> str | None:
    return sql.text(db, "SELECT rates FROM rates WHERE model = ? AND day = ?", model, day)


def keep_rates(db: Journal, model: str, day: str, found: str) -> None:
    sql.run(db, "REPLACE INTO rates VALUES (?, ?, ?)", model, day, found)
