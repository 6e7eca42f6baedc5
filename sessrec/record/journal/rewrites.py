"""Which commit an amend or a rebase turned into which."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.commits import WhereMade
from sessrec.record.journal.sql import LISTED, Journal


class Rewrite(NamedTuple):
    old: str
    new: str
    kind: str  # "amend" or "rebase".
    at: int
    worktree: str
    branch: str | None


_APPLYING = Reader("commits", Subject.REWRITE)
_SELECT = f"SELECT {sql.columns(Rewrite._fields)} FROM rewrites"


def add(db: Journal, where: WhereMade, kind: str, pairs: Iterable[tuple[str, str]]) -> None:
    statement = """
        INSERT OR IGNORE INTO rewrites (repo, at, worktree, branch, kind, old, new)
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    for old, new in pairs:
        added = db.execute(statement, (*where, kind, old, new)) if old != new else None
        if added and added.rowcount and added.lastrowid:
            changes.mark(db, Subject.REWRITE, where.repo, [added.lastrowid])


def is_result(db: Journal, repo: str, sha: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM rewrites WHERE repo = ? AND new = ?", repo, sha)


def withdraw(db: Journal, repo: str, new: str, branch: str | None, since: int) -> None:
    """Drop the waiting reports that some commit was rewritten into `new`."""
    statement = f"DELETE FROM rewrites WHERE new = ? AND branch IS ? AND at >= ? AND id IN {LISTED}"
    sql.run(db, statement, new, branch, since, sql.listed(_APPLYING.waiting(db, repo)))


def take_unapplied(db: Journal, repo: str) -> list[Rewrite]:
    waiting = sql.listed(_APPLYING.take(db, repo))
    return sql.rows(
        db, Rewrite, f"{_SELECT} WHERE id IN {LISTED} AND +repo = ? ORDER BY id", waiting, repo
    )


def applied(db: Journal, repo: str) -> list[Rewrite]:
    query = f"{_SELECT} WHERE repo = ? AND id NOT IN {LISTED} ORDER BY id"
    return sql.rows(db, Rewrite, query, repo, sql.listed(_APPLYING.waiting(db, repo)))


def add_applied(db: Journal, repo: str, rewrite: Rewrite) -> None:
    statement = f"""
        INSERT OR IGNORE INTO rewrites (repo, {sql.columns(Rewrite._fields)})
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    sql.run(db, statement, repo, *rewrite)
