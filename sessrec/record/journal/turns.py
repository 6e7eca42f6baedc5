"""Turns, and the agents' ids that lead to each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sessrec.agents.facts import RECORD_KEY
from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal


class TurnRow(NamedTuple):
    id: int
    session: int
    started: int
    ended: int
    model: str | None


class WholeTurn(NamedTuple):
    id: int
    session: int
    born: int
    started: int
    ended: int
    model: str | None
    predates_hashes: bool
    forgotten: bool


class TurnRef(NamedTuple):
    id: int
    session: int  # In a fork, the session that the turn was copied from.


_SELECT = f"SELECT {sql.columns(TurnRow._fields, 't')} FROM turns t"
_WHOLE = sql.columns(WholeTurn._fields)


def add(db: Journal, session: int, at: int) -> int:
    statement = """
        INSERT INTO turns (session, started, ended, born, predates_hashes)
        VALUES (?1, ?2, ?2, ?2, 0)"""
    return sql.insert(db, statement, session, at)


def add_whole(db: Journal, turn: WholeTurn) -> None:
    sql.run(db, f"INSERT INTO turns ({_WHOLE}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *turn)


def every(db: Journal) -> Iterator[WholeTurn]:
    """Yield all turns, but for those that were merged into another."""
    for row in db.execute(f"SELECT {_WHOLE} FROM turns WHERE started ORDER BY id"):
        yield WholeTurn(*row)


def exists(db: Journal, turn: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM turns WHERE id = ?", turn)


def last_number(db: Journal) -> int:
    return sql.integer(db, "SELECT seq FROM sqlite_sequence WHERE name = 'turns'") or 0


def number_from(db: Journal, last: int) -> None:
    """Start a new journal's numbers after `last`, so that none is given out twice."""
    sql.run(db, "INSERT INTO sqlite_sequence VALUES ('turns', ?)", last)


def born_at(db: Journal, session: int, born: int, only_keyless: bool) -> int | None:
    query = """
        SELECT id FROM turns WHERE session = ? AND born = ? AND started
        AND NOT (? AND EXISTS (SELECT 1 FROM turn_keys WHERE turn = id))"""
    return sql.integer(db, query, session, born, only_keyless)


def keys_of(db: Journal, turn: int) -> list[tuple[str, str]]:
    """List a turn's keys, each with the name of the session that it counts in."""
    query = """
        SELECT k.key, s.name FROM turn_keys k JOIN sessions s ON s.id = k.session
        WHERE k.turn = ? ORDER BY 1, 2"""
    return list(db.execute(query, (turn,)))


def get(db: Journal, turn: int) -> TurnRow:
    return sql.only(db, TurnRow, f"{_SELECT} WHERE id = ?", turn)


def live_among(db: Journal, turns: Iterable[int]) -> list[TurnRow]:
    """Load those of the turns that are not forgotten."""
    return sql.rows(
        db, TurnRow, f"{_SELECT} WHERE id IN {LISTED} AND NOT forgotten", sql.listed(turns)
    )


def before(db: Journal, turn: TurnRow) -> TurnRow | None:
    """Find the session's previous turn."""
    query = f"""
        {_SELECT} WHERE session = ? AND (started, id) < (?, ?)
        ORDER BY started DESC, id DESC LIMIT 1"""
    return sql.first(db, TurnRow, query, turn.session, turn.started, turn.id)


def running_at(db: Journal, session: int, at: int) -> int | None:
    """Find the session's last turn to have begun by then."""
    query = """
        SELECT id FROM turns WHERE session = ? AND started <= ?
        ORDER BY started DESC, id DESC LIMIT 1"""
    return sql.integer(db, query, session, at)


def other_running_at(db: Journal, turn: TurnRef, at: int) -> int | None:
    """Find the session's last turn to have begun by then, other than this one."""
    query = """
        SELECT id FROM turns WHERE session = ? AND id != ? AND started <= ?
        ORDER BY started DESC LIMIT 1"""
    return sql.integer(db, query, turn.session, turn.id, at)


def latest_start(db: Journal, session: int) -> int:
    return sql.integer(db, "SELECT max(started) FROM turns WHERE session = ?", session) or 0


def of_session(db: Journal, session: int) -> list[int]:
    return sql.values(db, "SELECT id FROM turns WHERE session = ? AND NOT forgotten", session)


def update_times(db: Journal, turns: Iterable[int]) -> None:
    """Set each turn to run from its prompt, or else its first call's start, to its last event."""
    statement = """
        UPDATE turns SET (started, ended) = (
            SELECT
                coalesce(
                    min(CASE WHEN kind IN ('prompt', 'hand-over') THEN at END),
                    min(at - coalesce(duration, 0)),
                    started
                ),
                coalesce(max(at), ended)
            FROM events WHERE turn = ?1
        ) WHERE id = ?1"""
    db.executemany(statement, zip(turns))


