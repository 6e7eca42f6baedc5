"""The `events` and `usage` tables: one row for each thing that happened, whoever reports it."""

from typing import NamedTuple

from sessrec.agents.facts import Fact, Kind, Status, Tokens
from sessrec.base.clock import SECOND
from sessrec.record.journal import (
    HOOK,
    SEALED,
    TRANSCRIPT,
    Journal,
    Row,
    first,
    mark_pending,
    rows,
    run,
)
from sessrec.record.turns import Turn

CALLS = frozenset({Kind.COMMAND, Kind.EDIT, Kind.SUBAGENT, Kind.TOOL})
NO_ID = "spooled:"  # Starts the key of a call that its agent gave no id.


class Event(NamedTuple):
    """A row of `events`."""

    session: int
    key: str
    turn: int
    kind: str
    status: str
    seen: int
    at: int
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
    commits: str | None
    unchecked: bool


_COLUMNS = f"({', '.join(Event._fields)})"
_VALUES = f"({', '.join('?' * len(Event._fields))})"
_INSERT = f"INSERT OR IGNORE INTO events {_COLUMNS} VALUES {_VALUES}"
_OVERWRITE = f"UPDATE events SET {_COLUMNS} = {_VALUES} WHERE id = ?"
_UPSERT_USAGE = (
    "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (message, session) DO UPDATE SET"
    " (input, output, cache_read, cache_write)"
    " = (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write)"
    " WHERE excluded.output > output"
)


def _merged(old: Event, new: Event) -> Event:
    """One event as two reports tell it: the outcome from the one that knows more of it."""
    if old.seen & SEALED:
        return old._replace(seen=old.seen | new.seen)
    unfinished = old.status == Status.PENDING and (
        new.status != Status.PENDING or new.kind not in CALLS
    )
    learns_code = old.exit_code is None and new.exit_code is not None
    first_hook = new.seen == HOOK and not old.seen & HOOK
    knows_less = new.exit_code is None and old.exit_code is not None
    outcome = new if unfinished or learns_code or (first_hook and not knows_less) else old
    if unfinished and new.kind == Kind.REPLY and (old.seen | new.seen) & HOOK:
        # A hook that isn't sure of the reply only stands in for the transcript.
        said = old if new.seen == HOOK and old.seen & TRANSCRIPT else new
        return said._replace(seen=old.seen | new.seen, at=max(old.at, new.at))
    # A hook knows the branch and the time better than a transcript does.
    stamp = new if first_hook else old if old.seen & HOOK else outcome
    return outcome._replace(
        **{name: getattr(stamp, name) for name in ("at", "repo", "worktree", "branch", "head")},
        turn=old.turn,
        seen=old.seen | new.seen,
        subagent=old.subagent or new.subagent,
        unchecked=old.unchecked or (new.unchecked and (outcome is new or first_hook)),
    )


def _as_typed(fact: Fact, old: Event, new: Event) -> str | None:
    """The user's words, where a hook gives a prompt as the client expanded it."""
    if old.key != new.key or old.seen & SEALED:
        return None
    if fact.hook_text:
        return new.text
    # The keys are equal, so texts that differ are a transcript's and its `hook_text`.
    return old.text if new.seen == HOOK and old.text.split() != new.text.split() else None


