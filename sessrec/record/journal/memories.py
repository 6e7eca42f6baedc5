"""Copies of memory files, and which texts are sessrec's own or withheld.

A `project` is a managed repo's id, or the id that memory gave to an unmanaged one.
"""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class Removal(NamedTuple):
    file: str
    at: int
    words: str  # Their checksums, with spaces.


def add_removal(db: Journal, project: str, removal: Removal) -> None:
    sql.run(db, "REPLACE INTO memory_removals VALUES (?, ?, ?, ?)", project, *removal)


def removals(db: Journal, project: str) -> list[Removal]:
    query = "SELECT file, at, words FROM memory_removals WHERE project = ?"
    return sql.rows(db, Removal, query, project)


def copies(db: Journal, project: str) -> dict[str, bytes]:
    """Return the copies of a project's memories, by their files' names."""
    return dict(db.execute("SELECT file, text FROM memories WHERE project = ?", (project,)))


def set_copies(db: Journal, project: str, texts: dict[str, bytes]) -> None:
    sql.run(db, "DELETE FROM memories WHERE project = ?", project)
    for file, text in texts.items():
        sql.run(db, "INSERT INTO memories VALUES (?, ?, ?)", project, file, text)


def delete_copy(db: Journal, project: str, file: str) -> None:
    sql.run(db, "DELETE FROM memories WHERE project = ? AND file = ?", project, file)


def mark_ours(db: Journal, digest: str) -> None:
    sql.run(db, "INSERT OR IGNORE INTO memory_digests VALUES (?)", digest)


def is_ours(db: Journal, digest: str) -> bool:
    """Tell whether sessrec wrote a file with this text. Any other text is the user's."""
    return sql.exists(db, "SELECT 1 FROM memory_digests WHERE digest = ?", digest)


def mark_withheld(db: Journal, digest: str) -> None:
    sql.run(db, "INSERT OR IGNORE INTO memory_withheld VALUES (?)", digest)


def is_withheld(db: Journal, digest: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM memory_withheld WHERE digest = ?", digest)
