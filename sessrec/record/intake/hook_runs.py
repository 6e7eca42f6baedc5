"""Taking the runs of hooks into the journal, from the runner's notes and from transcripts.

A run's notes are NAME.start, NAME.end, NAME.out and perhaps NAME.late, which runner.sh describes.
NAME starts with the runner's process id, and the files' mtimes time the run.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.facts import Fact, HookOutcome
from sessrec.base import clock
from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder
from sessrec.base.text import clipped, decode
from sessrec.config.registry import Registry
from sessrec.record import journal
from sessrec.record.intake.masks import Masks
from sessrec.record.intake.places import Locator
from sessrec.record.journal import Journal
from sessrec.record.journal.hook_runs import HookRun

DAYS_KEPT_SINGLY = 30
# How long each agent waits for a hook that names no time-out. Git waits for ever.
_USUAL_SECONDS = {"claude": 600, "codex": 600, "gemini": 60, "copilot": 30}
_USUAL_SECONDS_BY_EVENT = {("claude", "UserPromptSubmit"): 30}
_MINUTE = 60 * SECOND
_LONGEST_RUN = 24 * 60 * _MINUTE  # After this, its process id must have gone to another.
_MILLISECOND = SECOND // 1000
_LONGEST_COMMAND = 300
_LONGEST_EVENT = 50
# NAME.start goes last. While it is there, no other run takes the name.
_SUFFIXES = (".out", ".late", ".end", ".start")


class _File(NamedTuple):
    text: str
    at: int


class Notes(NamedTuple):
    """What the runner has noted of one run."""

    path: Path  # Of NAME.start.
    fields: dict[str, str]
    started: int
    end: _File | None
    is_late: bool

    @property
    def limit(self) -> int | None:
        """How long the agent would wait for the hook, if that is known."""
        with suppress(KeyError, ValueError, OverflowError):
            agent, event = self.fields["agent"], self.fields["event"]
            usual = _USUAL_SECONDS_BY_EVENT.get((agent, event)) or _USUAL_SECONDS.get(agent)
            seconds = self.fields["timeout"] or usual
            return int(float(seconds) * SECOND) if seconds else None
        return None


def _read(path: Path) -> _File | None:
    with suppress(FileNotFoundError):
        return _File(decode(path.read_bytes()).strip(), path.stat().st_mtime_ns)
    return None


def _notes_at(path: Path) -> Notes | None:
    start = _read(path)
    if start is None:
        return None
    lines = [line.partition("=") for line in start.text.split("\n")]
    fields = {key: value for key, _, value in lines}
    end = _read(path.with_suffix(".end"))
    return Notes(path, fields, start.at, end, path.with_suffix(".late").exists())


def _has_a_runner(path: Path) -> bool:
    try:
        os.kill(int(path.name.partition("-")[0]), 0)
    except (OSError, ValueError, OverflowError):
        return False
    return True


def _has_output(notes: Notes) -> bool:
    with suppress(FileNotFoundError):
        return notes.path.with_suffix(".out").stat().st_size > 0
    return False


def _is_over(notes: Notes, has_a_runner: bool) -> bool:
    """Tell whether the runner is done with a run's files.

    Deleting them early would lose the hook's answer. A runner in a sandbox has a process id that
    means nothing here, so a missing process is not enough.
    """
    now = time.time_ns()
    if notes.end:
        return now - notes.end.at > _MINUTE or not (has_a_runner or _has_output(notes))
    if has_a_runner:
        return now - notes.started > _LONGEST_RUN
    # Git's hooks answer without a file.
    return notes.limit is None or now - notes.started > notes.limit


def finished(data: DataFolder) -> list[Notes]:
    """List the notes of the runs that are over."""
    found = []
    for path in data.runs.glob("*.start"):
        has_a_runner = _has_a_runner(path)  # First, or it could write its end and go unseen.
        notes = _notes_at(path)
        if notes and _is_over(notes, has_a_runner):
            found.append(notes)
    return found


def is_under_way(data: DataFolder, repo: str, hook: str, agent: str) -> bool:
    """Tell whether the hook has started a run that is not in the journal yet."""
    wanted = {"repo": repo, "id": hook, "agent": agent}
    waiting = filter(None, map(_notes_at, data.runs.glob("*.start")))
    return any(wanted.items() <= notes.fields.items() for notes in waiting)


def _result(notes: Notes) -> tuple[HookOutcome, int | None]:
    """Return how a run ended, and how long it took if it was let run its course."""
    end, limit = notes.end, notes.limit
    if end is None:
        return (HookOutcome.TIMEOUT, limit) if notes.is_late else (HookOutcome.INTERRUPTED, None)
    duration = max(end.at - notes.started, 0)
    if end.text in list(HookOutcome):
        return HookOutcome(end.text), duration
    # The agent's clock starts a little before the runner does.
    if limit and duration >= limit - min(SECOND, limit // 4):
        return HookOutcome.TIMEOUT, duration
    return HookOutcome.INTERRUPTED, None


def _in_milliseconds(duration: int | None) -> int | None:
    return None if duration is None else round(duration / _MILLISECOND)


def _store(db: Journal, runs: list[tuple[str, HookRun]]) -> None:
    """Store runs, each given with its name, but for those from a time that was forgotten."""
    cutoffs = journal.cutoffs.in_force(db)
    for name, run in runs:
        if not any(cutoff.covers(run.repo, run.at) for cutoff in cutoffs):
            journal.hook_runs.add(db, name, run)


def _as_stored(command: str, redact: Masks) -> str:
    return clipped(" ".join(redact(command).split()), _LONGEST_COMMAND)


def _as_a_run(notes: Notes, redact: Masks) -> HookRun:
    outcome, duration = _result(notes)
    return HookRun(
        repo=notes.fields["repo"],
        id=notes.fields["id"],
        command=_as_stored(notes.fields.get("shown_as", ""), redact),
        agent=notes.fields.get("agent", ""),
        event=notes.fields.get("event", ""),
        outcome=outcome,
        at=notes.started,
        milliseconds=_in_milliseconds(duration),
    )


def take_notes(db: Journal, registry: Registry, redact: Masks, all_notes: list[Notes]) -> None:
    """Store these runs and delete their notes. If that is cut short, none is stored twice."""
    runs = []
    for notes in all_notes:
        if notes.fields.get("repo") in registry.repos and notes.fields.get("id"):
            runs.append((f"{notes.path.name} {notes.started}", _as_a_run(notes, redact)))
    if runs:
        with journal.transaction(db):
            _store(db, runs)
    for notes in all_notes:
        for suffix in _SUFFIXES:
            notes.path.with_suffix(suffix).unlink(missing_ok=True)


def take_told(
    db: Journal, locator: Locator, redact: Masks, agent: str, facts: Iterable[Fact]
) -> None:
    """Store the runs that a transcript tells of. Call inside a transaction."""
    runs = []
    for fact in facts:
        place = locator.of_transcript(fact.cwd)
        if place is None or fact.at is None:
            continue
        redact.include_env_files(place.top)
        run = HookRun(
            repo=place.repo.id,
            id="",
            command=_as_stored(fact.text, redact),
            agent=agent,
            event=clipped(fact.tool or "", _LONGEST_EVENT),
            outcome=str(fact.outcome),
            at=fact.at,
            milliseconds=_in_milliseconds(fact.duration),
        )
        runs.append((str(fact.key), run))
    _store(db, runs)


def tidy(data: DataFolder, db: Journal) -> None:
    """Sum up old runs, and delete the files that runs left after their notes were taken."""
    for path in data.runs.glob("*"):
        if not path.with_suffix(".start").exists() and not _has_a_runner(path):
            path.unlink(missing_ok=True)
    before = clock.days_until(time.time_ns(), DAYS_KEPT_SINGLY).since
    if journal.hook_runs.has_single_runs(db, before):
        with journal.transaction(db):
            journal.hook_runs.sum_up(db, before)
