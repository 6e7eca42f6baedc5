"""A drain: bringing the journal and the notes up to date with all that is waiting."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from sessrec.base.errors import SessrecError, describe
from sessrec.base.worker_log import log_failure
from sessrec.config.registry import Repo
from sessrec.hooks.recipe import state_file
from sessrec.record import journal
from sessrec.record.commits import update as commits
from sessrec.record.context import RepoContext
from sessrec.record.files import placement
from sessrec.record.intake import hook_runs, intake, off_record, spool, visits, watching
from sessrec.record.intake.places import Locator
from sessrec.record.intake.transcripts import SessionReading
from sessrec.record.journal.changes import Subject
from sessrec.render.notes.publish import publish
from sessrec.service.record import DRAINED, Record
from sessrec.service.reuniting import reunite
from sessrec.views.filing import filer, renames


@dataclass
class DrainReport:
    """What a drain could not do. The next one tries again."""

    failures: list[str] = field(default_factory=list)  # Outside any one repo.
    failures_by_repo: dict[str, list[str]] = field(default_factory=dict)
    incomplete_commits: set[str] = field(default_factory=set)  # The clone lacks files of theirs.

    def failures_in(self, repos: Iterable[Repo]) -> list[str]:
        found = list(self.failures)
        for repo in repos:
            found += [f"{repo.name}: {each}" for each in self.failures_by_repo.get(repo.id, [])]
        return list(dict.fromkeys(found))


def _note_failure(record: Record, error: Exception) -> str:
    """Log the error and return it in words. Only a failure of the journal ends the drain."""
    if journal.is_database_failure(error):
        raise error
    log_failure(record.data, error, record.redact)
    if isinstance(error, SessrecError | OSError):
        return record.redact(describe(error))
    return f"a bug; see {record.data.worker_log}"


def _take_spool(record: Record, report: DrainReport) -> None:
    # In this order: a sync saves the settings before a hook can fire under them.
    files = record.waiting_events()
    record.reload_settings()
    off_record.take_marks(record.data, record.db)
    intake.take_spool(record.data, record.db, record.registry, record.redact, files)
    try:
        locator = Locator(record.data, record.db, record.registry)
        visits.review(record.data, record.db, locator, record.redact)
    except Exception as error:
        report.failures.append(_note_failure(record, error))


def _take_hook_runs(record: Record, report: DrainReport) -> None:
    try:
        notes = hook_runs.finished(record.data)
        record.reload_settings()
        hook_runs.take_notes(record.db, record.registry, record.redact, notes)
        hook_runs.tidy(record.data, record.db)
    except Exception as error:
        report.failures.append(_note_failure(record, error))


def _read_transcripts(record: Record, report: DrainReport) -> None:
    for transcript in watching.grown(record.db):
        record.reload_settings()
        locator = Locator(record.data, record.db, record.registry)
        try:
            SessionReading(record.db, locator, record.redact, live=True).read(transcript)
        except Exception as error:
            report.failures.append(_note_failure(record, error))


def _link_and_file(context: RepoContext, search_history: bool) -> None:
    try:
        if context.is_on_disk:
            with journal.transaction(context.db):
                state_file.obey(context)
            with journal.transaction(context.db):
                namings = commits.update(context, search_history)
                renames.follow(context, namings)
    finally:
        # Turns are filed even when git fails. Its part is tried again at the next event.
        with journal.transaction(context.db):
            filer.file_all(context)


def _refresh_briefing(record: Record, repo: Repo) -> None:
    arrivals = journal.texts.names_with_arrivals(record.db, repo.id)
    has_arrivals = any(name.kind == "memory" for name in arrivals)
    is_on = "memory" in (*repo.layers, *record.registry.global_layers)
    is_in_work_tree = placement.has_memories_to_take_out(repo)
    if not (has_arrivals or is_on or is_in_work_tree):
        return
    from sessrec.memory import briefing, project, store  # Late, since few repos have the layer.

    found = project.at(repo.top, record.registry)
    if found and (has_arrivals or is_in_work_tree):
        store.Store(record.db, found, record.redact).take_arrivals()
    if found and found.on:
        briefing.refresh(record.db, found, record.redact)


def _attach_awaited(record: Record) -> None:
    from sessrec.record.backup import merging

    with journal.transaction(record.db):
        merging.attach(record.db, record.registry)
    if not merging.awaited(record.db, record.registry):
        record.data.repos_awaited.unlink()


def _reunite(record: Record, report: DrainReport) -> None:
    try:
        reunite(record)
    except Exception as error:
        report.failures.append(_note_failure(record, error))


def _update_repo(
    record: Record, repo: Repo, thoroughly: bool, search_history: bool, report: DrainReport
) -> None:
    """Bring one repo up to date. Its trouble is noted, and holds up no other repo."""
    context = RepoContext(record.db, repo, record.redact)
    record.redact.include_env_files(repo.root)
    failures = report.failures_by_repo.setdefault(repo.id, [])
    problems = []
    try:
        _link_and_file(context, search_history)
    except Exception as error:
        failures.append(_note_failure(record, error))
    try:
        if context.is_on_disk and repo.active:
            problems += publish(context, everything=thoroughly)
            state_file.keep_true(context)
            _refresh_briefing(record, repo)
    except Exception as error:
        failures.append(_note_failure(record, error))
    report.incomplete_commits |= context.incomplete_commits
    in_words = "; ".join(dict.fromkeys(failures + problems))
    with journal.transaction(record.db):
        journal.repos.note_problem(record.db, repo.id, in_words or None)
        DRAINED.done(record.db, repo.id)


def _apply_new_masks(record: Record, report: DrainReport) -> None:
    record.reload_settings()
    states = record.new_masks()
    if not states:
        return
    from sessrec.service import masking  # Late, since patterns and env files seldom change.

    try:
        masking.apply_new_masks(record, states)
    except Exception as error:
        report.failures.append(_note_failure(record, error))


def drain(
    record: Record,
    thoroughly: Iterable[Repo] = (),
    also: Iterable[Repo] = (),
    searching: Iterable[Repo] = (),
) -> DrainReport:
    """Take in all that is waiting, and report what failed. Call with the drain lock held.

    Repos with no new events are left alone, but for those named. `thoroughly` also gets deleted
    notes back, and `searching` looks through git's history for commits with recorded lines.
    """
    report = DrainReport()
    thoroughly = list(thoroughly)
    if thoroughly and record.data.repos_awaited.exists():
        _attach_awaited(record)
    _reunite(record, report)
    _take_spool(record, report)
    _read_transcripts(record, report)
    _take_hook_runs(record, report)
    thorough = {repo.id for repo in thoroughly}
    searched = {repo.id for repo in searching}
    with journal.transaction(record.db):
        for repo_id in thorough | searched | {repo.id for repo in also}:
            journal.changes.mark(record.db, Subject.REPO, repo_id)
    for repo_id in record.changed_repos():
        record.reload_settings()
        if repo_id in record.registry.repos:
            repo = record.registry.repos[repo_id]
            _update_repo(record, repo, repo_id in thorough, repo_id in searched, report)
    _apply_new_masks(record, report)
    spool.tidy(record.data)
    journal.safekeeping.note_last_turn(record.data, journal.turns.last_number(record.db))
    for flag in (record.data.stalled, record.data.spool_full):
        with suppress(OSError):
            flag.unlink()
    return report
