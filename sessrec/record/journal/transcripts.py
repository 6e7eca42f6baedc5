"""Which transcripts are watched, and how far each has been read."""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class Bookmark(NamedTuple):
    position: int
    tail: int  # A checksum of the bytes just before `position`.
    signature: str | None
    state: str  # The reader's, as JSON.
    bad_lines: int


class WatchedFile(NamedTuple):
    agent: str
    path: str


def watch(db: Journal, agent: str, path: str, until: int) -> None:
    statement = """
        INSERT INTO transcripts (path, agent, watch_until) VALUES (?, ?, ?)
        ON CONFLICT (path) DO UPDATE SET watch_until = excluded.watch_until"""
    sql.run(db, statement, path, agent, until)


def watched(db: Journal, now: int) -> list[WatchedFile]:
    query = "SELECT agent, path FROM transcripts WHERE watch_until > ? ORDER BY watch_until"
    return sql.rows(db, WatchedFile, query, now)


def bookmark(db: Journal, path: str) -> Bookmark | None:
    query = f"SELECT {sql.columns(Bookmark._fields)} FROM transcripts WHERE path = ?"
    return sql.first(db, Bookmark, query, path)


def set_bookmark(db: Journal, agent: str, path: str, mark: Bookmark) -> None:
    sql.run(db, "INSERT OR IGNORE INTO transcripts (path, agent) VALUES (?, ?)", path, agent)
    update = f"""
        UPDATE transcripts SET ({sql.columns(Bookmark._fields)}) = (?, ?, ?, ?, ?)
        WHERE path = ?"""
    sql.run(db, update, *mark, path)


def watched_until(db: Journal, path: str) -> int:
    return sql.integer(db, "SELECT watch_until FROM transcripts WHERE path = ?", path) or 0
