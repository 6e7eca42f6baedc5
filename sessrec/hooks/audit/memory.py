"""What the audit says about memory beyond its hooks: the backend, and the last outcome."""

import shutil

from sessrec.agents.table import MEMORY_HOST
from sessrec.base import clock
from sessrec.config.memory import MemorySettings
from sessrec.hooks.planner.findings import Finding
from sessrec.record import journal
from sessrec.record.journal import Journal


def findings(db: Journal, settings: MemorySettings, project: str | None) -> list[Finding]:
    found = []
    if settings.backend == "command" and not shutil.which(settings.command[0]):
        detail = f"the backend's program, {settings.command[0]}, was not found"
        fix = "sessrec sync  # after correcting `command` in [memory]"
        found.append(Finding("memory", "broken", detail, fix))
    if settings.backend == MEMORY_HOST.agent.name and not MEMORY_HOST.program():
        detail = f"{MEMORY_HOST.agent.title} was not found, so the digest backend is the fallback"
        found.append(Finding("memory", "ok", detail))
    last = journal.memory_runs.latest(db, project)
    if last:
        found.append(Finding("memory", "ok", f"last run {clock.ago(last.at)}, {last.outcome}"))
    return found
