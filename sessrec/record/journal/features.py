"""Features, the names that lead to each, and the sessions that the user has moved between them."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sessrec.base.clock import Period
from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal

_KEPT_CHECKSUMS = 20


class FeatureRow(NamedTuple):
    id: int
    repo: str
    name: str


class FeatureTotals(NamedTuple):
    id: int
    name: str
    turns: int
    commits: int
    last_activity: int


_SELECT = "SELECT f.id, f.repo, f.name FROM features f"


def fold(name: str) -> str:
    """Names that a case-insensitive file system would take for one folder are one name."""
    return unicodedata.normalize("NFC", name).casefold()


def find(db: Journal, repo: str, name: str) -> FeatureRow | None:
    """By its name, or by one that it used to have."""
    query = f"{_SELECT} JOIN feature_names n ON n.feature = f.id WHERE n.repo = ? AND n.name = ?"
    return sql.first(db, FeatureRow, query, repo, fold(name))


def with_ids(db: Journal, features: Iterable[int]) -> list[FeatureRow]:
    return sql.rows(db, FeatureRow, f"{_SELECT} WHERE id IN {LISTED}", sql.listed(features))


def names_in_use(db: Journal, repo: str) -> list[str]:
    """Of the features that have something filed under them."""
    query = """
        SELECT name FROM features f
        WHERE repo = ? AND EXISTS (SELECT 1 FROM filings WHERE feature = f.id)"""
    return sql.values(db, query, repo)


def of_turn(db: Journal, repo: str, turn: int) -> FeatureRow | None:
    query = f"{_SELECT} JOIN filings i ON i.feature = f.id WHERE i.turn = ? AND +i.repo = ?"
    return sql.first(db, FeatureRow, query, turn, repo)


def of_commit(db: Journal, commit: int) -> FeatureRow | None:
    query = f"{_SELECT} JOIN filings i ON i.feature = f.id WHERE i.checkpoint = ?"
    return sql.first(db, FeatureRow, query, commit)


def latest_on_trunk(db: Journal, repo: str) -> FeatureRow | None:
    query = f"""
        {_SELECT} JOIN filings i ON i.feature = f.id WHERE i.repo = ? AND i.trunk IS NOT NULL
        ORDER BY i.until DESC LIMIT 1"""
    return sql.first(db, FeatureRow, query, repo)


def totals(db: Journal, repo: str, period: Period) -> list[FeatureTotals]:
    query = """
        SELECT f.id, f.name, count(i.turn), count(i.checkpoint), max(i.until)
        FROM features f JOIN filings i ON i.feature = f.id
        WHERE f.repo = ? AND i.until >= ? AND i.at <= ? GROUP BY f.id"""
    return sql.rows(db, FeatureTotals, query, repo, *period)


def commit_subjects(db: Journal, feature: int) -> Iterator[str]:
    """Oldest first, and read only as far as they are asked for. So are `prompts`."""
    query = """
        SELECT c.subject FROM filings f CROSS JOIN commits c ON c.id = f.checkpoint
        WHERE f.feature = ? AND c.subject != '' ORDER BY f.at"""
    for (subject,) in db.execute(query, (feature,)):
        yield subject


def prompts(db: Journal, feature: int) -> Iterator[str]:
    query = """
        SELECT e.text FROM filings f CROSS JOIN events e ON e.turn = f.turn
        WHERE f.feature = ? AND e.kind = 'prompt' ORDER BY f.at, f.checkpoint, f.turn, e.at"""
    for (text,) in db.execute(query, (feature,)):
        yield text


def add(db: Journal, repo: str, name: str) -> int:
    feature = sql.insert(db, "INSERT INTO features (repo, name) VALUES (?, ?)", repo, name)
    add_name(db, repo, name, feature)
    return feature


def add_name(db: Journal, repo: str, name: str, feature: int) -> None:
    sql.run(db, "REPLACE INTO feature_names VALUES (?, ?, ?)", repo, fold(name), feature)


def delete_name(db: Journal, repo: str, name: str) -> None:
    sql.run(db, "DELETE FROM feature_names WHERE repo = ? AND name = ?", repo, fold(name))


def rename(db: Journal, feature: FeatureRow, name: str) -> None:
    """The old name still leads to it."""
    sql.run(db, "UPDATE features SET name = ? WHERE id = ?", name, feature.id)
    add_name(db, feature.repo, name, feature.id)


def merge(db: Journal, source: int, target: int) -> None:
    """All that led to `source` leads to `target` from now on."""
    for statement in (
        "UPDATE feature_names SET feature = ?2 WHERE feature = ?1",
        "UPDATE OR IGNORE session_moves SET source = ?2 WHERE source = ?1",
        "UPDATE session_moves SET target = ?2 WHERE target = ?1",
        "UPDATE features SET merged_into = ?2 WHERE id = ?1 OR merged_into = ?1",
    ):
        sql.run(db, statement, source, target)


def move_session(db: Journal, session: int, source: int, target: int) -> None:
    earlier = "UPDATE session_moves SET target = ?3 WHERE session = ?1 AND target = ?2"
    sql.run(db, earlier, session, source, target)
    set_session_move(db, session, source, target)


def of_repo(db: Journal, repo: str) -> list[FeatureRow]:
    return sql.rows(db, FeatureRow, f"{_SELECT} WHERE repo = ? AND merged_into IS NULL", repo)


def clear_routes(db: Journal, repo: str) -> None:
    """Every name, and every session's move."""
    sql.run(db, "DELETE FROM feature_names WHERE repo = ?", repo)
    of_repo = "(SELECT id FROM features WHERE repo = ?)"
    sql.run(db, f"DELETE FROM session_moves WHERE source IN {of_repo}", repo)


def set_session_move(db: Journal, session: int, source: int, target: int) -> None:
    sql.run(db, "REPLACE INTO session_moves VALUES (?, ?, ?)", session, source, target)


def moved_to(db: Journal, session: int | None, source: int) -> int | None:
    """Where the user has sent the session's part of a feature."""
    query = "SELECT target FROM session_moves WHERE session = ? AND source = ?"
    return sql.integer(db, query, session, source)


def mark_stale(db: Journal, features: Iterable[int]) -> None:
    db.executemany("UPDATE features SET stale = 1 WHERE id = ?", zip(features))


def mark_published(db: Journal, feature: FeatureRow) -> None:
    """That also covers the features that were merged into it."""
    statement = "UPDATE features SET stale = 0 WHERE ?1 IN (id, merged_into) AND repo = ?2"
    sql.run(db, statement, feature.id, feature.repo)


def generated_checksums(db: Journal, feature: int) -> list[str]:
    """Of the last few texts that were generated for its raw.md, latest first."""
    return (sql.text(db, "SELECT stories FROM features WHERE id = ?", feature) or "").split()


def add_generated_checksum(db: Journal, feature: int, checksum: str) -> None:
    latest = list(dict.fromkeys([checksum, *generated_checksums(db, feature)]))
    kept = " ".join(latest[:_KEPT_CHECKSUMS])
    sql.run(db, "UPDATE features SET stories = ? WHERE id = ?", f"{kept} ", feature)
