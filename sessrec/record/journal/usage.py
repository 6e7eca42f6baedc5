"""The tokens of each call to a model."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.agents.facts import Tokens
from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal
from sessrec.record.journal.turns import TurnRef


class ModelCall(NamedTuple):
    message: str | None
    input: int
    output: int
    cache_read: int
    cache_write: int
    model: str | None = None
    hour_cache_write: int = 0
    usd: float | None = None
    usd_so_far: float | None = None

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cache_read, self.cache_write)


_COLUMNS = sql.columns(ModelCall._fields)
_UPSERT = f"""
    INSERT INTO usage (session, turn, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (message, session) DO UPDATE SET ({_COLUMNS})
        = ({sql.columns(ModelCall._fields, "excluded")})
    WHERE excluded.output > output OR excluded.usd_so_far > usd_so_far
        OR (excluded.output = output AND model IS NULL AND excluded.model IS NOT NULL)"""


def count(db: Journal, turn: TurnRef, call: ModelCall) -> bool:
    """Store a call's tokens, and return whether that is news.

    A message is reported again as it grows, and the largest stands.
    """
    return bool(sql.run(db, _UPSERT, turn.session, turn.id, *call))


def calls_of(db: Journal, turn: int) -> list[ModelCall]:
    return sql.rows(db, ModelCall, f"SELECT {_COLUMNS} FROM usage WHERE turn = ?", turn)


def move(db: Journal, source: int, target: int) -> None:
    sql.run(db, "UPDATE usage SET turn = ? WHERE turn = ?", target, source)


def delete_of_turns(db: Journal, turns: Iterable[int]) -> None:
    sql.run(db, f"DELETE FROM usage WHERE turn IN {LISTED}", sql.listed(turns))
