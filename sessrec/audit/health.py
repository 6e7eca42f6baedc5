"""Checks on sessrec's own state: its settings, its spool and its journal."""

import os
import stat
from contextlib import suppress

from sessrec import journal
from sessrec.agents import AGENTS
from sessrec.agents.facts import Unreadable
from sessrec.agents.json_input import MAX_BYTES
from sessrec.base import clock
from sessrec.base.paths import DataFolder, abbreviate, real, shell_word
from sessrec.base.text import counted
from sessrec.config.load import Config
from sessrec.config.registry import Registry, Repo
from sessrec.ingest import spool
from sessrec.journal import Journal
from sessrec.planner.findings import Finding

_STUCK_AFTER_SECONDS = 600


def _is_overdue(file: spool.SpoolFile) -> bool:
    """An event in the middle of a turn starts no worker, so it may wait for any time."""
    if file.age_in_seconds <= _STUCK_AFTER_SECONDS:
        return False
    try:
        event = spool.read(file, MAX_BYTES)
    except Unreadable:
        return False
    agent = AGENTS.get(event["source"])
    if agent is None:
        return event["source"] == "git"
    return any(hook.wakes and hook.name == event["event"] for hook in agent.events)


def of_settings(config: Config, registry: Registry) -> list[Finding]:
    if registry.config is None:
        return []
    if registry.config != str(real(config.file)) and registry.is_in_use():
        detail = f"the data folder belongs to another config, {registry.config}"
        return [Finding("config", "blocked", detail, "sessrec sync --force")]
    if registry.redact_patterns != config.settings.redact.patterns:
        detail = "the [redact] patterns have changed, and the worker still uses the old ones"
        return [Finding("config", "outdated", detail, "sessrec sync")]
    if registry.memory != config.memory():
        detail = "the [memory] settings have changed, and the hooks still use the old ones"
        return [Finding("config", "outdated", detail, "sessrec sync")]
    return []


def of_losses(data: DataFolder) -> list[Finding]:
    """Events that the launcher could not write, or can't now."""
    is_read_only = data.spool.is_dir() and not data.spool.stat().st_mode & stat.S_IWUSR
    if data.spool.exists() and (is_read_only or not os.access(data.spool, os.W_OK)):
        detail = f"{abbreviate(data.spool)} is read-only, so every event is lost"
        fix = f"chmod u+w {shell_word(data.spool)} && sessrec import"
        return [Finding("spool", "broken", detail, fix)]
    findings = []
    for cause, words in spool.LOSSES.items():
        with suppress(FileNotFoundError):
            when = clock.ago(data.dropped(cause).stat().st_mtime_ns)
            fix = "sessrec import  # once that is put right. It recovers what the transcripts hold"
            findings.append(Finding("spool", "broken", f"an event was lost {when}: {words}", fix))
    return findings


def of_spool(data: DataFolder) -> list[Finding]:
    """Call before draining, which cures the symptoms whether or not it cures the cause."""
    see_log = f"; see {abbreviate(data.worker_log)}" if data.worker_log.exists() else ""
    if data.spool_full.exists():
        detail = f"the spool filled up, so newer events were dropped{see_log}"
        return [Finding("spool", "broken", detail, "sessrec sync && sessrec import")]
    waiting = spool.waiting(data)
    if data.stalled.exists() or any(map(_is_overdue, waiting)):
        events = counted(len(waiting), "event")
        detail = f"the spool is stuck: the worker has left {events} in it{see_log}"
        return [Finding("spool", "broken", detail, "sessrec sync && sessrec flush")]
    return []


def of_unreadable(data: DataFolder) -> list[Finding]:
    files = spool.unreadable(data)
    if not files:
        return []
    causes = ", ".join(dict.fromkeys(map(spool.why_set_aside, files)))
    detail = (
        f"{counted(len(files), 'unreadable event')} set aside in {abbreviate(data.unreadable)},"
        f" each for {spool.KEEP_UNREADABLE_DAYS} days: {causes}"
    )
    return [Finding("spool", "broken", detail, f"rm -r {shell_word(data.unreadable)}")]


def of_transcripts(db: Journal) -> list[Finding]:
    skipped = journal.transcripts.skipped_lines(db)
    if not skipped:
        return []
    detail = f"skipped {counted(skipped, 'transcript line')}: malformed, or over a limit"
    return [Finding("journal", "ok", detail)]


def of_last_drain(db: Journal, repo: Repo, others: list[Finding]) -> list[Finding]:
    if any("git tracks" in finding.detail for finding in others):
        return []  # That is the cause, and its finding has the fix.
    problem = journal.repos.problem(db, repo.id)
    if problem is None:
        return []
    return [Finding("launcher", "broken", problem, "sessrec flush  # once that is put right")]
