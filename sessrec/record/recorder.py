"""Turning an agent's facts into events: placed in a repo and a turn, redacted and cut to size."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from sessrec.agents.facts import Fact, Kind, Status
from sessrec.git.checkouts import checkout_around
from sessrec.record import shell, subagents
from sessrec.record.events import CALLS, NO_ID, Event, EventWriter
from sessrec.record.journal import (
    HOOK,
    Journal,
    rows,
    value,
)
from sessrec.record.places import Locator, Place
from sessrec.record.turns import Turn, TurnFinder, session_id

MAX_COMMAND_CHARACTERS = 20_000
TAIL_LINES, TAIL_CHARACTERS = 40, 4_000
_ONLY_LINKS = frozenset({Kind.RESUME, Kind.LAUNCH})
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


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


class Recorder:
    """Use inside a transaction, and call `finish` before it commits."""

    def __init__(
        self, db: Journal, locator: Locator, redact: Callable[[str], str], source: int
    ) -> None:
        self._db, self._locator, self._redact, self._source = db, locator, redact, source
        self._finders: dict[tuple[str, str], TurnFinder] = {}
        self._events = EventWriter(db)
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

    def clean_detail(self, fact: Fact) -> None:
        """`add` does this too. It needs no journal, so an import does it on the other core."""
        if fact.detail and not fact.detail_is_clean:
            if fact.status is Status.FAILED:
                shown = _TERMINAL_CODES.sub("", fact.detail).replace("\r\n", "\n")
                fact.detail = _tail(self._clean(shown))
            else:
                fact.detail = self._clean(fact.detail)
            fact.detail_is_clean = True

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
        stray = place is None and (fact.kind in CALLS or not fact.turn or fact.kind is Kind.RESULT)
        creates = place is not None and fact.kind not in (Kind.REPORT, Kind.RESULT)
        if stray and fact.key and fact.status is not Status.PENDING:
            self._events.withdraw(agent, fact)
        finder = None if stray else self._finder(agent, fact.session, creates)
        text = self._clean(text) if finder and text else ""
        prefix = ""
        if fact.kind is Kind.PROMPT or fact.hook_text:
            as_hooked = self._clean(fact.hook_text) if finder and fact.hook_text else text
            prefix = f"prompt:{_fingerprint(as_hooked)}:"
            if finder and self._source == HOOK and finder.was_machine_text(prefix, at):
                return
        creates = creates and (self._source == HOOK or not fact.subagent)
        turn = finder.find(fact, prefix, at, creates) if finder else None
        if finder is None or turn is None:
            self.unmanaged += place is None
            return
        if finder.is_forgotten(turn):
            return
        if fact.launched:
            finder.note_subagent(fact.launched, turn)
            subagents.adopt_commits(self._db, agent, fact.launched, turn.session)
        if fact.tokens:
            self._events.count_tokens(turn, fact.key, fact.tokens)
        elif fact.kind not in _ONLY_LINKS:
            key = f"{prefix}{turn.id}" if prefix else self._key(fact, turn, text, origin)
            self._events.store(fact, self._event(fact, turn, key, text, place, at), finder.hooked)
        elif prefix and finder.hooked and (mistaken := finder.take_back(prefix, turn, at)):
            self._events.fold(mistaken, turn)

    def _key(self, fact: Fact, turn: Turn, text: str, origin: str) -> str:
        if fact.kind in CALLS or fact.kind is Kind.RESULT:
            return fact.key or f"{NO_ID}{origin}"
        if fact.status is Status.PENDING:
            return f"{fact.kind}:{turn.id}:latest"
        return f"{fact.kind}:{turn.id}:{_fingerprint(text or fact.turn or origin)}"

    def _event(
        self, fact: Fact, turn: Turn, key: str, text: str, place: Place | None, at: int
    ) -> Event:
        self.clean_detail(fact)
        unchecked = False
        if fact.kind is Kind.COMMAND:
            committing = bool(fact.commits) or shell.may_commit(text)
            unchecked = committing or (self._source == HOOK and not shell.is_look_around(text))
            text = _shortened(text)
        branch = place and (place.branch if self._source == HOOK else fact.branch)
        return Event(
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
            fact.detail,
            fact.exit_code,
            fact.subagent,
            " ".join(fact.commits) or None,
            unchecked,
        )

    def finish(self) -> None:
        self._events.finish()
