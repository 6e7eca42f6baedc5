"""flush, status, start, stop, move and title."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.clock import ALWAYS
from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.text import storable, visible
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files import placement
from sessrec.record.intake import spool
from sessrec.record.intake.places import Place
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.moves import Move
from sessrec.record.journal.titles import Title
from sessrec.service import choosing, new_clones
from sessrec.service.catching_up import reading
from sessrec.service.drain import drain
from sessrec.service.record import Record
from sessrec.views.filing import filing_table, names, recordings
from sessrec.views.results import ReadResult, internal
from sessrec.views.story.titles import Heading

_LONGEST_TITLE = 200


@dataclass(frozen=True)
class FlushResult:
    events: int


@dataclass
class CurrentWork(ReadResult):
    repo: str
    branch: str | None
    feature: str
    manual: bool
    notes: Path
    turns: int
    commits: int
    settings: Repo = internal()
    started_by_hand_at: int | None = internal()


@dataclass(frozen=True)
class StartResult:
    feature: str
    stopped: str | None


@dataclass(frozen=True)
class StopResult:
    stopped: str | None


@dataclass(frozen=True)
class MoveResult:
    feature: str
    to: str
    merged: bool
    session: str | None


@dataclass(frozen=True)
class TitleResult:
    feature: str
    title: str
    cleared: bool


def flush(record: Record) -> FlushResult:
    new_clones.auto_sync(record)
    with record.locked():
        waiting = len(spool.waiting(record.data))
        drain(record, thoroughly=record.registry.active())
        problems = []
        for repo in record.registry.active():
            problem = journal.repos.problem(record.db, repo.id)
            if problem:
                problems.append(f"{repo.name}: {problem}")
    if problems:
        fix = "The journal has it all. `sessrec audit` gives the fix."
        raise SessrecError("\n".join(problems), fix)
    return FlushResult(waiting)


def take_probes(record: Record, tokens: Collection[str]) -> dict[str, str | None]:
    """Take the repo that each of the audit's probes reached by way of the launcher's worker."""
    arrived = journal.deliveries.probes(record.db)
    with record.locked():
        drain(record)  # Whatever that worker didn't take.
        journal.deliveries.delete_probes(record.db, tokens)
    return arrived


def wait_for_other_writers(record: Record) -> None:
    with record.locked():
        pass


def current_work(record: Record, repo: str | None) -> CurrentWork:
    """Describe the feature that work here goes to now, and what it has so far."""
    place = choosing.place(record, repo)
    db = record.db
    with reading(record, [place.repo], visit=True) as more_coming:
        recording = journal.recordings.running(db, place.repo.id, place.worktree)
        if recording:
            name = journal.features.current_name(db, place.repo.id, recording.name)
        else:
            context = RepoContext(db, place.repo, record.redact)
            name = names.automatic_feature(context, place.branch)
        turns = commits = 0
        for totals in filing_table.feature_totals(db, place.repo.id, ALWAYS):
            if totals.name == name:
                turns, commits = totals.turns, totals.commits
    return CurrentWork(
        repo=place.repo.name,
        branch=place.branch,
        feature=name,
        manual=recording is not None,
        notes=placement.notes_file(place.repo, name),
        turns=turns,
        commits=commits,
        settings=place.repo,
        started_by_hand_at=recording.started if recording else None,
        more_coming=more_coming,
    )


def _stop_running(record: Record, place: Place) -> str | None:
    """Stop the worktree's manual recording, and return its feature if there was one."""
    drain(record, also=[place.repo])
    running = journal.recordings.running(record.db, place.repo.id, place.worktree)
    if running is None:
        return None
    journal.recordings.stop(record.db, place.repo.id, place.worktree, time.time_ns())
    return journal.features.current_name(record.db, place.repo.id, running.name)


def start(record: Record, name: str, repo: str | None) -> StartResult:
    names.check_name(name)
    with record.locked():
        place = choosing.place(record, repo)
        stopped = _stop_running(record, place)
        context = RepoContext(record.db, place.repo, record.redact)
        recordings.start(context, place.worktree, name, time.time_ns(), place.branch)
        drain(record, also=[place.repo])
    return StartResult(name, stopped)


def stop(record: Record, repo: str | None) -> StopResult:
    with record.locked():
        place = choosing.place(record, repo)
        stopped = _stop_running(record, place)
        drain(record, also=[place.repo])
    return StopResult(stopped)


def _move_session(record: Record, feature: FeatureRow, session: str, new: str) -> MoveResult:
    db = record.db
    sessions = [journal.sessions.get(db, each) for each in filing_table.by_session(db, feature.id)]
    agents = {each.name: each.agent for each in sessions}
    chosen = choosing.session(agents, session)
    target = journal.features.called(db, feature.repo, new)
    if target != feature:
        name = target.name if target else new
        move = Move(time.time_ns(), feature.name, name, agents[chosen], chosen)
        journal.features.move(db, feature.repo, move)
    return MoveResult(feature.name, new, merged=False, session=chosen)


def _move_feature(record: Record, feature: FeatureRow, new: str) -> MoveResult:
    target = journal.features.called(record.db, feature.repo, new)
    merged = target not in (None, feature)
    name = target.name if target and merged else new
    journal.features.move(record.db, feature.repo, Move(time.time_ns(), feature.name, name))
    return MoveResult(feature.name, new, merged, session=None)


def move(
    record: Record, feature: str, new: str, session: str | None, repo: str | None
) -> MoveResult:
    names.check_name(new)
    with record.locked():
        chosen = choosing.repo(record, repo)
        drain(record, thoroughly=[chosen])
        with journal.transaction(record.db):
            source = names.require(record.db, chosen.id, feature)
            if session is None:
                result = _move_feature(record, source, new)
            else:
                result = _move_session(record, source, session, new)
        drain(record)
    return result


def title(record: Record, feature: str, text: str, repo: str | None) -> TitleResult:
    """Give a feature the user's title. An empty text takes that away again."""
    line = visible(" ".join(record.redact(storable(text)).split()))
    if len(line) > _LONGEST_TITLE:
        problem = f"a title can have {_LONGEST_TITLE} characters, and this has {len(line)}"
        raise UsageError(problem, "Longer text can go in the feature's raw.md.")
    db = record.db
    with record.locked():
        chosen = choosing.repo(record, repo)
        drain(record, thoroughly=[chosen])
        with journal.transaction(db):
            row = names.require(db, chosen.id, feature)
            # A restored title may come from a machine whose clock is ahead.
            after_others = [each.at + 1 for each in journal.titles.of_repo(db, chosen.id)]
            at = max([time.time_ns(), *after_others])
            journal.titles.add(db, chosen.id, Title(at, row.name, line))
            journal.titles.settle(db, chosen.id)
        drain(record)
        return TitleResult(row.name, Heading(db, row).title(), cleared=not line)
