"""The versions of texts that people edit, and those that a backup has brought."""

import hashlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal

# The user's part of a raw.md, a saved edit of one, or a memory file.
TextKind = Literal["notes", "edit", "memory"]


class TextName(NamedTuple):
    repo: str
    kind: TextKind
    name: str  # The feature's, the file's, or for a saved edit both with a slash between.


class Version(NamedTuple):
    digest: str
    at: int
    text: bytes


class Incoming(NamedTuple):
    digest: str
    at: int
    earlier: str  # The digests of the versions before it, with spaces.
    by_sessrec: bool
    before: bytes  # Of notes, the part above the markers. Of the others, the whole text.
    after: bytes

    def follows(self, digest: str) -> bool:
        return digest in self.earlier.split()


_NAMED = "repo = ? AND kind = ? AND name = ?"


def digest_of(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:24]


def versions(db: Journal, name: TextName) -> list[Version]:
    """List a text's versions, oldest first."""
    query = f"SELECT digest, at, text FROM versions WHERE {_NAMED} ORDER BY at, digest"
    return sql.rows(db, Version, query, *name)


def times(db: Journal, name: TextName) -> dict[str, int]:
    """Return when each version last became the present one, by its digest."""
    return dict(db.execute(f"SELECT digest, at FROM versions WHERE {_NAMED}", name))


def add_version(db: Journal, name: TextName, version: Version) -> None:
    statement = """
        INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (repo, kind, name, digest)
        DO UPDATE SET at = max(at, ?5), text = iif(length(?6), ?6, text)"""
    sql.run(db, statement, *name, *version)


def rename(db: Journal, name: TextName, new: str) -> None:
    sql.run(db, f"UPDATE OR REPLACE versions SET name = ? WHERE {_NAMED}", new, *name)


def add_arrival(db: Journal, name: TextName, text: Incoming) -> bool:
    statement = "INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    return bool(sql.run(db, statement, *name, *text))


def names_with_arrivals(db: Journal, repo: str) -> list[TextName]:
    query = "SELECT DISTINCT repo, kind, name FROM arrivals WHERE repo = ?"
    return sql.rows(db, TextName, query, repo)


def arrivals(db: Journal, name: TextName) -> list[Incoming]:
    query = f"""
        SELECT {sql.columns(Incoming._fields)} FROM arrivals WHERE {_NAMED} ORDER BY at, digest"""
    return sql.rows(db, Incoming, query, *name)


def settle(db: Journal, name: TextName, under: TextName) -> None:
    """Turn the merged arrivals, and their past, into versions of `under`."""
    for arrival in arrivals(db, name):
        add_version(db, under, Version(arrival.digest, arrival.at, b""))
        for digest in arrival.earlier.split():
            add_version(db, under, Version(digest, 0, b""))
    sql.run(db, f"DELETE FROM arrivals WHERE {_NAMED}", *name)


def drop_those_quoting(db: Journal, turns: Iterable[int]) -> None:
    """Drop the arrived saved edits and memories that may quote these turns.

    The next restore brings back those that don't.
    """
    statement = f"""
        DELETE FROM arrivals WHERE kind != 'notes'
        AND repo IN (SELECT repo FROM events WHERE turn IN {LISTED})"""
    sql.run(db, statement, sql.listed(turns))
