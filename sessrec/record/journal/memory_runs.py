"""The history of consolidations, and the projects that have evidence waiting for one."""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class MemoryRun(NamedTuple):
    at: int
    trigger: str
    outcome: str
    git_state: str | None  # None if the run left its evidence unused.


class Reach(NamedTuple):
    """How far the evidence of successful runs went."""

    turns_until: int
    git_state: str | None  # A digest of what git showed in the worktree.


_SELECT = f"SELECT {sql.columns(MemoryRun._fields)} FROM memory_runs"


def model_calls(db: Journal, project: str, since: int, until: int) -> list[MemoryRun]:
    query = f"{_SELECT} WHERE project = ? AND called AND at BETWEEN ? AND ?"
    return sql.rows(db, MemoryRun, query, project, since, until)


def count_model_calls(db: Journal, after: int) -> int:
    """Count the calls to a model in all projects."""
    return sql.integer(db, "SELECT count(*) FROM memory_runs WHERE called AND at > ?", after) or 0


def reach(db: Journal, project: str, worktree: str) -> Reach:
    successful = "FROM memory_runs WHERE project = ? AND git_state IS NOT NULL"
    turns_until = sql.integer(db, f"SELECT max(turns_until) {successful}", project)
    query = f"SELECT git_state {successful} AND worktree = ? ORDER BY id DESC LIMIT 1"
    return Reach(turns_until or 0, sql.text(db, query, project, worktree))


def worktrees(db: Journal) -> list[str]:
    """List the work trees in which memory has been at work, in unmanaged repos too."""
    return sql.values(db, "SELECT DISTINCT worktree FROM memory_runs")


def note_home(db: Journal, path: str) -> None:
    sql.run(db, "INSERT OR IGNORE INTO memory_homes VALUES (?)", path)


def homes(db: Journal) -> list[str]:
    return sql.values(db, "SELECT path FROM memory_homes")


def begin(db: Journal, project: str, worktree: str, at: int, trigger: str, called: bool) -> int:
    statement = """
        INSERT INTO memory_runs (project, worktree, at, trigger, called, outcome)
        VALUES (?, ?, ?, ?, ?, 'unfinished')"""
    return sql.insert(db, statement, project, worktree, at, trigger, called)


def finish(db: Journal, run: int, outcome: str, reached: Reach | None) -> None:
    sql.run(db, "UPDATE memory_runs SET outcome = ? WHERE id = ?", outcome, run)
    if reached:
        statement = "UPDATE memory_runs SET turns_until = ?, git_state = ? WHERE id = ?"
        sql.run(db, statement, *reached, run)


def has_waiting_evidence(db: Journal, project: str) -> bool:
    """Tell whether a cooldown, the daily cap or a failure has left some."""
    return sql.exists(db, "SELECT 1 FROM memory_held WHERE project = ?", project)


def set_waiting_evidence(db: Journal, project: str, waiting: bool) -> None:
    if waiting:
        sql.run(db, "INSERT OR IGNORE INTO memory_held VALUES (?)", project)
    else:
        sql.run(db, "DELETE FROM memory_held WHERE project = ?", project)
