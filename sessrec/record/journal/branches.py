"""Branches: when each was created or renamed, and which ones work was done on."""

from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.events import HOOK
from sessrec.record.journal.sql import Journal


class Naming(NamedTuple):
    new: str
    old: str  # Empty if the branch was created rather than renamed.
    at: int


class BranchAt(NamedTuple):
    at: int
    branch: str | None


def add(db: Journal, repo: str, naming: Naming) -> bool:
    """Store the naming, and return whether it is news. A rename changes the work done before it."""
    if not sql.run(db, "INSERT OR IGNORE INTO branches VALUES (?, ?, ?, ?)", repo, *naming):
        return False
    if naming.old:
        turns, commits = work_before(db, repo, naming)
        changes.mark(db, Subject.TURN, repo, turns)
        changes.mark(db, Subject.COMMIT, repo, commits)
    return True


def work_before(db: Journal, repo: str, rename: Naming) -> tuple[list[int], list[int]]:
    """List the turns and the commits on a branch from before it was renamed."""
    then = "WHERE repo = ? AND branch = ? AND at < ?"
    parameters = (repo, rename.old, rename.at + SECOND)  # The reflog's times are whole seconds.
    turns = sql.values(db, f"SELECT DISTINCT turn FROM events {then}", *parameters)
    return turns, sql.values(db, f"SELECT id FROM commits {then}", *parameters)


def of_repo(db: Journal, repo: str) -> list[Naming]:
    return sql.rows(db, Naming, "SELECT new, old, at FROM branches WHERE repo = ?", repo)


def renames(db: Journal, repo: str) -> list[Naming]:
    query = "SELECT new, old, at FROM branches WHERE repo = ? AND old != '' ORDER BY at"
    return sql.rows(db, Naming, query, repo)


def is_known(db: Journal, repo: str, name: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM branches WHERE repo = ? AND new = ?", repo, name)


def was_created(db: Journal, repo: str, name: str, since: int, until: int) -> bool:
    query = "SELECT 1 FROM branches WHERE repo = ? AND new = ? AND old = '' AND at BETWEEN ? AND ?"
    return sql.exists(db, query, repo, name, since, until)


def of_turn(db: Journal, repo: str, turn: int) -> list[str | None]:
    """List the turn's branches in order. A transcript lags, so it counts only without hooks."""
    query = f"""
        SELECT branch FROM (
            SELECT at, branch FROM events WHERE turn = ?1 AND +repo = ?2 AND (
                seen & {HOOK} OR NOT EXISTS (
                    SELECT 1 FROM events WHERE turn = ?1 AND +repo = ?2 AND seen & {HOOK}
                )
            )
            UNION ALL SELECT at, branch FROM commits WHERE turn = ?1 AND +repo = ?2
        ) ORDER BY at"""
    return list(dict.fromkeys(sql.values(db, query, turn, repo)))


def of_worktree(db: Journal, repo: str, worktree: str, after: int) -> list[BranchAt]:
    """List the branches that hooks and commits have shown the worktree to be on."""
    query = f"""
        SELECT at, branch FROM events
        WHERE repo = ?1 AND worktree = ?2 AND at > ?3 AND seen & {HOOK}
        UNION SELECT at, branch FROM commits
        WHERE repo = ?1 AND worktree = ?2 AND at > ?3 AND action IS NOT 'rebase'
        ORDER BY at"""
    return sql.rows(db, BranchAt, query, repo, worktree, after)
