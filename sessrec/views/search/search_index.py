"""The full-text index, with one document for each turn, commit and feature's title.

It holds no text of its own, only stems that lead to `search_docs`.
"""

import time
import zlib
from typing import NamedTuple

from sessrec.record.journal import sql, turns
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.database import transaction
from sessrec.record.journal.sql import Journal
from sessrec.views.search import passages, words
from sessrec.views.search.passages import KINDS, WEIGHTS, Passage

_BATCH = 50
_QUIET_NANOSECONDS = 3600 * 10**9  # After this long, a session's last turn is taken to be over.
_TURNS = Reader("search", Subject.TURN)
_COMMITS = Reader("search", Subject.COMMIT)
_FEATURES = Reader("search", Subject.FEATURE)
_READERS = (_TURNS, _COMMITS, _FEATURES)
_COLUMNS = ", ".join(f'"{kind}"' for kind in KINDS)
_INSERT = f"INSERT INTO search (rowid, {_COLUMNS}, repo) VALUES (?, {'?, ' * len(KINDS)}?)"
_RANK = f"bm25(search, {', '.join(map(str, WEIGHTS.values()))}, 0)"
# A feature's title leads to the feature's first turn or commit.
_QUERY = f"""
    SELECT {_RANK}, d.kind, d.subject, f.repo, e.name, f.at, f.turn, f.checkpoint, c.sha, l.turn
    FROM search CROSS JOIN search_docs d ON d.id = search.rowid
    CROSS JOIN filings f ON f.turn = iif(d.kind = 'turn', d.subject, NULL)
        OR f.checkpoint = iif(d.kind = 'commit', d.subject, NULL)
        OR f.id = iif(d.kind = 'feature',
            (SELECT id FROM filings WHERE feature = d.subject ORDER BY at LIMIT 1), NULL)
    CROSS JOIN features e ON e.id = f.feature
    LEFT JOIN commits c ON c.id = f.checkpoint
    LEFT JOIN links l ON l.commit_id = c.id AND l.place = 1
    WHERE search MATCH :match AND +f.repo = d.repo
    AND (:repo IS NULL OR d.repo = :repo)
    AND (:feature IS NULL OR e.name = :feature)
    AND (:agent IS NULL OR :agent = (SELECT agent FROM sessions
        WHERE id = coalesce((SELECT session FROM turns WHERE id = f.turn), l.session)))
    AND +f.until >= :since AND +f.at <= :until
    ORDER BY search.rowid DESC LIMIT :most"""


class Filters(NamedTuple):
    repo: str | None
    feature: str | None
    agent: str | None
    kind: str | None
    since: int
    until: int


class Found(NamedTuple):
    rank: float  # Lower is better.
    kind: str  # Of the document: turn, commit or feature.
    subject: int
    repo: str
    feature: str
    at: int
    turn: int | None  # None for a commit. The rest is None for a turn.
    commit: int | None
    sha: str | None
    committing_turn: int | None


def _columns_of(found: list[Passage]) -> list[str]:
    texts: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for kind, text in dict.fromkeys((passage.kind, passage.text) for passage in found):
        texts[kind].append(text)
    return ["\n".join(each) for each in texts.values()]


def _index(db: Journal, kind: Subject, subjects: list[int]) -> None:
    """Index turns, commits or features, and leave alone each document that is as it was."""
    indexed = []
    for subject in subjects:
        query = "SELECT repo, checksum, id FROM search_docs WHERE kind = ? AND subject = ?"
        stored = {row[:2]: row[2] for row in db.execute(query, (kind.value, subject))}
        for repo, found in passages.by_repo(db, kind, subject).items():
            columns = _columns_of(found)
            checksum = zlib.crc32("\0".join(columns).encode())
            if not any(columns) or stored.pop((repo, checksum), None):
                continue
            texts = [words.as_indexed(text) if text else None for text in columns]
            statement = "INSERT INTO search_docs VALUES (NULL, ?, ?, ?, ?)"
            number = sql.insert(db, statement, kind.value, subject, repo, checksum)
            sql.run(db, _INSERT, number, *texts, repo)
            indexed += [text for text in texts if text]
        # The words of a document that is dropped stay in the index, and lead nowhere.
        db.executemany("DELETE FROM search_docs WHERE id = ?", zip(stored.values()))
    words.remember(db, indexed)


def _take_turns(db: Journal, finished_only: bool) -> list[int]:
    """Take a batch of the turns that have changed. The others are kept for a later batch."""
    for turn in _TURNS.take(db, most=_BATCH):
        query = "SELECT 1 FROM search_docs WHERE kind = 'turn' AND subject = ?"
        if turns.is_forgotten(db, turn) and sql.exists(db, query, turn):
            start_over(db)
        sql.run(db, "INSERT OR IGNORE INTO search_waiting VALUES (?)", turn)
    query = """
        SELECT w.turn FROM search_waiting w LEFT JOIN turns t ON t.id = w.turn
        WHERE NOT ? OR t.ended < ?
        OR EXISTS (SELECT 1 FROM turns WHERE session = t.session AND started > t.started)
        LIMIT ?"""
    taken = sql.values(db, query, finished_only, time.time_ns() - _QUIET_NANOSECONDS, _BATCH)
    db.executemany("DELETE FROM search_waiting WHERE turn = ?", zip(taken))
    return taken


def is_behind(db: Journal) -> bool:
    if sql.exists(db, "SELECT 1 FROM search_waiting"):
        return True
    return any(reader.is_behind(db) for reader in _READERS)


def index_some(db: Journal, finished_only: bool = False) -> None:
    """Index one batch of what has changed. Call with the drain lock held.

    `finished_only` leaves out titles and each session's running turn. They change with every
    event, and a document can only be indexed whole.
    """
    with transaction(db):
        _index(db, Subject.TURN, _take_turns(db, finished_only))
        if _COMMITS.is_behind(db):
            _index(db, Subject.COMMIT, _COMMITS.take(db, most=_BATCH))
        if not finished_only:
            _index(db, Subject.FEATURE, _FEATURES.take(db, most=_BATCH))


def start_over(db: Journal) -> None:
    """Empty the index, so that all is indexed again. Deleting a document would leave its words."""
    sql.run(db, "INSERT INTO search (search) VALUES ('delete-all')")
    sql.run(db, "DELETE FROM search_docs")
    sql.run(db, "DELETE FROM search_words")
    for reader in _READERS:
        reader.start_over(db)


def _in_scope(match: str, filters: Filters) -> str:
    columns = f'"{filters.kind}"' if filters.kind else "- repo"
    in_columns = f"{columns}: ({match})"
    return f'{in_columns} AND repo: "{filters.repo}"' if filters.repo else in_columns


def count(db: Journal, match: str, filters: Filters, most: int) -> int:
    """Count the repo's documents that match an FTS5 query, up to `most`."""
    query = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return int(db.execute(query, (_in_scope(match, filters), most)).fetchone()[0])


def find(db: Journal, match: str, filters: Filters, most: int | None) -> list[Found]:
    """Find the latest `most` documents that match an FTS5 query, best first."""
    parameters = filters._asdict() | {"match": _in_scope(match, filters), "most": most or -1}
    found = [Found(*row) for row in db.execute(_QUERY, parameters)]
    return sorted(found, key=lambda row: (row.rank, -row.at))
