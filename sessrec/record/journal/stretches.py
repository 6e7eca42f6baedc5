"""The session-... names that work on a trunk keeps when it is filed again or on another machine.

Such a name depends on what had been recorded before, so it can't be worked out a second time.
"""

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


def kept(db: Journal, repo: str, turn: int | None = None, commit: int | None = None) -> str | None:
    query = "SELECT name FROM stretches WHERE repo = ? AND turn = ? AND checkpoint = ?"
    return sql.text(db, query, repo, turn or 0, commit or 0)


def of_turn(db: Journal, turn: int, repo: str) -> str | None:
    query = "SELECT min(trunk) FROM filings WHERE turn = ? AND +repo = ?"
    return kept(db, repo, turn=turn) or sql.text(db, query, turn, repo)


def of_commit(db: Journal, commit: int, repo: str) -> str | None:
    query = "SELECT trunk FROM filings WHERE checkpoint = ?"
    return kept(db, repo, commit=commit) or sql.text(db, query, commit)


def keep_present_names(db: Journal) -> None:
    statement = """
        INSERT OR IGNORE INTO stretches
        SELECT repo, coalesce(turn, 0), coalesce(checkpoint, 0), trunk FROM filings
        WHERE trunk IS NOT NULL ORDER BY trunk"""
    sql.run(db, statement)


def keep(db: Journal, repo: str, turn: int, commit: int, name: str) -> bool:
    """Of two names the earlier stands. False if that is no news."""
    statement = """
        INSERT INTO stretches VALUES (?, ?, ?, ?)
        ON CONFLICT (repo, turn, checkpoint) DO UPDATE SET name = ?4 WHERE ?4 < name"""
    return bool(sql.run(db, statement, repo, turn, commit, name))


def change_repo(db: Journal, old: str, new: str) -> None:
    sql.run(db, "UPDATE OR REPLACE stretches SET repo = ? WHERE repo = ?", new, old)
