"""The history of consolidations, and the limits that it sets on the next."""

import time
from contextlib import suppress
from dataclasses import dataclass

from sessrec.agents import MEMORY_HOST
from sessrec.base.clock import SECOND
from sessrec.base.files import read_text, write_text
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.base.text import one_line
from sessrec.config.memory import MemorySettings
from sessrec.record.journal import Journal, Row, first, run, transaction, value

BY_HAND = "by hand"
_ERASURE_FILE = "last-forget"
_DAY = 86400 * SECOND
_LONGEST_LOG, _TRIMMED_LOG = 200, 100


def log(data: DataFolder, message: str) -> None:
    file = MEMORY_HOST.agent.config_folder() / "hooks" / "session-consolidate.log"
    line = f"[{time.strftime('%Y-%m-%d %H:%M')}] session-consolidate: {one_line(message)}"
    with suppress(OSError), locked(data.root / "memory-log.lock"):
        lines = [*filter(None, (read_text(file) or "").split("\n")), line]
        write_text(
            file, "\n".join(lines[-_TRIMMED_LOG:] if len(lines) > _LONGEST_LOG else lines) + "\n"
        )


def last_erasure(data: DataFolder) -> str | None:
    """Changes with every `forget`, so that a run can tell when its evidence has been overtaken."""
    return read_text(data.root / _ERASURE_FILE)


def note_erasure(data: DataFolder) -> None:
    write_text(data.root / _ERASURE_FILE, f"{time.time_ns()}\n")


def latest(db: Journal, project: str | None = None) -> Row | None:
    """Of one project, or of any."""
    query = (
        "SELECT * FROM memory_runs WHERE project = coalesce(?, project) ORDER BY id DESC LIMIT 1"
    )
    return first(db, query, project)


@dataclass
class History:
    db: Journal
    project: str
    worktree: str
    settings: MemorySettings

    def reached(self) -> tuple[int, str | None]:
        """How far the successful runs got: in the turns, and in this worktree's git."""
        done = "FROM memory_runs WHERE project = ? AND git_state IS NOT NULL"
        turns = value(self.db, f"SELECT max(turns_until) {done}", self.project)
        state = f"SELECT git_state {done} AND worktree = ? ORDER BY id DESC LIMIT 1"
        return turns or 0, value(self.db, state, self.project, self.worktree)

    def is_holding_work(self) -> bool:
        return bool(value(self.db, "SELECT 1 FROM memory_held WHERE project = ?", self.project))

    def hold_work(self, held: bool) -> None:
        statement = (
            "INSERT OR IGNORE INTO memory_held VALUES (?)"
            if held
            else "DELETE FROM memory_held WHERE project = ?"
        )
        run(self.db, statement, self.project)

    def _cooling_down(self, trigger: str, now: int) -> bool:
        """A session's end and start may each cut in, once a cooldown, but not after a failure."""
        recent = (
            "SELECT trigger, git_state FROM memory_runs WHERE project = ? AND called"
            " AND at BETWEEN ? AND ?"
        )
        since = max(now - int(self.settings.cooldown_seconds * SECOND), 0)
        calls = run(self.db, recent, self.project, since, now + SECOND).fetchall()
        if trigger == MEMORY_HOST.turn_event:
            return bool(calls)
        return trigger != BY_HAND and any(
            c["trigger"] == trigger or not c["git_state"] for c in calls
        )

    def begin(self, trigger: str, calls_a_model: bool, force: bool) -> int | str:
        """The new run's id, or why there can't be one yet. Counted first, so a crash counts too."""
        now = time.time_ns()
        with transaction(self.db):
            if calls_a_model and not force:
                if self._cooling_down(trigger, now):
                    return "held back by the cooldown"
                today = value(
                    self.db, "SELECT count(*) FROM memory_runs WHERE called AND at > ?", now - _DAY
                )
                if today >= self.settings.daily_calls:
                    return f"held back by the cap of {self.settings.daily_calls} calls a day"
            insert = (
                "INSERT INTO memory_runs (project, worktree, at, trigger, called, outcome)"
                " VALUES (?, ?, ?, ?, ?, 'unfinished')"
            )
            return (
                run(
                    self.db, insert, self.project, self.worktree, now, trigger, calls_a_model
                ).lastrowid
                or 0
            )

    def finish(self, identity: int, outcome: str, reached: tuple[int, str] | None) -> None:
        """With no `reached`, the evidence is kept for the next run."""
        update = "UPDATE memory_runs SET outcome = ?, turns_until = ?, git_state = ? WHERE id = ?"
        run(self.db, update, outcome, *(reached or (None, None)), identity)
        self.hold_work(reached is None)
