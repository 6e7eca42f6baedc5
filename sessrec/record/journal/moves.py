"""Every `move`, by the names that it was given, and where those names lead after all of them.

The moves are played through in time order, which gives the same result on every machine.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.sql import Journal


def fold(name: str) -> str:
    """Return a name as it is compared: those that a file system may take for one are one."""
    return unicodedata.normalize("NFC", name).casefold()


class Move(NamedTuple):
    at: int
    old: str
    new: str
    agent: str = ""  # With `session`, empty unless only one session was moved.
    session: str = ""
    frees_name: bool = False  # A branch was renamed, so `old` no longer leads to the feature.


@dataclass(eq=False)
class _Known:
    """A feature, as far as the moves speak of it."""

    name: str
    merged_into: "_Known | None" = None

    def now(self) -> "_Known":
        target = self
        while target.merged_into:
            target = target.merged_into
        return target


class Routes:
    def __init__(self, moves: Iterable[Move]) -> None:
        self._by_name: dict[str, _Known] = {}
        # Names that were given to another feature: each with the time, and where it led till then.
        self._taken: list[tuple[str, int, _Known]] = []
        self._sessions: dict[tuple[str, str, _Known], _Known] = {}
        for move in moves:
            source = self._by_name.setdefault(fold(move.old), _Known(move.old)).now()
            if move.session:
                self._move_session(move, source)
            else:
                self._move(move, source)

    def _called(self, name: str) -> _Known | None:
        target = self._by_name.get(fold(name))
        return target.now() if target and fold(target.now().name) == fold(name) else None

    def _give_name(self, move: Move, target: _Known) -> None:
        holder = self._by_name.get(fold(move.new))
        if holder and holder.now() is not target:
            self._taken.append((fold(move.new), move.at, holder))
        self._by_name[fold(move.new)] = target
        target.name = move.new

    def _move(self, move: Move, source: _Known) -> None:
        target = self._called(move.new)
        if target and target is not source:
            source.merged_into = target
        else:
            self._give_name(move, source)
        if move.frees_name and fold(move.old) != fold(move.new):
            self._taken.append((fold(move.old), move.at, self._by_name.pop(fold(move.old))))

    def _move_session(self, move: Move, source: _Known) -> None:
        target = self._called(move.new)
        if target is None:
            target = _Known(move.new)
            self._give_name(move, target)
        for key, earlier in self._sessions.items():
            if key[:2] == (move.agent, move.session) and earlier.now() is source:
                self._sessions[key] = target
        self._sessions[move.agent, move.session, source] = target

    def name_then(self, name: str, at: int) -> str:
        """Return the present name of the feature that this name led to at that time."""
        for taken, until, holder in self._taken:
            if taken == fold(name) and at < until:
                return holder.now().name
        return self.name_now(name)

    def name_now(self, name: str) -> str:
        target = self._by_name.get(fold(name))
        return target.now().name if target else name

    def name_for_session(self, name: str, agent: str, session: str) -> str:
        """Return where the user has sent that session's part of a feature."""
        for (its_agent, its_session, source), target in reversed(self._sessions.items()):
            is_this_session = (its_agent, its_session) == (agent, session)
            if is_this_session and fold(source.now().name) == fold(name):
                return target.now().name
        return name

    def new_name(self, name: str, earlier: "Routes") -> str:
        """Return what the feature is called now that had this name under the earlier routes."""
        known = [(taken, until) for taken, until, _ in earlier._taken]
        for taken, until, holder in self._taken:
            if taken == fold(name) and (taken, until) not in known:
                return holder.now().name
        return self.name_now(name)


def add(db: Journal, repo: str, move: Move) -> bool:
    """Store the move, and return whether it is news. `features.follow_moves` has to come next."""
    is_news = sql.run(db, "INSERT OR IGNORE INTO moves VALUES (?, ?, ?, ?, ?, ?, ?)", repo, *move)
    if is_news:
        changes.mark(db, Subject.MOVE, repo, [move.at])
    return bool(is_news)


def of_repo(db: Journal, repo: str) -> list[Move]:
    """List the repo's moves, in an order that is the same on every machine."""
    query = f"SELECT {sql.columns(Move._fields)} FROM moves WHERE repo = ?"
    return sorted(sql.rows(db, Move, query, repo))


def routes(db: Journal, repo: str) -> Routes:
    return Routes(of_repo(db, repo))
