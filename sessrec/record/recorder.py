"""Writing an agent's facts to the journal: redacted, and once however often they arrive."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.facts import Fact, Kind, Status
from sessrec.checkouts import checkout_around
from sessrec.record import shell
from sessrec.record.journal import (
    HOOK,
    SEALED,
    SECOND,
    Journal,
    Row,
    first,
    mark_pending,
    rows,
    run,
    value,
)
from sessrec.record.places import Locator, Place
from sessrec.record.turns import Turn, TurnFinder, session_id

MAX_COMMAND_CHARACTERS = 20_000
TAIL_LINES, TAIL_CHARACTERS = 40, 4_000
_CALLS = frozenset({Kind.COMMAND, Kind.EDIT, Kind.SUBAGENT, Kind.TOOL})
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_NO_ID = "spooled:"


class _Event(NamedTuple):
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


_COLUMNS = f"({', '.join(_Event._fields)})"
_VALUES = f"({', '.join('?' * len(_Event._fields))})"
_INSERT = f"INSERT OR IGNORE INTO events {_COLUMNS} VALUES {_VALUES}"
_OVERWRITE = f"UPDATE events SET {_COLUMNS} = {_VALUES} WHERE id = ?"
_UPSERT_USAGE = (
    "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    " (input, output, cache_read, cache_write)"
    " = (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write)"
    " WHERE excluded.output > output"
)


def _fingerprint(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def _tail(output: str) -> str:
    whole = output.strip("\n")
    tail = "\n".join(whole[-TAIL_CHARACTERS:].split("\n")[-TAIL_LINES:])
    return tail if tail == whole else f"[...]\n{tail}"


def _shortened(command: str) -> str:
    half = MAX_COMMAND_CHARACTERS // 2
    too_long = len(command) > MAX_COMMAND_CHARACTERS
    return f"{command[:half]}\n[...]\n{command[-half:]}" if too_long else command


def _merged(old: _Event, new: _Event) -> _Event:
    """One event as two reports tell it: the outcome from the one that knows more of it."""
    if old.seen & SEALED:
        return old._replace(seen=old.seen | new.seen)
    unfinished = old.status == Status.PENDING and (
        new.status != Status.PENDING or new.kind not in _CALLS
    )
    learns_code = old.exit_code is None and new.exit_code is not None
    first_hook = new.seen == HOOK and not old.seen & HOOK
    knows_less = new.exit_code is None and old.exit_code is not None
    outcome = new if unfinished or learns_code or (first_hook and not knows_less) else old
    # A hook knows the branch and the time better than a transcript does.
    stamp = new if first_hook else old if old.seen & HOOK else outcome
    return outcome._replace(
        **{name: getattr(stamp, name) for name in ("at", "repo", "worktree", "branch", "head")},
        turn=old.turn,
        seen=old.seen | new.seen,
        unchecked=old.unchecked or (new.unchecked and (outcome is new or first_hook)),
    )


class Recorder:
    """Use inside a transaction, and call `finish` before it commits."""

    def __init__(
        self, db: Journal, locator: Locator, redact: Callable[[str], str], source: int
    ) -> None:
        self._db, self._locator, self._redact, self._source = db, locator, redact, source
        self._finders: dict[tuple[str, str], TurnFinder] = {}
        self._touched: set[int] = set()
        self._cutoffs = [tuple(row) for row in rows(db, "SELECT repo, at FROM cutoffs")]
        self._real_folder = lru_cache(maxsize=4096)(os.path.realpath)
        self._redact_short = lru_cache(maxsize=4096)(redact)
        self.unmanaged = 0  # Facts left out because they belong to no managed repo.

    def _finder(self, agent: str, session: str, create: bool) -> TurnFinder | None:
        if (agent, session) not in self._finders:
            known = "SELECT 1 FROM sessions WHERE agent = ? AND name = ?"
            if not create and not value(self._db, known, agent, session):
                return None
            identity = session_id(self._db, agent, session)
            self._finders[agent, session] = TurnFinder(self._db, identity, self._source)
        return self._finders[agent, session]

    def _place_edit(self, fact: Fact, here: Place | None) -> tuple[Place | None, str]:
        """An edit belongs to the repo that holds the file, wherever the agent stands."""
        if "\0" in fact.text + (fact.cwd or "") or not fact.text:
            return (here if fact.status is Status.FAILED else None), fact.text
        start = fact.cwd or (here.top if here else "")
        folder, name = os.path.split(os.path.normpath(os.path.join(start, fact.text)))
        place = self._locator.of_folder(folder)
        if place is None:
            in_no_repo = fact.status is Status.FAILED and not checkout_around(Path(folder))
            return (here if in_no_repo else None), fact.text
        path = os.path.join(self._real_folder(folder), name).removeprefix(place.top + "/")
        if here and here.top == place.top:
            return here, path
        return (self._locator.beside(here, place) if self._source == HOOK else place), path

    def _clean(self, text: str) -> str:
        # Always before cutting, which could part a secret from the name that gives it away.
        return self._redact_short(text) if len(text) < 200 else self._redact(text)

    def _detail(self, fact: Fact) -> str:
        if fact.status is Status.FAILED:
            return _tail(self._clean(_TERMINAL_CODES.sub("", fact.detail).replace("\r\n", "\n")))
        return self._clean(fact.detail) if fact.detail else ""

    def add(self, agent: str, fact: Fact, place: Place | None, at: int, origin: str = "") -> None:
        """`origin` names the spool file, for a call that has no id of its own."""
        text = fact.text
        if fact.kind is Kind.EDIT:
            place, text = self._place_edit(fact, place)
        if any(
            at < cutoff and repo in ("", place and place.repo.id) for repo, cutoff in self._cutoffs
        ):
            return
        # What is said in a managed turn is kept whole. What is done elsewhere is not kept at all.
        stray = place is None and (fact.kind in _CALLS or not fact.turn or fact.kind is Kind.RESULT)
        creates = place is not None and fact.kind not in (Kind.REPORT, Kind.RESULT)
        if stray and fact.key and fact.status is not Status.PENDING:
            self._withdraw(agent, fact)
        finder = None if stray else self._finder(agent, fact.session, creates)
        text = self._clean(text) if finder and text else ""
        prefix = f"prompt:{_fingerprint(text)}:" if fact.kind is Kind.PROMPT else ""
        creates = creates and (self._source == HOOK or not fact.subagent)
        turn = finder.find(fact, prefix, at, creates) if finder else None
        if finder is None or turn is None:
            self.unmanaged += place is None
            return
        if finder.is_forgotten(turn):
            return
        if fact.launched:
            finder.note_subagent(fact.launched, turn)
        if fact.tokens:
            if run(self._db, _UPSERT_USAGE, turn.session, fact.key, turn.id, *fact.tokens).rowcount:
                self._touched.add(turn.id)
        elif fact.kind is not Kind.RESUME:
            key = f"{prefix}{turn.id}" if prefix else self._key(fact, turn, text, origin)
            self._store(fact, self._event(fact, turn, key, text, place, at), finder.hooked)

    def _withdraw(self, agent: str, fact: Fact) -> None:
        """A call that was seen starting here has ended outside the managed repos."""
        delete = (
            "DELETE FROM events WHERE key = ? AND status = 'pending' AND session ="
            " (SELECT id FROM sessions WHERE agent = ? AND name = ?) RETURNING turn"
        )
        self._touched.update(
            row["turn"] for row in rows(self._db, delete, fact.key, agent, fact.session)
        )

    def _key(self, fact: Fact, turn: Turn, text: str, origin: str) -> str:
        if fact.kind in _CALLS or fact.kind is Kind.RESULT:
            return fact.key or f"{_NO_ID}{origin}"
        if fact.status is Status.PENDING:
            return f"{fact.kind}:{turn.id}:latest"
        return f"{fact.kind}:{turn.id}:{_fingerprint(text or fact.turn or origin)}"

    def _event(
        self, fact: Fact, turn: Turn, key: str, text: str, place: Place | None, at: int
    ) -> _Event:
        unchecked = False
        if fact.kind is Kind.COMMAND:
            committing = bool(fact.commits) or shell.may_commit(text)
            unchecked = committing or (self._source == HOOK and not shell.is_look_around(text))
            text = _shortened(text)
        branch = place and (place.branch if self._source == HOOK else fact.branch)
        return _Event(
            turn.session,
            key,
            turn.id,
            fact.kind.value,
            fact.status.value,
            self._source,
            at,
            fact.duration,
            place.repo.id if place else None,
            place.worktree if place else None,
            branch or None,
            place.head if place else None,
            fact.tool,
            text,
            self._detail(fact),
            fact.exit_code,
            fact.subagent,
            " ".join(fact.commits) or None,
            unchecked,
        )

    def _same_event(self, fact: Fact, event: _Event) -> Row | None:
        """The row that the other source wrote for this event under another key."""
        alike = "SELECT * FROM events WHERE turn = ? AND kind = ? AND NOT seen & ?"
        known = (event.turn, event.kind, event.seen)
        if fact.kind in _CALLS:
            # Without call ids, the nth run of a command is the other source's nth.
            query = f"{alike} AND text = ? AND (? OR key LIKE ? || '%') ORDER BY at"
            return first(self._db, query, *known, event.text, fact.key is None, _NO_ID)
        if fact.opens_turn and not self._take_back_queued(event):
            # The client rewords some prompts, such as those with pasted text.
            return first(self._db, f"{alike} AND at <= ? ORDER BY at", *known, event.at + SECOND)
        return None

    def _take_back_queued(self, opening: _Event) -> bool:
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
        for row in taken:
            run(self._db, "DELETE FROM events WHERE id = ?", row["id"])
            self._touched.add(row["turn"])
        return bool(taken)

    def _store(self, fact: Fact, event: _Event, hooked: bool) -> None:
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
        before = _Event(*(old[name] for name in _Event._fields))
        merged = _merged(before, event)._replace(key=key)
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
