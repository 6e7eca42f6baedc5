"""Events: one row for each thing that happened in a turn, whoever reported it."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from sessrec.agents.facts import NO_ID
from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal

# The bits of `seen`: who has reported the event.
HOOK = 1
TRANSCRIPT = 2
CHANGED = "changed"  # The kind of event for a file that a command changed. No agent reports it.
NAMED = "shell"  # The `tool` of such an event, if the command's line names the file.


class Event(NamedTuple):
    id: int  # 0 until it is stored.
    session: int
    key: str
    turn: int
    kind: str
    status: str
    seen: int
    at: int  # For a call, its end.
    duration: int | None
    repo: str | None
    worktree: str | None
    branch: str | None
    head: str | None
    tool: str | None
    text: str
    detail: str
    exit_code: int | None
    subagent: str | None
    commits: str | None  # The ids that a command's output reported, with spaces between them.
    outcome: str | None = None
    verdicts: str | None = None
    launched: str | None = None  # The subagent that this call started.

    @property
    def hooked(self) -> bool:
        return bool(self.seen & HOOK)

    @property
    def exited_well(self) -> bool:
        """Whether the shell saw success, whatever a check within the command came to."""
        return self.status == "ok" or self.exit_code == 0

    @property
    def changed_a_file(self) -> bool:
        return self.kind in ("edit", CHANGED) and self.status == "ok"


_SELECT = f"SELECT {sql.columns(Event._fields)} FROM events"
_COLUMNS = sql.columns(Event._fields[1:])
_VALUES = ", ".join("?" * len(Event._fields[1:]))
_INSERT = f"INSERT OR IGNORE INTO events ({_COLUMNS}) VALUES ({_VALUES})"
_OVERWRITE = f"UPDATE events SET ({_COLUMNS}) = ({_VALUES}) WHERE id = ?"
_CHANGES_A_FILE = "kind IN ('edit', 'changed') AND status = 'ok'"
_KEY_STARTS_WITH = "key > ?2 AND key < ?2 || 'z'"  # Unlike LIKE, this can use the index.


def add(db: Journal, event: Event) -> int | None:
    """Store an event and return its id, or None if its session has that key already."""
    cursor = db.execute(_INSERT, event[1:])
    return cursor.lastrowid if cursor.rowcount else None


def overwrite(db: Journal, event: Event) -> None:
    sql.run(db, _OVERWRITE, *event[1:], event.id)


def delete(db: Journal, event: int) -> None:
    sql.run(db, "DELETE FROM events WHERE id = ?", event)


def delete_of_turns(db: Journal, turns: Iterable[int]) -> None:
    sql.run(db, f"DELETE FROM events WHERE turn IN {LISTED}", sql.listed(turns))


def move_all_but_prompts(db: Journal, source: int, target: int) -> None:
    """Move a turn's events to another turn, with the keys that hold its id."""
    statement = """
        UPDATE OR REPLACE events
        SET turn = ?2, key = replace(key, kind || ':' || ?1 || ':', kind || ':' || ?2 || ':')
        WHERE turn = ?1 AND kind NOT IN ('prompt', 'hand-over')"""
    sql.run(db, statement, source, target)


def get(db: Journal, event: int) -> Event | None:
    return sql.first(db, Event, f"{_SELECT} WHERE id = ?", event)


def with_ids(db: Journal, events: Iterable[int]) -> list[Event]:
    return sql.rows(db, Event, f"{_SELECT} WHERE id IN {LISTED}", sql.listed(events))


def with_key(db: Journal, session: int, key: str) -> Event | None:
    return sql.first(db, Event, f"{_SELECT} WHERE session = ? AND key = ?", session, key)


def of_turn(db: Journal, turn: int) -> list[Event]:
    return sql.rows(db, Event, f"{_SELECT} WHERE turn = ? ORDER BY at, id", turn)


def of_sessions(db: Journal, repo: str, sessions: Iterable[int], since: int) -> list[Event]:
    query = f"{_SELECT} WHERE repo = ? AND at > ? AND session IN {LISTED}"
    return sql.rows(db, Event, query, repo, since, sql.listed(sessions))


def hand_over(db: Journal, session: int) -> Event | None:
    """Find the hand-over that the session began with. It has a prompt's key, which is indexed."""
    query = f"""
        SELECT {sql.columns(Event._fields)} FROM events
        WHERE session = ? AND key BETWEEN 'prompt:' AND 'prompt;' AND +kind = 'hand-over'
        ORDER BY +at"""
    return sql.first(db, Event, query, session)


def of_kind(db: Journal, turn: int, kind: str) -> list[Event]:
    query = f"{_SELECT} WHERE turn = ? AND kind = ? ORDER BY at, id"
    return sql.rows(db, Event, query, turn, kind)


def same_call(db: Journal, event: Event, has_id: bool) -> Event | None:
    """Find the turn's first call with this text that only the other source has reported.

    Two calls that both have ids are the same only if their ids are.
    """
    query = f"""
        {_SELECT} WHERE turn = ? AND kind = ? AND NOT seen & ? AND text = ?
        AND (NOT ? OR key LIKE ? || '%') ORDER BY at"""
    return sql.first(
        db, Event, query, event.turn, event.kind, event.seen, event.text, has_id, NO_ID
    )


def read_without_a_turn(db: Journal, session: int, keyless_turn: int | None) -> list[Event]:
    """List the events that only a transcript gave, when its reader knew of no turn."""
    query = f"""
        {_SELECT} WHERE session = ? AND seen = {TRANSCRIPT} AND (key GLOB 'None:*' OR turn = ?)"""
    return sql.rows(db, Event, query, session, keyless_turn)


