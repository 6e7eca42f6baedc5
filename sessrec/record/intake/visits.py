"""Holding a visitor's hook events until its turn changes a listed repo, or ends without."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.facts import HookReport, Unreadable
from sessrec.agents.json_input import MAX_BYTES, json_object
from sessrec.agents.table import AGENTS, read_hook
from sessrec.base.paths import DataFolder
from sessrec.record import journal
from sessrec.record.intake import spool, watching
from sessrec.record.intake.itinerary import Itinerary, Visit
from sessrec.record.intake.masks import Masks
from sessrec.record.intake.places import Locator
from sessrec.record.intake.recorder import Recorder
from sessrec.record.intake.spool import SpoolEvent, SpoolFile
from sessrec.record.journal import Journal
from sessrec.record.journal.events import HOOK

_LONGEST_WAIT_SECONDS = 6 * 3600  # For the end of a turn whose client may have been killed.


class _Held(NamedTuple):
    file: SpoolFile
    event: SpoolEvent
    report: HookReport


def folder_of(data: DataFolder, agent: str, session: str) -> Path:
    """Return the folder that holds a session's waiting events.

    It exists only while there are some.
    """
    return data.visits / hashlib.sha256(f"{agent} {session}".encode()).hexdigest()[:16]


def hold(file: SpoolFile, folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    os.replace(file.path, folder / file.name)


def _held_in(folder: Path) -> list[_Held]:
    held = []
    for file in spool.files_in(folder):
        try:
            event = spool.read(file, MAX_BYTES)
            report = read_hook(event["source"], event["event"], json_object(event.payload))
        except Unreadable:  # It could be read when it was put here.
            os.unlink(file.path)
        else:
            held.append(_Held(file, event, report))
    return held


def _is_over(session: list[_Held], agent: str) -> bool:
    latest = session[-1]
    endings = [event.name for event in AGENTS[agent].events if event.is_last]
    return latest.event["event"] in endings or latest.file.age_in_seconds > _LONGEST_WAIT_SECONDS


def _record(
    db: Journal, held: _Held, itinerary: Itinerary, locator: Locator, recorder: Recorder
) -> None:
    _, event, report = held
    agent = report.agent or event["source"]
    stamped = locator.of_event(event, report.cwd)
    for number, fact in enumerate(report.facts):
        for copy, (routed, place) in enumerate(itinerary.route(fact, event.at, stamped)):
            recorder.add(agent, routed, place, event.at, f"{event.name}#{number}@{copy}")
            journal.repos.note_fired(db, place.repo.id, event["source"], event.at)
    watching.watch(db, agent, report.transcripts)


def _settle(db: Journal, session: list[_Held], locator: Locator, redact: Masks) -> list[_Held]:
    """Record the held events whose turn has changed a repo, and return all that are done with."""
    agent = session[0].report.agent or session[0].event["source"]
    itinerary = Itinerary(db, locator, agent)
    visits: list[Visit | None] = []
    for _, event, report in session:
        scouted = [itinerary.scout(fact, event.at) for fact in report.facts]
        visits.append(next(iter(scouted), None))
    itinerary.note_commits()
    is_over = _is_over(session, agent)
    done = []
    with journal.transaction(db):
        recorder = Recorder(db, locator, redact, HOOK)
        for held, visit in zip(session, visits, strict=True):
            if visit and visit.places:
                _record(db, held, itinerary, locator, recorder)
            elif visit and visit is itinerary.visits[-1] and not visit.has_ended and not is_over:
                continue
            done.append(held)
        recorder.finish()
    return done


def review(data: DataFolder, db: Journal, locator: Locator, redact: Masks) -> None:
    """Record or drop the held events that can be judged by now. Call with the drain lock held."""
    for folder in sorted(data.visits.glob("*")):
        session = _held_in(folder)
        for held in _settle(db, session, locator, redact) if session else []:
            os.unlink(held.file.path)
        with suppress(OSError):
            folder.rmdir()
