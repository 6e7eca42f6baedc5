"""What happened to the user's files in the background, until they have been told."""

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


def add(db: Journal, text: str) -> None:
    """Keep a notice until the user is told. It may hold paths, but no recorded text."""
    sql.run(db, "INSERT OR IGNORE INTO notices VALUES (?)", text)


def untold(db: Journal) -> list[str]:
    return sql.values(db, "SELECT text FROM notices ORDER BY rowid")


def clear(db: Journal) -> None:
    sql.run(db, "DELETE FROM notices")
