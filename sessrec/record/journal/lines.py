"""The hashes of the lines that each edit added, and the commits that carry those lines."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from sessrec.agents.facts import AddedLines
from sessrec.record.journal import sql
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
        """One for each line, so that a repeated line is there as often."""
        return struct.unpack(f"<{len(self.packed) // 4}I", self.packed)


class Contributor(NamedTuple):
    """A turn that wrote some of a commit's lines."""

    turn: int
    session: int


_SELECT = """
    SELECT e.id, e.turn, e.text, e.at - coalesce(e.duration, 0), e.worktree, e.branch, e.head,
        l.precision, l.hashes
    FROM events e JOIN edit_lines l ON l.event = e.id"""


def add(db: Journal, event: int, lines: AddedLines) -> bool:
    """False if as good a report of the edit is stored already."""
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
    """How many of the commit's lines each edit wrote."""
    return dict(db.execute("SELECT event, lines FROM commit_edits WHERE commit_id = ?", (commit,)))


def has_hashes(db: Journal, event: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM edit_lines WHERE event = ?", event)


def edits_of_file(db: Journal, repo: str, path: str) -> list[HashedEdit]:
    query = f"""
        {_SELECT} WHERE e.kind IN ('edit', 'changed') AND e.repo = ? AND e.text = ?
        AND e.status = 'ok'"""
    return sql.rows(db, HashedEdit, query, repo, path)


def edits_with_ids(db: Journal, repo: str, events: Iterable[int]) -> list[HashedEdit]:
    query = f"{_SELECT} WHERE e.id IN {LISTED} AND +e.repo = ? AND e.status = 'ok'"
    return sql.rows(db, HashedEdit, query, sql.listed(events), repo)


def events_with_hash(db: Journal, line_hash: int, most: int) -> list[int]:
    """In any repo, latest first. The index may be behind, so check the edit's own hashes."""
    query = "SELECT event FROM line_index WHERE hash = ? ORDER BY event DESC LIMIT ?"
    return sql.values(db, query, line_hash, most)


def first_edit_at(db: Journal, repo: str) -> int | None:
    query = """
        SELECT at - coalesce(duration, 0) FROM events
        WHERE repo = ? AND EXISTS (SELECT 1 FROM edit_lines WHERE event = events.id)
        ORDER BY at LIMIT 1"""
    return sql.integer(db, query, repo)


def set_carried(db: Journal, commit: int, lines_by_edit: dict[int, int]) -> bool:
    """How many of the commit's lines each edit wrote. False if that is no news."""
    if carried(db, commit) == lines_by_edit:
        return False
    sql.run(db, "DELETE FROM commit_edits WHERE commit_id = ?", commit)
    for event, lines in lines_by_edit.items():
        sql.run(db, "INSERT INTO commit_edits VALUES (?, ?, ?)", commit, event, lines)
    return True


def is_carried(db: Journal, event: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM commit_edits WHERE event = ?", event)


def contributors(db: Journal, commit: int) -> list[Contributor]:
    """The one that wrote most comes first."""
    query = """
        SELECT e.turn, e.session FROM commit_edits c JOIN events e ON e.id = c.event
        WHERE c.commit_id = ? GROUP BY e.turn ORDER BY sum(c.lines) DESC, e.turn DESC"""
    return sql.rows(db, Contributor, query, commit)


def commits_carrying(db: Journal, turns: Iterable[int]) -> list[int]:
    query = f"""
        SELECT DISTINCT c.commit_id FROM events e JOIN commit_edits c ON c.event = e.id
        WHERE e.turn IN {LISTED}"""
    return sql.values(db, query, sql.listed(turns))


def clear_after_erasure(db: Journal, commits: Iterable[int]) -> None:
    """An edit's own rows go with its event. This takes what is left."""
    sql.run(db, "DELETE FROM line_index WHERE event NOT IN (SELECT event FROM edit_lines)")
    sql.run(db, f"DELETE FROM commit_edits WHERE commit_id IN {LISTED}", sql.listed(commits))
