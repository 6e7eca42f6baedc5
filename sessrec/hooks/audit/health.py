"""Checks on sessrec's own state: its settings, spool, journal and memory backend."""

import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.facts import Unreadable
from sessrec.agents.json_input import MAX_BYTES
from sessrec.agents.table import AGENTS, MEMORY_HOST
from sessrec.base import clock
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder, abbreviate, real, shell_word
from sessrec.base.text import counted, first_few
from sessrec.config.load import Config
from sessrec.config.memory import MemorySettings
from sessrec.config.registry import Registry, Repo
from sessrec.hooks.planner.findings import Finding
from sessrec.record import journal
from sessrec.record.files.notes_layout import SAVED_EDIT
from sessrec.record.intake import spool
from sessrec.record.journal import Journal, sql
from sessrec.render.notes import foreign

_STUCK_AFTER_SECONDS = 600
MOUNTS = Path("/proc/self/mounts")
_NETWORK_FILE_SYSTEMS = re.compile(
    r"nfs|cifs|smb|afs|9p|ceph|lustre|gpfs|(?:fuse\.)?(?:sshfs|rclone|glusterfs|s3fs|davfs|gcsfuse)"
)


def _is_overdue(file: spool.SpoolFile) -> bool:
    """Tell whether an event should have woken the worker long ago.

    An event in the middle of a turn starts no worker, so it may wait for any time.
    """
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
    """Report settings in the config that the last sync has not passed on to the worker."""
    if registry.config is None:
        return []
    if registry.belongs_to_another_config(config.file):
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
    """Report events that the launcher failed to write, and a spool that it cannot write to."""
    lacks_the_right = data.spool.is_dir() and not data.spool.stat().st_mode & stat.S_IWUSR
    # A sandbox closes the whole data folder to this process, but not to the agent's hooks.
    is_closed = not os.access(data.spool, os.W_OK) and not data.is_read_only()
    if data.spool.exists() and (lacks_the_right or is_closed):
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


def of_sandbox(data: DataFolder) -> list[Finding]:
    """Note that the data folder is read-only for this process."""
    if not data.is_read_only():
        return []
    detail = (
        f"{abbreviate(data.root)} is read-only here, as in an agent's sandbox."
        " Only hooks that run where it is writable can record a session"
    )
    return [Finding("spool", "ok", detail)]


def of_spool(data: DataFolder) -> list[Finding]:
    """Report a spool that is full or stuck.

    Call it before draining, which empties the spool whether or not the cause is gone.
    """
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
    """Report the skipped lines in transcripts that hooks named. An import counts its own."""
    skipped = sql.integer(db, "SELECT sum(bad_lines) FROM transcripts WHERE watch_until")
    if not skipped:
        return []
    detail = f"skipped {counted(skipped, 'transcript line')}: malformed, or over a limit"
    return [Finding("journal", "ok", detail)]


def of_last_drain(db: Journal, repo: Repo, others: list[Finding]) -> list[Finding]:
    """Report what went wrong in a repo's last drain, unless one of `others` explains it."""
    if any("git tracks" in finding.detail for finding in others):
        return []  # That is the cause, and its finding has the fix.
    problem = journal.repos.problem(db, repo.id)
    if problem is None:
        return []
    return [Finding("launcher", "broken", problem, "sessrec flush  # once that is put right")]


def _file_system_of(folder: Path) -> str | None:
    mounts = []
    for line in (read_text(MOUNTS) or "").splitlines():
        _, place, kind, *_ = line.split()
        mounts.append((Path(place.replace(r"\040", " ")), kind))
    holding = [(len(place.parts), kind) for place, kind in mounts if folder.is_relative_to(place)]
    return max(reversed(holding), key=lambda mount: mount[0], default=(0, None))[1]


def of_data_folder(data: DataFolder) -> list[Finding]:
    """Report a data folder on a network file system, and a journal that was lost."""
    findings = []
    kind = _file_system_of(real(data.root))
    if kind and _NETWORK_FILE_SYSTEMS.match(kind):
        detail = (
            f"{abbreviate(data.root)} is on a network file system ({kind}), where SQLite's"
            " write-ahead log doesn't work and the journal can be corrupted"
        )
        fix = "sessrec backup FILE  # then set SESSREC_HOME to a local folder, sync and restore"
        findings.append(Finding("journal", "broken", detail, fix))
    backup = journal.safekeeping.backup_to_restore(data)
    if backup:
        detail = "the journal was lost or damaged, and a new one has been started"
        findings.append(Finding("journal", "broken", detail, _restoring(backup)))
    return findings


def _restoring(backup: Path) -> str:
    return f"sessrec restore {shell_word(backup)} && sessrec import"


def of_notes(data: DataFolder, db: Journal, repo: Repo) -> list[Finding]:
    """Report notes with work that the journal lacks, and text that was saved from a raw.md."""
    findings = []
    files = [abbreviate(file) for file in foreign.files_in(db, repo)]
    if files:
        backup = journal.safekeeping.backup_to_restore(data)
        detail = (
            f"the journal lacks work that is in {first_few(files, 3)}: it was lost, or the notes"
            " were copied from elsewhere. Such a file is left as it is, and gets no new work"
        )
        fix = (
            f"{_restoring(backup) if backup else 'sessrec import'}  # or: sessrec restore FILE."
            " To set such files aside instead: sessrec rebuild --force"
        )
        findings.append(Finding("launcher", "broken", detail, fix))
    edits = [abbreviate(file) for file in sorted(repo.notes.rglob(SAVED_EDIT.format("*")))]
    if edits:
        detail = f"text that sessrec took out of a raw.md is kept in {first_few(edits, 3)}"
        findings.append(Finding("launcher", "ok", detail))
    return findings


class _LastRun(NamedTuple):
    at: int
    outcome: str


def of_memory(db: Journal, settings: MemorySettings, project: str | None) -> list[Finding]:
    """Report a missing memory backend, and note how the last run went."""
    found = []
    if settings.backend == "command" and not shutil.which(settings.command[0]):
        detail = f"the backend's program, {settings.command[0]}, was not found"
        fix = "sessrec sync  # after correcting `command` in [memory]"
        found.append(Finding("memory", "broken", detail, fix))
    if settings.backend == MEMORY_HOST.agent.name and not MEMORY_HOST.program():
        detail = f"{MEMORY_HOST.agent.title} was not found, so the digest backend is the fallback"
        found.append(Finding("memory", "ok", detail))
    query = """
        SELECT at, outcome FROM memory_runs WHERE project = coalesce(?, project)
        ORDER BY id DESC LIMIT 1"""
    last = sql.first(db, _LastRun, query, project)
    if last:
        found.append(Finding("memory", "ok", f"last run {clock.ago(last.at)}, {last.outcome}"))
    return found
