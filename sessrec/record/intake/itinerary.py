"""Sorting out a visitor: a session that began outside the listed repos.

Only a turn that changed a listed repo is kept. That shows late in the turn, so its facts are gone
through twice: `scout` notes where each turn went, and then `route` gives each fact its places.
"""

import os
from bisect import bisect_right, insort
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sessrec.agents.facts import Fact, Kind, Status
from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.intake.places import Locator, Place
from sessrec.record.intake.turn_finder import joins_running_turn, subagent_key, turn_keys
from sessrec.record.journal import Journal
from sessrec.shell.folders import stops_of

_NOT_RUN = (Status.DECLINED, Status.CANCELLED)


@dataclass
class Visit:
    """One of a visitor's turns."""

    began: int
    places: list[Place] = field(default_factory=list)  # Those that it changed.
    is_on_record: bool = False
    has_ended: bool = False
    commands: list[tuple[int, str | None]] = field(default_factory=list)  # Times and keys.

    def add(self, place: Place) -> None:
        if not self.went_to(place):
            self.places.append(place)

    def went_to(self, place: Place) -> bool:
        return any(each.repo.id == place.repo.id for each in self.places)


class Routed(NamedTuple):
    fact: Fact
    place: Place


class Itinerary:
    def __init__(self, db: Journal, locator: Locator, agent: str) -> None:
        self._db = db
        self._locator = locator
        self._agent = agent
        self._sessions: dict[str, int | None] = {}
        self._by_key: dict[str, Visit] = {}
        self._calls: dict[str | None, list[Place]] = {}  # Where each command worked, by its key.
        self.visits: list[Visit] = []  # Earliest first.

    def scout(self, fact: Fact, at: int) -> Visit:
        visit = self._scouted(fact, at, is_first_look=True) or self._begin(fact, at)
        if fact.turn:
            self._by_key.setdefault(fact.turn, visit)
        if fact.launched:
            self._by_key[subagent_key(fact.launched)] = visit
        if fact.kind is Kind.END:
            visit.has_ended = True
        elif fact.kind is Kind.EDIT and fact.status is Status.OK:
            place = self._of_edit(fact)
            if place:
                visit.add(place)
        elif fact.kind is Kind.COMMAND:
            self._scout_command(fact, at, visit)
        return visit

    def note_commits(self) -> None:
        """Add the repos that the sessions committed in, once all facts are scouted.

        A script can commit in a repo that its command line doesn't name.
        """
        for session in filter(None, self._sessions.values()):
            for commit in journal.commits.of_session(self._db, session):
                visit = self._running_at(commit.at + SECOND)  # Git's times are whole seconds.
                place = self._locator.of_record(commit.repo, commit.worktree)
                if visit is None or place is None or visit.went_to(place):
                    continue
                later = [key for at, key in visit.commands if at >= commit.at]
                if later:
                    visit.add(place)
                    self._calls.setdefault(later[0], []).append(place)

    def route(self, fact: Fact, at: int, stamped: Place | None = None) -> list[Routed]:
        """List the places in which the fact is to be kept.

        A command comes once for each of its repos.
        """
        visit = self._scouted(fact, at, is_first_look=False)
        if visit is None or not visit.places:
            return []
        routed = []
        for number, place in enumerate(self._places_of(fact, visit)):
            if not visit.went_to(place):
                continue
            if stamped and stamped.top == place.top:
                place = stamped
            else:
                place = place._replace(branch=self._locator.branch_at(place, at))
            key = f"{fact.key}@{number}" if number and fact.key else fact.key
            routed.append(Routed(replace(fact, key=key, branch=place.branch), place))
        return routed

    def _session(self, fact: Fact) -> int | None:
        if fact.session not in self._sessions:
            found = journal.sessions.find(self._db, self._agent, fact.session)
            self._sessions[fact.session] = found
        return self._sessions[fact.session]

    def _running_at(self, at: int) -> Visit | None:
        begun = bisect_right(self.visits, at, key=lambda visit: visit.began)
        return self.visits[begun - 1] if begun else None

    def _scouted(self, fact: Fact, at: int, is_first_look: bool) -> Visit | None:
        for key in filter(None, [*turn_keys(fact), fact.hook_turn]):
            if key in self._by_key:
                return self._by_key[key]
        if joins_running_turn(fact) or not is_first_look:
            return self._running_at(at)
        return None

    def _recorded_turn(self, fact: Fact, at: int) -> int | None:
        session = self._session(fact)
        if session is None:
            return None
        for key in filter(None, [*turn_keys(fact), fact.hook_turn]):
            found = journal.turns.with_key(self._db, key, session)
            if found:
                return found.id
        if not joins_running_turn(fact):
            return None
        running = journal.turns.running_at(self._db, session, at)
        if running and not journal.events.of_kind(self._db, running, Kind.END):
            return running
        return None

    def _begin(self, fact: Fact, at: int) -> Visit:
        visit = Visit(at)
        insort(self.visits, visit, key=lambda each: each.began)
        turn = self._recorded_turn(fact, at)
        if turn:
            visit.is_on_record = True
            for event in journal.events.of_turn(self._db, turn):
                place = self._locator.of_record(event.repo, event.worktree)
                if place:
                    visit.add(place)
        return visit

    def _of_edit(self, edit: Fact) -> Place | None:
        path = os.path.normpath(os.path.join(edit.cwd or "", edit.text))
        return self._locator.of_folder(os.path.dirname(path))

    def _stops(self, command: Fact) -> list[tuple[Place, bool]]:
        folder = os.path.join(command.cwd or "", command.workdir or "")
        stops = stops_of(command.text, folder)
        located = [(self._locator.of_folder(path), only_looks) for path, only_looks in stops]
        return [(place, only_looks) for place, only_looks in located if place]

    def _scout_command(self, command: Fact, at: int, visit: Visit) -> None:
        visit.commands.append((at, command.key))
        for place, only_looks in self._stops(command):
            if not only_looks and command.status not in _NOT_RUN:
                visit.add(place)

    def _of_command(self, command: Fact) -> list[Place]:
        places = [place for place, _ in self._stops(command)]
        if command.key is None:
            return list({place.repo.id: place for place in places}.values())
        places = self._calls.get(command.key, []) + places
        self._calls[command.key] = list({place.repo.id: place for place in places}.values())
        return self._calls[command.key]

    def _of_result(self, result: Fact, visit: Visit) -> list[Place]:
        if result.key in self._calls:
            return self._calls[result.key]
        session = journal.sessions.find(self._db, self._agent, result.session)
        call = session and journal.events.with_key(self._db, session, result.key or "")
        return visit.places[:1] if call else []

    def _places_of(self, fact: Fact, visit: Visit) -> list[Place]:
        if fact.kind is Kind.COMMAND:
            return self._of_command(fact)
        if fact.kind is Kind.RESULT:
            return self._of_result(fact, visit)
        if fact.billing and fact.billing.usd_so_far:
            return []  # That total includes the turns that are left out.
        if fact.kind is Kind.TOOL:
            place = self._locator.of_transcript(fact.cwd)
            return [place] if place else []
        if fact.kind is Kind.EDIT:
            place = self._of_edit(fact)
            if place or fact.status is not Status.OK:
                return [place] if place else []
        # What is said is the turn's, and is shown in each of its repos.
        return visit.places[:1]
