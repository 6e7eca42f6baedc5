"""Moving events from the spool into the journal, each exactly once."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress

from sessrec.agents import AGENTS, read_hook
from sessrec.agents.facts import Unreadable
from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder
from sessrec.base.worker_log import log_failure
from sessrec.config.registry import Registry
from sessrec.record import checkpoints, spool, subagents, transcripts
from sessrec.record.decoding import MAX_BYTES, json_object
from sessrec.record.journal import (
    HOOK,
    Journal,
    is_unavailable,
    mark_pending,
    run,
    transaction,
    value,
)
from sessrec.record.places import Locator, Place
from sessrec.record.recorder import Recorder
from sessrec.record.spool import SpoolEvent, Waiting
from sessrec.record.turns import session_id
from sessrec.record.vitals import note_fired

_BATCH = 200
_ECHO_NANOSECONDS = 3600 * SECOND
_SHA = r"[0-9a-f]{40,64}"


def _git_event(db: Journal, event: SpoolEvent, place: Place) -> None:
    sighting = checkpoints.Sighting(place.repo.id, event.at, place.worktree, place.branch)
    sessions = [
        session_id(db, agent, subagents.parent_of(db, agent, name) or name)
        for agent, name in event.sessions
        if agent in AGENTS
    ]
    # An agent started from another's shell inherits its variable. The inner one began later.
    latest = "SELECT coalesce(max(started), 0) FROM turns WHERE session = ?"
    session = max(sessions, key=lambda one: value(db, latest, one), default=None)
    is_commit = bool(re.fullmatch(_SHA, event["head"]))
    # A rebase's commits count only once it finishes, since it may be aborted.
    if event["event"] == "post-commit" and is_commit and not event["rebasing"]:
        checkpoints.add_hooked(db, sighting, event["head"], session)
    elif event["event"] == "post-merge" and is_commit and event["argument"] != "1":
        checkpoints.add_hooked(db, sighting, event["head"], session, checkpoints.UNVERIFIED_MERGE)
    elif event["event"] == "post-rewrite":
        kind = "amend" if event["argument"] == "amend" else "rebase"
        if kind == "rebase" or not event["rebasing"]:
            pairs = re.findall(rf"(?m)^({_SHA}) ({_SHA})", event.payload.decode(errors="replace"))
            checkpoints.add_rewrites(db, sighting, kind, pairs)


def _agent_event(
    db: Journal, event: SpoolEvent, locator: Locator, recorder: Recorder
) -> Place | None:
    report = read_hook(event["source"], event["event"], json_object(event.payload))
    name, place = report.agent or event["source"], locator.of_event(event, report.cwd)
    if report.identity and place:
        echo = hashlib.sha256(f"{name} {report.session} {report.identity}".encode()).digest()[:16]
        if not run(db, "INSERT OR IGNORE INTO echoes VALUES (?, ?)", echo, event.at).rowcount:
            return place
    # A subagent's own subagent names it as the session.
    parent = subagents.parent_of(db, name, report.session) if report.facts else None
    for number, fact in enumerate(report.facts):
        if parent:
            fact.session, fact.subagent = parent, fact.subagent or report.session
        recorder.add(name, fact, place, event.at, f"{event.name}#{number}")
    for path in report.transcripts if place else ():
        if os.path.isabs(path) and "\0" not in path:
            transcripts.watch(db, name, path)
    return place


def _take(db: Journal, event: SpoolEvent, locator: Locator, recorder: Recorder) -> None:
    if event["probe"]:
        place = locator.of_event(event)
        run(db, "REPLACE INTO probes VALUES (?, ?)", event["probe"], place and place.repo.id)
        return
    if event["source"] != "git":
        place = _agent_event(db, event, locator, recorder)
    elif place := locator.of_event(event):
        _git_event(db, event, place)
    if place:
        mark_pending(db, place.repo.id)
        note_fired(db, place.repo.id, event["source"], event.at)


def _take_batch(
    data: DataFolder,
    db: Journal,
    registry: Registry,
    redact: Callable[[str], str],
    files: list[Waiting],
) -> None:
    locator = Locator(data, db, registry)
    recorder = Recorder(db, locator, redact, HOOK)
    unreadable = []
    try:
        with transaction(db):
            for file in files:
                if not run(db, "INSERT OR IGNORE INTO drained VALUES (?)", file.name).rowcount:
                    continue
                try:
                    _take(db, spool.read(file, MAX_BYTES), locator, recorder)
                except Unreadable:
                    unreadable.append(file)
                    run(db, "DELETE FROM drained WHERE name = ?", file.name)
            recorder.finish()
    except Exception as error:
        if is_unavailable(error):
            raise
        if len(files) > 1:
            # One event that trips a bug must not hold up the others.
            for file in files:
                _take_batch(data, db, registry, redact, [file])
            return
        log_failure(data, error, redact)
        unreadable = files
    for file in files:
        with suppress(FileNotFoundError):
            if file in unreadable:
                spool.set_aside(data, file)
            else:
                os.unlink(file.path)


def take_spool(
    data: DataFolder,
    db: Journal,
    registry: Registry,
    redact: Callable[[str], str],
    files: list[Waiting],
) -> None:
    """Call with the drain lock held, and with every file that is waiting."""
    for start in range(0, len(files), _BATCH):
        _take_batch(data, db, registry, redact, files[start : start + _BATCH])
    if files:
        run(db, "DELETE FROM drained")
        run(db, "DELETE FROM echoes WHERE at < ?", files[0].at - _ECHO_NANOSECONDS)
