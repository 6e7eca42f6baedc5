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
    tier: str | None = None
    itemised: bool = False

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cache_read, self.cache_write)


def _fullness(row: str) -> str:
    """Write the SQL by which the reports of one call are ranked, whatever their order."""
    return f"""(
        {row}.itemised, {row}.output, {row}.input + {row}.cache_read + {row}.cache_write,
        {row}.tier IS NOT NULL, {row}.model IS NOT NULL, {row}.hour_cache_write,
        coalesce({row}.usd_so_far, 0), {row}.usd IS NOT NULL)"""


_COLUMNS = sql.columns(ModelCall._fields)
_UPSERT = f"""
    INSERT INTO usage (session, turn, {_COLUMNS}) VALUES (?, ?{", ?" * len(ModelCall._fields)})
    ON CONFLICT (message, session) DO UPDATE SET ({_COLUMNS})
        = ({sql.columns(ModelCall._fields, "excluded")})
    WHERE {_fullness("excluded")} > {_fullness("usage")}"""


def _with_the_same_input(db: Journal, session: int, call: ModelCall) -> str | None:
    query = """
        SELECT message FROM usage WHERE turn IN (SELECT id FROM turns WHERE session = ?)
        AND (input, cache_read, cache_write) = (?, ?, ?)"""
    return sql.text(db, query, session, call.input, call.cache_read, call.cache_write)


def count(db: Journal, turn: TurnRef, call: ModelCall) -> bool:
    """Store a call's tokens, and return whether that is news.

    Of several reports of a call, the fullest stands. One with no id is matched by its input.
    """
    stand_in = call.tokens.stand_in_key
    renamed = 0
    if call.message == stand_in:
        call = call._replace(message=_with_the_same_input(db, turn.session, call) or stand_in)
    else:
        rename = "UPDATE OR REPLACE usage SET message = ? WHERE message = ? AND session = ?"
        renamed = sql.run(db, rename, call.message, stand_in, turn.session)
    return bool(sql.run(db, _UPSERT, turn.session, turn.id, *call) or renamed)


def calls_of(db: Journal, turn: int) -> list[ModelCall]:
    calls = sql.rows(db, ModelCall, f"SELECT {_COLUMNS} FROM usage WHERE turn = ?", turn)
    return [call._replace(itemised=bool(call.itemised)) for call in calls]


def models_and_tiers(db: Journal) -> list[tuple[str, str | None]]:
    """List each model that is on record, with each tier that it was called in."""
    query = """
        SELECT model, tier FROM usage WHERE model IS NOT NULL
        UNION SELECT model, NULL FROM turns WHERE model IS NOT NULL"""
    return [(model, tier) for model, tier in db.execute(query)]


def move(db: Journal, source: int, target: int) -> None:
    sql.run(db, "UPDATE usage SET turn = ? WHERE turn = ?", target, source)


def delete_of_turns(db: Journal, turns: Iterable[int]) -> None:
    sql.run(db, f"DELETE FROM usage WHERE turn IN {LISTED}", sql.listed(turns))
