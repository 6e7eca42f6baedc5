"""The hashes of the lines that each edit added, and the commits that carry those lines."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from sessrec.agents.changes import Precision
from sessrec.agents.facts import AddedLines
from sessrec.record.journal import sql
from sessrec.record.journal.events import NAMED
from sessrec.record.journal.sql import LISTED, Journal


class HashedEdit(NamedTuple):
    event: int
    turn: int
    path: str
    at: int  # When the call began.
    worktree: str
    branch: str | None
    head: str | None
    precision: int
    packed: bytes

    @property
    def hashes(self) -> tuple[int, ...]:
        """Give a hash for each line that the edit added, in their order."""
        return struct.unpack(f"<{len(self.packed) // 4}I", self.packed)


_SELECT = f"""
    SELECT e.id, e.turn, e.text, e.at - coalesce(e.duration, 0), e.worktree, e.branch, e.head,
        l.precision, l.hashes
    FROM events e JOIN edit_lines l ON l.event = e.id AND l.precision != {Precision.SEEN:d}"""


def add(db: Journal, event: int, lines: AddedLines) -> bool:
    """Store an edit's hashes. Return False if as good a report of it is stored already."""
    statement = """
        INSERT INTO edit_lines (event, precision, hashes) VALUES (?, ?, ?)
        ON CONFLICT (event) DO UPDATE
        SET precision = excluded.precision, hashes = excluded.hashes
        WHERE excluded.precision > precision"""
    packed = struct.pack(f"<{len(lines.hashes)}I", *lines.hashes)
    if not sql.run(db, statement, event, int(lines.precision), packed):
        return False
    index = "INSERT OR IGNORE INTO line_index SELECT value, ? FROM json_each(?)"
    sql.run(db, index, event, sql.listed(lines.distinctive))
    return True


def of_event(db: Journal, event: int) -> AddedLines | None:
    row = db.execute(
        "SELECT precision, hashes FROM edit_lines WHERE event = ?", (event,)
    ).fetchone()
    if row is None:
        return None
    hashes = list(struct.unpack(f"<{len(row[1]) // 4}I", row[1]))
    query = f"SELECT hash FROM line_index WHERE hash IN {LISTED} AND event = ?"
    return AddedLines(row[0], hashes, sql.values(db, query, sql.listed(hashes), event))


def carried(db: Journal, commit: int) -> dict[int, int]:
    """Give the number of the commit's lines that each edit wrote."""
    return dict(db.execute("SELECT event, lines FROM commit_edits WHERE commit_id = ?", (commit,)))


def edits_of_file(db: Journal, repo: str, path: str) -> list[HashedEdit]:
    query = f"""
        {_SELECT} WHERE e.kind IN ('edit', 'changed') AND e.repo = ? AND e.text = ?
        AND e.status = 'ok'"""
    return sql.rows(db, HashedEdit, query, repo, path)


def edits_with_ids(db: Journal, repo: str, events: Iterable[int]) -> list[HashedEdit]:
    query = f"{_SELECT} WHERE e.id IN {LISTED} AND +e.repo = ? AND e.status = 'ok'"
    return sql.rows(db, HashedEdit, query, sql.listed(events), repo)


def first_edit_at(db: Journal, repo: str) -> int | None:
    query = """
        SELECT at - coalesce(duration, 0) FROM events
        WHERE repo = ? AND (tool = ? OR EXISTS (SELECT 1 FROM edit_lines WHERE event = events.id))
        ORDER BY at LIMIT 1"""
    return sql.integer(db, query, repo, NAMED)


def set_carried(db: Journal, commit: int, lines_by_edit: dict[int, int]) -> bool:
    """Store how many of the commit's lines each edit wrote, and return whether that is news."""
    if carried(db, commit) == lines_by_edit:
        return False
    sql.run(db, "DELETE FROM commit_edits WHERE commit_id = ?", commit)
    for event, lines in lines_by_edit.items():
        sql.run(db, "INSERT INTO commit_edits VALUES (?, ?, ?)", commit, event, lines)
    return True


def commits_carrying(db: Journal, turns: Iterable[int]) -> list[int]:
    query = f"""
        SELECT DISTINCT c.commit_id FROM events e JOIN commit_edits c ON c.event = e.id
        WHERE e.turn IN {LISTED}"""
    return sql.values(db, query, sql.listed(turns))