class EventWriter:
    """Use inside a transaction, and call `finish` before it commits."""

    def __init__(self, db: Journal) -> None:
        self._db = db
        self._touched: set[int] = set()

    def count_tokens(self, turn: Turn, message: str | None, tokens: Tokens) -> None:
        if run(self._db, _UPSERT_USAGE, turn.session, message, turn.id, *tokens).rowcount:
            self._touched.add(turn.id)

    def withdraw(self, agent: str, fact: Fact) -> None:
        """A call that was seen starting here has ended outside the managed repos."""
        query = (
            "SELECT id, turn FROM events WHERE key = ? AND status = 'pending'"
            " AND session = (SELECT id FROM sessions WHERE agent = ? AND name = ?)"
        )
        self._delete(rows(self._db, query, fact.key, agent, fact.session))

    def _delete(self, events: list[Row]) -> None:
        for row in events:
            run(self._db, "DELETE FROM events WHERE id = ?", row["id"])
            self._touched.add(row["turn"])

    def fold(self, mistaken: Turn, turn: Turn) -> None:
        """Machine text began `mistaken`, so what was done in it belongs to `turn`."""
        for statement in (
            "UPDATE OR REPLACE events SET turn = ?2,"
            " key = replace(key, kind || ':' || ?1 || ':', kind || ':' || ?2 || ':')"
            " WHERE turn = ?1 AND kind != 'prompt'",
            "UPDATE usage SET turn = ?2 WHERE turn = ?1",
            "UPDATE turn_keys SET turn = ?2 WHERE turn = ?1",
            "UPDATE commits SET turn = ?2, dirty = 1 WHERE turn = ?1",
        ):
            run(self._db, statement, mistaken.id, turn.id)
        self._delete(rows(self._db, "SELECT id, turn FROM events WHERE turn = ?", mistaken.id))
        # Its row stays, for its filings to be taken down, but it was never running.
        run(self._db, "UPDATE turns SET started = 0, ended = 0 WHERE id = ?", mistaken.id)
        self._touched.add(turn.id)

    def _same_event(self, fact: Fact, event: Event) -> Row | None:
        """The row that the other source wrote for this event under another key."""
        alike = "SELECT * FROM events WHERE turn = ? AND kind = ? AND NOT seen & ?"
        known = (event.turn, event.kind, event.seen)
        if fact.kind in CALLS:
            # Without call ids, the nth run of a command is the other source's nth.
            query = f"{alike} AND text = ? AND (? OR key LIKE ? || '%') ORDER BY at"
            return first(self._db, query, *known, event.text, fact.key is None, NO_ID)
        if fact.opens_turn and not self._take_back_queued(event):
            # The client rewords some prompts, such as those with pasted text.
            return first(self._db, f"{alike} AND at <= ? ORDER BY at", *known, event.at + SECOND)
        return None

    def _take_back_queued(self, opening: Event) -> bool:
        """A prompt typed late in a turn opens the next one, but its hook named the running one."""
        queued = rows(
            self._db,
            "SELECT id, turn, text, seen FROM events WHERE kind = 'prompt'"
            " AND turn = (SELECT id FROM turns WHERE session = ?1 AND id != ?2 AND started <= ?3"
            " ORDER BY started DESC LIMIT 1) ORDER BY at",
            opening.session,
            opening.turn,
            opening.at,
        )[1:]
        lines = f"\n{opening.text.strip()}\n"
        taken = [r for r in queued if r["seen"] == HOOK and f"\n{r['text'].strip()}\n" in lines]
        self._delete(taken)
        return bool(taken)

    def store(self, fact: Fact, event: Event, hooked: bool) -> None:
        if (
            not hooked
            and fact.kind is not Kind.RESULT
            and self._db.execute(_INSERT, event).rowcount
        ):
            self._touched.add(event.turn)
            return
        old = first(self._db, "SELECT * FROM events WHERE session = ? AND key = ?", *event[:2])
        if old is None and hooked:
            old = self._same_event(fact, event)
        if fact.kind is Kind.RESULT:
            if old is None and fact.status is not Status.FAILED:
                return
            event = event._replace(kind=Kind.TOOL.value)
            if old:
                kept = {name: old[name] for name in ("kind", "text", "tool", "repo", "worktree")}
                detail = event.detail if fact.status is Status.FAILED else old["detail"]
                unchecked = old["unchecked"] or bool(event.commits)
                event = event._replace(
                    **kept, detail=detail, unchecked=unchecked, duration=event.at - old["at"]
                )
        if old is None:
            self._db.execute(_INSERT, event)
            self._touched.add(event.turn)
            return
        key = event.key if fact.key or fact.kind is Kind.PROMPT else old["key"]
        before = Event(*(old[name] for name in Event._fields))
        merged = _merged(before, event)._replace(key=key)
        if fact.kind is Kind.PROMPT and (typed := _as_typed(fact, before, event)):
            merged = merged._replace(text=typed)
        if merged != before:
            self._db.execute(_OVERWRITE, (*merged, old["id"]))
        if merged._replace(key=before.key, seen=before.seen) != before:
            self._touched.add(before.turn)

    def finish(self) -> None:
        """Queue the turns that changed for filing."""
        touched = [(turn,) for turn in self._touched]
        self._touched.clear()
        self._db.executemany(
            "UPDATE turns SET (started, ended) = (SELECT coalesce(min(CASE kind WHEN 'prompt' THEN"
            " at END), min(at - coalesce(duration, 0)), started), coalesce(max(at), ended)"
            " FROM events WHERE turn = ?1) WHERE id = ?1",
            touched,
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO unfiled SELECT repo, turn FROM events WHERE turn = ?1 AND repo"
            " IS NOT NULL UNION SELECT repo, turn FROM filings WHERE turn = ?1",
            touched,
        )
        # A commit can reach the journal before the turn that made it.
        self._db.executemany(
            "UPDATE commits SET dirty = 1 WHERE turn IS NOT ?1 AND hooked AND session ="
            " (SELECT session FROM turns WHERE id = ?1) AND (turn IS NULL OR at BETWEEN"
            " (SELECT started FROM turns WHERE id = ?1) AND (SELECT ended FROM turns"
            " WHERE id = ?1))",
            touched,
        )
        waiting = "SELECT DISTINCT repo FROM unfiled UNION SELECT repo FROM commits WHERE dirty"
        for (repo,) in rows(self._db, waiting) if touched else ():
            mark_pending(self._db, repo)
