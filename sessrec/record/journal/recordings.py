"""Manual recordings: the times between `sessrec start NAME` and their end."""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class Recording(NamedTuple):
    id: int
    worktree: str
    name: str
    started: int
    ended: int | None
    branch: str | None  # The feature branch that the worktree was last on.
    watched: int  # `branch` is true up to this time.
    from_file: bool  # Started by a .state.json that sessrec didn't write.


_SELECT = f"SELECT {sql.columns(Recording._fields)} FROM recordings"


def of_repo(db: Journal, repo: str) -> list[Recording]:
    """List the repo's recordings, latest first."""
    return sql.rows(db, Recording, f"{_SELECT} WHERE repo = ? ORDER BY started DESC, id DESC", repo)


def all_running(db: Journal, repo: str) -> list[Recording]:
    return sql.rows(db, Recording, f"{_SELECT} WHERE repo = ? AND ended IS NULL", repo)


def running(db: Journal, repo: str, worktree: str) -> Recording | None:
    query = f"{_SELECT} WHERE repo = ? AND worktree = ? AND ended IS NULL"
    return sql.first(db, Recording, query, repo, worktree)


def start(
    db: Journal, repo: str, worktree: str, name: str, at: int, branch: str | None, from_file: bool
) -> None:
    statement = """
        INSERT INTO recordings (repo, worktree, name, started, watched, branch, from_file)
        VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)"""
    sql.run(db, statement, repo, worktree, name, at, branch, from_file)


def stop(db: Journal, repo: str, worktree: str, at: int) -> None:
    statement = """
        UPDATE recordings SET ended = max(started, ?)
        WHERE repo = ? AND worktree = ? AND ended IS NULL"""
    sql.run(db, statement, at, repo, worktree)


def add_past(db: Journal, repo: str, worktree: str, name: str, started: int, ended: int) -> bool:
    """Store a recording from a backup, and return whether it is news.

    One that was running then may have gone on.
    """
    same = "repo = ? AND worktree = ? AND started = ?"
    if sql.exists(db, f"SELECT 1 FROM recordings WHERE {same}", repo, worktree, started):
        longer = f"UPDATE recordings SET ended = ? WHERE {same} AND ended < ?1"
        return bool(sql.run(db, longer, ended, repo, worktree, started))
    statement = """
        INSERT INTO recordings (repo, worktree, name, started, ended, watched, from_file)
        VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0)"""
    return bool(sql.run(db, statement, repo, worktree, name, started, ended))


def set_branch(db: Journal, recording: int, branch: str | None, watched: int) -> None:
    statement = "UPDATE recordings SET branch = ?, watched = ? WHERE id = ?"
    sql.run(db, statement, branch, watched, recording)
