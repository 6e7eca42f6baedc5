"""The tokens of each call to a model."""

from collections.abc import Iterable

from sessrec.agents.facts import Tokens
from sessrec.journal import sql
from sessrec.journal.sql import LISTED, Journal
from sessrec.journal.turns import TurnRef

_UPSERT = """
    INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (message, session) DO UPDATE SET (input, output, cache_read, cache_write)
        = (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write)
    WHERE excluded.output > output"""


def count(db: Journal, turn: TurnRef, message: str | None, tokens: Tokens) -> bool:
    """False if it is no news. A message is reported again as it grows, and the largest stands."""
    return bool(sql.run(db, _UPSERT, turn.session, message, turn.id, *tokens))


def calls_of(db: Journal, turn: int) -> list[tuple[str, Tokens]]:
    """Each with its message's id."""
    query = "SELECT message, input, output, cache_read, cache_write FROM usage WHERE turn = ?"
    return [(message, Tokens(*tokens)) for message, *tokens in db.execute(query, (turn,))]


def of_turn(db: Journal, turn: int) -> Tokens | None:
    query = """
        SELECT sum(input), sum(output), sum(cache_read), sum(cache_write) FROM usage
        WHERE turn = ? GROUP BY turn"""
    return sql.first(db, Tokens, query, turn)


def move(db: Journal, source: int, target: int) -> None:
    sql.run(db, "UPDATE usage SET turn = ? WHERE turn = ?", target, source)


def delete_of_turns(db: Journal, turns: Iterable[int]) -> None:
    sql.run(db, f"DELETE FROM usage WHERE turn IN {LISTED}", sql.listed(turns))
