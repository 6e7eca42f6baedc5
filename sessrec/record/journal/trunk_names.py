"""The session-... name that each piece of work on a trunk was first given.

Such a name depends on what had been recorded before, so it is kept as a decision.
"""

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


def kept(db: Journal, repo: str, turn: int | None = None, commit: int | None = None) -> str | None:
    query = "SELECT name FROM trunk_names WHERE repo = ? AND turn = ? AND checkpoint = ?"
    return sql.text(db, query, repo, turn or 0, commit or 0)


def keep(db: Journal, repo: str, turn: int | None, commit: int | None, name: str) -> bool:
    """Store the name, and return whether that was news. Of two names the earlier stands."""
    statement = """
        INSERT INTO trunk_names VALUES (?, ?, ?, ?)
        ON CONFLICT (repo, turn, checkpoint) DO UPDATE SET name = ?4 WHERE ?4 < name"""
    return bool(sql.run(db, statement, repo, turn or 0, commit or 0, name))
