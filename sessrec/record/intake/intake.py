"""Moving events from the spool into the journal, each exactly once."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from sessrec.agents.facts import HookReport, Unreadable
from sessrec.agents.json_input import MAX_BYTES, json_object
from sessrec.agents.table import AGENTS, read_hook
from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder
from sessrec.base.text import decode
from sessrec.base.worker_log import log_failure
from sessrec.config.registry import Registry
from sessrec.record import journal
from sessrec.record.intake import spool, transcripts, visits, watching
from sessrec.record.intake.masks import Masks
from sessrec.record.intake.places import Locator, Place
from sessrec.record.intake.recorder import Recorder
from sessrec.record.intake.spool import SpoolEvent, SpoolFile
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import UNVERIFIED_MERGE, WhereMade
from sessrec.record.journal.events import HOOK

_BATCH = 200
_COPIES_ARRIVE_WITHIN = 3600 * SECOND
_SHA = r"[0-9a-f]{40,64}"


def _committing_session(db: Journal, event: SpoolEvent) -> int | None:
    sessions = []
    for agent, name in event.sessions.items():
        if agent in AGENTS:
            users_session = journal.sessions.parent_of(db, agent, name) or name
            sessions.append(journal.sessions.find_or_add(db, agent, users_session))
    # An agent started from another's shell inherits its variable. The inner one began later.
    return max(sessions, key=lambda session: journal.turns.latest_start(db, session), default=None)


def _take_git_event(db: Journal, event: SpoolEvent, place: Place) -> None:
    where = WhereMade(place.repo.id, event.at, place.worktree, place.branch)
    session = _committing_session(db, event)
    hook, head = event["event"], event["head"]
    has_head = re.fullmatch(_SHA, head)
    is_squash = event["argument"] == "1"  # Which makes no commit.
    # A rebase's commits count only once it finishes, since it may be aborted.
    if hook == "post-commit" and has_head and not event["rebasing"]:
        journal.commits.add_hooked(db, where, head, session)
    elif hook == "post-merge" and has_head and not is_squash:
        journal.commits.add_hooked(db, where, head, session, UNVERIFIED_MERGE)
    elif hook == "post-rewrite":
        kind = "amend" if event["argument"] == "amend" else "rebase"
        if kind == "rebase" or not event["rebasing"]:
            pairs = re.findall(rf"(?m)^({_SHA}) ({_SHA})", decode(event.payload))
            journal.rewrites.add(db, where, kind, pairs)


def _is_second_copy(db: Journal, agent: str, report: HookReport, at: int) -> bool:
    if not report.identity:
        return False
    digest = hashlib.sha256(f"{agent} {report.session} {report.identity}".encode()).digest()
    return not journal.deliveries.is_first_copy(db, digest[:16], at)


def _watch_visitors(db: Journal, event: SpoolEvent, place: Place, locator: Locator) -> None:
    """Watch the transcript of a session that began elsewhere and committed here.

    No hook fires in such a session, but its commit names it.
    """
    if AGENTS.keys().isdisjoint(place.repo.layers):
        return  # Only commits are wanted here.
    for agent, name in event.sessions.items():
        if agent not in AGENTS or not re.fullmatch(r"[\w-]+", name):
            continue
        session = journal.sessions.find(db, agent, name)
        if session and journal.sessions.is_hooked(db, session):
            continue
        for format in AGENTS[agent].formats:
            for path in format.of_session(name):
                transcript = watching.of_live_session(agent, path)
                if transcript and transcripts.is_visitor(transcript, locator):
                    watching.watch(db, agent, [str(path)])


class _Intake:
    """Stores some spool files, all in one transaction."""

    def __init__(self, data: DataFolder, db: Journal, registry: Registry, redact: Masks) -> None:
        self._data = data
        self._db = db
        self._registry = registry
        self._locator = Locator(data, db, registry)
        self._recorder = Recorder(db, self._locator, redact, HOOK)
        self.unreadable: dict[SpoolFile, str] = {}  # Each with the cause.
        self.to_hold: dict[SpoolFile, Path] = {}  # Each with its folder.

    def store(self, files: list[SpoolFile]) -> None:
        with journal.transaction(self._db):
            for file in files:
                if not journal.deliveries.mark_taken(self._db, file.name):
                    continue
                try:
                    self._take(file)
                except Unreadable as error:
                    self.unreadable[file] = str(error)
                if file in self.unreadable or file in self.to_hold:
                    journal.deliveries.unmark_taken(self._db, file.name)
            self._recorder.finish()

    def _take(self, file: SpoolFile) -> None:
        db = self._db
        event = spool.read(file, MAX_BYTES)
        if event["probe"]:
            place = self._locator.of_event(event)
            journal.deliveries.note_probe(db, event["probe"], place.repo.id if place else None)
            return
        if event["source"] == "git":
            place = self._locator.of_event(event)
            if place:
                _take_git_event(db, event, place)
                _watch_visitors(db, event, place, self._locator)
        else:
            place = self._take_agent_event(file, event)
        if place:
            journal.repos.note_fired(db, place.repo.id, event["source"], event.at)

    def _is_visiting(self, event: SpoolEvent, place: Place | None, held_in: Path) -> bool:
        if event["source"] not in self._registry.global_layers:
            return False
        if place is None or held_in.exists() or held_in in self.to_hold.values():
            return True
        return bool(event["started"]) and self._locator.of_folder(event["started"]) is None

    def _take_agent_event(self, file: SpoolFile, event: SpoolEvent) -> Place | None:
        db = self._db
        report = read_hook(event["source"], event["event"], json_object(event.payload))
        agent = report.agent or event["source"]
        journal.sessions.note_on_record(db, report.session, event.at)
        place = self._locator.of_event(event, report.cwd)
        held_in = visits.folder_of(self._data, agent, report.session)
        if self._is_visiting(event, place, held_in):
            self.to_hold[file] = held_in
            return None
        if place and _is_second_copy(db, agent, report, event.at):
            return place
        # A subagent's own subagent names it as the session.
        parent = journal.sessions.parent_of(db, agent, report.session)
        for number, fact in enumerate(report.facts):
            if parent:
                fact.session = parent
                fact.subagent = fact.subagent or report.session
            self._recorder.add(agent, fact, place, event.at, f"{event.name}#{number}")
        if place:
            journal.sessions.note_start(db, report.session, event.at)
            watching.watch(db, agent, report.transcripts)
        return place


def _take_batch(
    data: DataFolder,
    db: Journal,
    registry: Registry,
    redact: Masks,
    files: list[SpoolFile],
) -> None:
    intake = _Intake(data, db, registry, redact)
    try:
        intake.store(files)
    except Exception as error:
        if journal.is_database_failure(error):
            raise
        if len(files) > 1:
            # One event that trips a bug must not hold up the others.
            for file in files:
                _take_batch(data, db, registry, redact, [file])
            return
        log_failure(data, error, redact)
        intake.unreadable[files[0]] = "a bug in sessrec, which worker.log names"
    for file in files:
        with suppress(FileNotFoundError):
            if file in intake.unreadable:
                spool.set_aside(data, file, intake.unreadable[file])
            elif file in intake.to_hold:
                visits.hold(file, intake.to_hold[file])
            else:
                os.unlink(file.path)


def take_spool(
    data: DataFolder,
    db: Journal,
    registry: Registry,
    redact: Masks,
    files: list[SpoolFile],
) -> None:
    """Store the waiting files and delete them.

    Call with the drain lock held, and with all of them.
    """
    if not files:
        return
    for start in range(0, len(files), _BATCH):
        _take_batch(data, db, registry, redact, files[start : start + _BATCH])
    journal.deliveries.clear_taken(db)
    journal.deliveries.expire_copies(db, before=files[0].at - _COPIES_ARRIVE_WITHIN)
