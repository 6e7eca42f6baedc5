"""The limits that earlier consolidations set on the next, and the log that they leave."""

import time
from contextlib import suppress

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.clock import SECOND
from sessrec.base.files import read_text, write_text
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.base.text import one_line
from sessrec.config.memory import MemorySettings
from sessrec.record import journal
from sessrec.record.journal import Journal

BY_HAND = "by hand"
_ERASURE_FILE = "last-forget"
_DAY = 86400 * SECOND
_LONGEST_LOG = 200
_TRIMMED_LOG = 100


def log(data: DataFolder, message: str) -> None:
    file = MEMORY_HOST.agent.config_folder() / "hooks" / "session-consolidate.log"
    with suppress(OSError), locked(data.root / "memory-log.lock"):
        lines = list(filter(None, (read_text(file) or "").split("\n")))
        lines.append(
            f"[{time.strftime('%Y-%m-%d %H:%M')}] session-consolidate: {one_line(message)}"
        )
        if len(lines) > _LONGEST_LOG:
            lines = lines[-_TRIMMED_LOG:]
        write_text(file, "\n".join(lines) + "\n")


def last_erasure(data: DataFolder) -> str | None:
    """Return a mark that changes with every `forget`, so that a run can notice one."""
    return read_text(data.root / _ERASURE_FILE)


def note_erasure(data: DataFolder) -> None:
    """Have a model's answer that is under way dropped, since it may quote what is erased."""
    write_text(data.root / _ERASURE_FILE, f"{time.time_ns()}\n")


def _is_cooling_down(db: Journal, project: str, trigger: str, settings: MemorySettings) -> bool:
    if trigger == BY_HAND:
        return False
    now = time.time_ns()
    since = max(now - int(settings.cooldown_seconds * SECOND), 0)
    calls = journal.memory_runs.model_calls(db, project, since, now + SECOND)
    if trigger == MEMORY_HOST.turn_event:
        return bool(calls)
    # A session's end and start may each cut in, once a cooldown, but not after a failure.
    return any(call.trigger == trigger or not call.git_state for call in calls)


def reason_to_wait(db: Journal, project: str, trigger: str, settings: MemorySettings) -> str | None:
    """Say why no model may be called yet. None if one may."""
    if _is_cooling_down(db, project, trigger, settings):
        return "held back by the cooldown"
    if journal.memory_runs.count_model_calls(db, time.time_ns() - _DAY) >= settings.daily_calls:
        return f"held back by the cap of {settings.daily_calls} calls a day"
    return None
