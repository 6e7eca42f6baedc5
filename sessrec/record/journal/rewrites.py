"""Which commit an amend or a rebase turned into which."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.commits import Sighting
from sessrec.record.journal.sql import Journal


class Rewrite(NamedTuple):
    old: str
    new: str
    kind: str  # "amend" or "rebase".
    at: int
    worktree: str
    branch: str | None


def add(db: Journal, where: Sighting, kind: str, pairs: Iterable[tuple[str, str]]) -> None:
    statement = """
        INSERT OR IGNORE INTO rewrites (repo, at, worktree, branch, kind, old, new)
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    for old, new in pairs:
        if old != new:
            sql.run(db, statement, *where, kind, old, new)


def is_result(db: Journal, repo: str, sha: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM rewrites WHERE repo = ? AND new = ?", repo, sha)


def withdraw(db: Journal, repo: str, new: str, branch: str | None, since: int) -> None:
    """Drop the reports, not yet applied, that something became `new`."""
    statement = """
        DELETE FROM rewrites
        WHERE repo = ? AND new = ? AND branch IS ? AND at >= ? AND NOT applied"""
    sql.run(db, statement, repo, new, branch, since)


def unapplied(db: Journal, repo: str) -> list[Rewrite]:
    query = f"""
        SELECT {sql.columns(Rewrite._fields)} FROM rewrites WHERE repo = ? AND NOT applied
        ORDER BY id"""
    return sql.rows(db, Rewrite, query, repo)


def applied(db: Journal, repo: str) -> list[Rewrite]:
    query = f"""
        SELECT {sql.columns(Rewrite._fields)} FROM rewrites WHERE repo = ? AND applied
        ORDER BY id"""
    return sql.rows(db, Rewrite, query, repo)


def add_applied(db: Journal, repo: str, rewrite: Rewrite) -> None:
    statement = f"""
        INSERT OR IGNORE INTO rewrites (repo, {sql.columns(Rewrite._fields)}, applied)
        VALUES (?, ?, ?, ?, ?, ?, ?, 1)"""
    sql.run(db, statement, repo, *rewrite)


def mark_applied(db: Journal, repo: str) -> None:
    sql.run(db, "UPDATE rewrites SET applied = 1 WHERE repo = ? AND NOT applied", repo)


def change_repo(db: Journal, old: str, new: str) -> None:
    sql.run(db, "UPDATE OR REPLACE rewrites SET repo = ? WHERE repo = ?", new, old)