def note_model(db: Journal, turn: int, model: str) -> bool:
    """Store the first model to answer in a turn, and return whether that is news."""
    return bool(
        sql.run(db, "UPDATE turns SET model = ? WHERE id = ? AND model IS NULL", model, turn)
    )


def merge_into(db: Journal, mistaken: int, turn: int) -> None:
    sql.run(db, "UPDATE turn_keys SET turn = ? WHERE turn = ?", turn, mistaken)
    # Its row stays, for its filings to be taken down, but it was never running.
    sql.run(db, "UPDATE turns SET started = 0, ended = 0 WHERE id = ?", mistaken)


def add_key(db: Journal, key: str, session: int, turn: int) -> None:
    sql.run(db, "INSERT OR IGNORE INTO turn_keys VALUES (?, ?, ?)", key, session, turn)


def with_key(db: Journal, key: str, session: int) -> TurnRef | None:
    """Find the turn that a key leads to.

    A transcript record's key also counts in other sessions, since a fork copies records.
    """
    query = """
        SELECT t.id, t.session FROM turn_keys k JOIN turns t ON t.id = k.turn
        WHERE k.key = ?1 AND (?3 OR k.session = ?2) ORDER BY k.session != ?2"""
    return sql.first(db, TurnRef, query, key, session, key.startswith(RECORD_KEY))


def has_key_between(db: Journal, session: int, low: str, high: str) -> bool:
    query = "SELECT 1 FROM turn_keys WHERE key BETWEEN ? AND ? AND session = ?"
    return sql.exists(db, query, low, high, session)


def hook_keys(db: Journal, turn: int) -> set[str]:
    """List the ids that hooks gave the turn. Every other key has a prefix with a colon."""
    query = "SELECT key FROM turn_keys WHERE turn = ? AND key NOT LIKE '%:%'"
    return set(sql.values(db, query, turn))


def is_in_a_transcript(db: Journal, turn: int) -> bool:
    query = "SELECT 1 FROM turn_keys WHERE turn = ? AND key LIKE ? || '%'"
    return sql.exists(db, query, turn, RECORD_KEY)


def with_call_or_message(db: Journal, key: str, session: int, anywhere: bool) -> TurnRef | None:
    """Find the turn with this call or message. With `anywhere`, it may be another session's."""
    query = """
        SELECT turn, session FROM events WHERE key = ?1 AND (?3 OR session = ?2)
        UNION ALL SELECT turn, session FROM usage WHERE message = ?1 AND (?3 OR session = ?2)"""
    return sql.first(db, TurnRef, query, key, session, anywhere)


def first_without_keys(db: Journal, session: int) -> int | None:
    """Find the session's first turn that no id of the agent's leads to."""
    query = """
        SELECT min(id) FROM turns WHERE session = ?1 AND started
        AND id NOT IN (SELECT turn FROM turn_keys WHERE session = ?1)"""
    return sql.integer(db, query, session)


def is_forgotten(db: Journal, turn: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM turns WHERE id = ? AND forgotten", turn)


def all_of(db: Journal, session: int) -> list[WholeTurn]:
    """List a session's turns, earliest first, and the forgotten ones too."""
    query = f"SELECT {_WHOLE} FROM turns WHERE session = ? AND started ORDER BY started, id"
    return sql.rows(db, WholeTurn, query, session)


def inherited_by(db: Journal, fork: int) -> list[int]:
    query = """
        SELECT DISTINCT t.id FROM turn_keys k JOIN turns t ON t.id = k.turn
        WHERE k.session = ?1 AND t.session != ?1"""
    return sql.values(db, query, fork)


def count_forgotten(db: Journal, session: int) -> int:
    return (
        sql.integer(db, "SELECT count(*) FROM turns WHERE session = ? AND forgotten", session) or 0
    )


def any_forgotten(db: Journal, session: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM turns WHERE session = ? AND forgotten", session)


def any_forgotten_without_keys(db: Journal, session: int) -> bool:
    """Tell whether the session has a forgotten turn that can be known only by its time."""
    query = """
        SELECT 1 FROM turns WHERE session = ?1 AND forgotten
        AND id NOT IN (SELECT turn FROM turn_keys WHERE session = ?1)"""
    return sql.exists(db, query, session)


def forgotten_at(db: Journal, session: int, at: int, lead: int) -> int | None:
    """Find the forgotten turn that was running then, or that began at most `lead` later."""
    query = """
        SELECT id FROM turns WHERE session = ? AND forgotten AND ? BETWEEN started - ? AND ended"""
    return sql.integer(db, query, session, at, lead)


def mark_forgotten(db: Journal, turns: Iterable[int]) -> None:
    sql.run(
        db, f"UPDATE turns SET forgotten = 1, model = NULL WHERE id IN {LISTED}", sql.listed(turns)
    )