def of_unprompted_turns(db: Journal, session: int) -> list[Event]:
    query = f"""
        {_SELECT} WHERE session = ?1 AND turn NOT IN (
            SELECT turn FROM events WHERE session = ?1 AND kind IN ('prompt', 'hand-over')
        ) ORDER BY at"""
    return sql.rows(db, Event, query, session)


def same_prompt(db: Journal, event: Event, until: int) -> Event | None:
    """Find the turn's first prompt that only the other source has reported, whatever its text."""
    query = f"{_SELECT} WHERE turn = ? AND kind = ? AND NOT seen & ? AND at <= ? ORDER BY at"
    return sql.first(db, Event, query, event.turn, event.kind, event.seen, until)


def turns_with_hooked_prompt(
    db: Journal, session: int, key_start: str, since: int, until: int
) -> list[int]:
    """List the turns in which only a hook has reported this prompt, earliest first."""
    query = f"""
        SELECT turn FROM events WHERE session = ?1 AND {_KEY_STARTS_WITH}
        AND seen = {HOOK} AND at BETWEEN ?3 AND ?4 ORDER BY at"""
    return sql.values(db, query, session, key_start, since, until)


def turns_with_unmatched_prompt(
    db: Journal, session: int, key_start: str, source: int, since: int
) -> list[int]:
    """List the turns that have this prompt, but not from `source`, earliest first."""
    query = f"""
        SELECT turn FROM events WHERE session = ?1 AND {_KEY_STARTS_WITH}
        AND NOT seen & ?3 AND at >= ?4 ORDER BY at"""
    return sql.values(db, query, session, key_start, source, since)


def time_before(db: Journal, turn: int, at: int, source: int) -> int | None:
    """Return when `source` last reported an event of the turn before `at`."""
    query = "SELECT max(at) FROM events WHERE turn = ? AND at < ? AND seen & ?"
    return sql.integer(db, query, turn, at, source)


def turn_of_command_at(db: Journal, repo: str, session: int, at: int) -> int | None:
    """Find the turn with a command running at that time. A git command counts first."""
    query = f"""
        SELECT turn FROM events WHERE repo = ?1 AND at >= ?2 AND +session = ?3
        AND seen & {HOOK} AND kind = 'command' AND at - duration <= ?2
        ORDER BY text NOT LIKE '%git%', at"""
    return sql.integer(db, query, repo, at, session)


def has_edit(db: Journal, repo: str, path: str, turn: int, since: int, until: int) -> bool:
    """Tell whether an edit of the file is on record, in that turn or at that time."""
    edits = "SELECT 1 FROM events WHERE kind = 'edit' AND status = 'ok' AND text = ? AND repo = ?"
    in_turn = sql.exists(db, f"{edits} AND turn = ?", path, repo, turn)
    return in_turn or sql.exists(db, f"{edits} AND at BETWEEN ? AND ?", path, repo, since, until)


def _change_key(command: Event, path: str) -> str:
    checksum = zlib.crc32(command.text.encode(errors="replace"))
    return f"{CHANGED}:{command.turn}:{checksum:08x}:{path}"


def change_by(command: Event, path: str, is_named: bool) -> Event:
    """Make the event for a file that a command changed, with the command's time and place."""
    return command._replace(
        id=0,
        key=_change_key(command, path) if is_named else f"{CHANGED}:{command.turn}:{path}",
        kind=CHANGED,
        status="ok",
        seen=command.seen if is_named else HOOK,
        duration=command.duration if is_named else None,
        head=None,
        tool=NAMED if is_named else None,
        text=path,
        detail="",
        exit_code=None,
        commits=None,
        outcome=None,
        verdicts=None,
    )


def command_behind(db: Journal, change: Event) -> Event | None:
    """Find the command that made a change. Of several that ended at once, its key tells which."""
    query = f"{_SELECT} WHERE turn = ? AND kind = 'command' AND at = ?"
    commands = sql.rows(db, Event, query, change.turn, change.at)
    exact = [each for each in commands if _change_key(each, change.text) == change.key]
    return next(iter(exact or commands), None)


def shell_changes(db: Journal, repo: str, path: str) -> list[Event]:
    """List the changes that commands made to the file."""
    query = f"{_SELECT} WHERE {_CHANGES_A_FILE} AND repo = ? AND text = ? AND +kind = ?"
    return sql.rows(db, Event, query, repo, path, CHANGED)


def any_changed(db: Journal, repo: str, path: str) -> bool:
    """Tell whether a turn changed the file, or any file in the folder if `path` ends in a slash."""
    last = f"{path}\U0010ffff" if path.endswith("/") else path
    query = f"""
        SELECT 1 FROM events INDEXED BY events_by_path
        WHERE repo = ? AND text BETWEEN ? AND ? AND {_CHANGES_A_FILE}"""
    return sql.exists(db, query, repo, path, last)


def changes_of_file(db: Journal, repo: str, worktree: str, path: str, after: int) -> list[Event]:
    query = f"""
        {_SELECT} WHERE {_CHANGES_A_FILE} AND repo = ? AND text = ? AND worktree = ? AND at > ?"""
    return sql.rows(db, Event, query, repo, path, worktree, after)


def remarks_around(db: Journal, event: Event, distance: int) -> list[tuple[int, str]]:
    """List other sessions' remarks within `distance` ids of an event, each with its session."""
    rows = db.execute(
        "SELECT session, text FROM events"
        " WHERE id BETWEEN ? AND ? AND kind = 'remark' AND session != ?",
        (event.id - distance, event.id + distance, event.session),
    )
    return [(session, text) for session, text in rows]
