"""How far recording has got in each repo. The repo's settings are in the registry, not here."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.sql import Journal


class ReflogPosition(NamedTuple):
    read_at: int = 0
    signature: str | None = None  # Of the reflog's files at that time.


class KnownWorktree(NamedTuple):
    path: str
    repo: str


def note_problem(db: Journal, repo: str, problem: str | None) -> None:
    statement = "INSERT INTO repos (id, problem) VALUES (?, ?) ON CONFLICT (id) DO UPDATE"
    sql.run(db, f"{statement} SET problem = ?2", repo, problem)


def problem(db: Journal, repo: str) -> str | None:
    """Say why the repo's latest events could not be worked out, or its notes written."""
    return sql.text(db, "SELECT problem FROM repos WHERE id = ?", repo)


def reflog_position(db: Journal, repo: str) -> ReflogPosition:
    query = "SELECT reflog_read, reflog_signature FROM repos WHERE id = ?"
    return sql.first(db, ReflogPosition, query, repo) or ReflogPosition()


def set_reflog_position(db: Journal, repo: str, position: ReflogPosition) -> None:
    statement = """
        INSERT INTO repos (id, reflog_read, reflog_signature) VALUES (?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET reflog_read = ?2, reflog_signature = ?3"""
    sql.run(db, statement, repo, *position)


def note_fired(db: Journal, repo: str, layer: str, at: int) -> None:
    upsert = "ON CONFLICT (repo, layer) DO UPDATE SET at = max(at, excluded.at)"
    sql.run(db, f"INSERT INTO fired VALUES (?, ?, ?) {upsert}", repo, layer, at)
    changes.mark(db, Subject.REPO, repo)


def last_fired(db: Journal) -> dict[str, dict[str, int]]:
    """Return when a hook last fired, by repo and then by layer."""
    times: dict[str, dict[str, int]] = {}
    for repo, layer, at in db.execute("SELECT repo, layer, at FROM fired"):
        times.setdefault(repo, {})[layer] = at
    return times


def note_worktree(db: Journal, repo: str, path: str) -> None:
    sql.run(db, "REPLACE INTO worktrees VALUES (?, ?)", path, repo)


def worktree_paths(db: Journal, repo: str) -> list[str]:
    return sql.values(db, "SELECT path FROM worktrees WHERE repo = ?", repo)


def worktrees_holding(db: Journal, folder: str) -> list[KnownWorktree]:
    """List the known worktrees that hold the folder, the innermost first."""
    query = """
        SELECT path, repo FROM worktrees
        WHERE substr(?1 || '/', 1, length(path) + 1) = path || '/'
        ORDER BY length(path) DESC"""
    return sql.rows(db, KnownWorktree, query, folder)


def deleted_files(db: Journal, repo: str, worktree: str) -> set[str]:
    """List the tracked files that were missing from the worktree at the last look."""
    query = "SELECT path FROM deletions WHERE repo = ? AND worktree = ?"
    return set(sql.values(db, query, repo, worktree))


def set_deleted_files(db: Journal, repo: str, worktree: str, paths: Iterable[str]) -> None:
    sql.run(db, "DELETE FROM deletions WHERE repo = ? AND worktree = ?", repo, worktree)
    for path in paths:
        sql.run(db, "INSERT INTO deletions VALUES (?, ?, ?)", repo, worktree, path)
