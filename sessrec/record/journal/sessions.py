"""Sessions. `name` is the agent's own id for one, and `id` is ours."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal

_SHORTEST_START = 8


class SessionRow(NamedTuple):
    id: int
    agent: str
    name: str


def get(db: Journal, session: int) -> SessionRow:
    return sql.only(db, SessionRow, "SELECT id, agent, name FROM sessions WHERE id = ?", session)


def find(db: Journal, agent: str, name: str) -> int | None:
    return sql.integer(db, "SELECT id FROM sessions WHERE agent = ? AND name = ?", agent, name)


def find_or_add(db: Journal, agent: str, name: str) -> int:
    known = find(db, agent, name)
    return known or sql.insert(db, "INSERT INTO sessions (agent, name) VALUES (?, ?)", agent, name)


def starting_with(db: Journal, start: str) -> list[int]:
    return sql.values(
        db, "SELECT id FROM sessions WHERE name >= ?1 AND name < ?1 || char(1114111)", start
    )


def ids_by_name(db: Journal) -> dict[str, int]:
    return dict(db.execute("SELECT name, id FROM sessions ORDER BY id"))


def names_of_turns(db: Journal, turns: Iterable[int]) -> list[str]:
    query = f"""
        SELECT DISTINCT s.name FROM turns t JOIN sessions s ON s.id = t.session
        WHERE t.id IN {LISTED}"""
    return sql.values(db, query, sql.listed(turns))


def note_folder(db: Journal, session: int, folder: str) -> None:
    sql.run(db, "UPDATE sessions SET folder = ? WHERE id = ? AND folder IS NULL", folder, session)


def note_start(db: Journal, name: str, at: int) -> None:
    """Store that the session was open at that time, unless it is known to have begun earlier."""
    statement = """
        INSERT INTO session_starts VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET at = ?2 WHERE at > ?2"""
    sql.run(db, statement, name, at)


def begun_after(db: Journal, agent: str, at: int) -> dict[int, str]:
    """Return the folder of each session that began on this machine after that time."""
    query = """
        SELECT id, folder FROM sessions s WHERE agent = ?1 AND folder IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM turns WHERE session = s.id AND started <= ?2)
        AND NOT EXISTS (SELECT 1 FROM session_starts WHERE name = s.name AND at <= ?2)"""
    return dict(db.execute(query, (agent, at)))


def unique_start(db: Journal, name: str) -> str:
    """Return the shortest start of an id that names only this session."""
    query = """
        SELECT max(name) FROM sessions WHERE name < ?1
        UNION ALL SELECT min(name) FROM sessions WHERE name > ?1"""
    neighbours = filter(None, sql.values(db, query, name))
    length = _SHORTEST_START
    for other in neighbours:
        while length < len(name) and other.startswith(name[:length]):
            length += 1
    return name[:length]


def agents(db: Journal) -> list[str]:
    return sql.values(db, "SELECT DISTINCT agent FROM sessions")


def mark_hooked(db: Journal, session: int) -> None:
    sql.run(db, "UPDATE sessions SET hooked = 1 WHERE id = ? AND NOT hooked", session)


def is_hooked(db: Journal, session: int) -> bool:
    """Tell whether a hook has reported any of it."""
    return sql.exists(db, "SELECT 1 FROM sessions WHERE id = ? AND hooked", session)


def parent_of(db: Journal, agent: str, name: str) -> str | None:
    """Find the session that `name` works for, if it is a subagent that passes for a session."""
    query = """
        SELECT s.name FROM turn_keys k JOIN sessions s ON s.id = k.session
        WHERE k.key = 'subagent:' || ? AND s.agent = ?"""
    return sql.text(db, query, name, agent)


def note_off_record(db: Journal, name: str, at: int) -> None:
    """Store that the session was running with SESSREC_DISABLE at that time."""
    sql.run(db, "INSERT OR IGNORE INTO off_record VALUES (?, ?, NULL)", name, at)


def note_on_record(db: Journal, name: str, at: int) -> None:
    """End the session's time off the record, since a hook has reported it as usual."""
    statement = (
        "UPDATE off_record SET until = ?2 WHERE session = ?1 AND since < ?2 AND until ISNULL"
    )
    sql.run(db, statement, name, at)


def times_off_record(db: Journal, session: int) -> list[tuple[int, int | None]]:
    query = """
        SELECT since, until FROM off_record
        WHERE session = (SELECT name FROM sessions WHERE id = ?)"""
    return list(db.execute(query, (session,)))
