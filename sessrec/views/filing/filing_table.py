"""Which feature each turn and commit is filed under, and which turns wait to be filed.

In SQL a filing's commit is the column `checkpoint`, and the turns that led up to a branch are
the table `plans`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.base.clock import ALWAYS, Period
from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal


class Filing(NamedTuple):
    """One turn or one commit under one feature."""

    id: int  # 0 until it is stored.
    repo: str
    feature: int
    turn: int | None
    commit: int | None
    at: int
    until: int
    trunk: str | None  # The session-... name, if it was filed by time.
    substance: bool  # It changed something.


class FiledTurn(NamedTuple):
    turn: int
    until: int


class Counts(NamedTuple):
    turns: int
    commits: int


_COLUMNS = "repo, feature, turn, checkpoint, at, until, trunk, substance"
_SELECT = f"SELECT id, {_COLUMNS} FROM filings"
_WITHIN = "until >= ? AND at <= ?"
_IN_ORDER = "ORDER BY at, checkpoint, turn"


def of_feature(db: Journal, feature: int, period: Period = ALWAYS) -> list[Filing]:
    query = f"{_SELECT} WHERE feature = ? AND {_WITHIN} {_IN_ORDER}"
    return sql.rows(db, Filing, query, feature, *period)


def of_repo(db: Journal, repo: str, period: Period) -> list[Filing]:
    query = f"""
        {_SELECT} WHERE feature IN (SELECT id FROM features WHERE repo = ?)
        AND {_WITHIN} {_IN_ORDER}"""
    return sql.rows(db, Filing, query, repo, *period)


def of_session(db: Journal, session: int, period: Period = ALWAYS) -> list[Filing]:
    """In any repo: its turns, and the commits that it made or that hold its lines."""
    query = f"""
        WITH own AS (SELECT id FROM turns WHERE session = ?)
        {_SELECT} WHERE (
            turn IN own OR checkpoint IN (
                SELECT id FROM commits WHERE shown_turn IN own
                UNION SELECT id FROM commits WHERE session = ?1
                UNION SELECT c.commit_id FROM events e JOIN commit_edits c ON c.event = e.id
                WHERE e.turn IN own
            )
        ) AND {_WITHIN} {_IN_ORDER}"""
    return sql.rows(db, Filing, query, session, *period)


def latest(db: Journal, feature: int, most: int) -> list[Filing]:
    query = f"{_SELECT} WHERE feature = ? ORDER BY at DESC LIMIT ?"
    return sql.rows(db, Filing, query, feature, most)


def without_section(db: Journal, feature: int) -> list[Filing]:
    query = f"""
        {_SELECT} WHERE feature = ?
        AND NOT EXISTS (SELECT 1 FROM sections WHERE filing = filings.id)"""
    return sql.rows(db, Filing, query, feature)


def of_turn(db: Journal, repo: str, turn: int) -> list[Filing]:
    return sql.rows(db, Filing, f"{_SELECT} WHERE turn = ? AND +repo = ?", turn, repo)


def of_commit(db: Journal, commit: int) -> list[Filing]:
    return sql.rows(db, Filing, f"{_SELECT} WHERE checkpoint = ?", commit)


def first_on_trunk_after(db: Journal, repo: str, at: int) -> Filing | None:
    """Of the work that was filed by time, the first to end after `at`."""
    query = f"{_SELECT} WHERE repo = ? AND trunk IS NOT NULL AND until > ? ORDER BY until LIMIT 1"
    return sql.first(db, Filing, query, repo, at)


def by_session(db: Journal, feature: int) -> dict[int, list[Filing]]:
    """The feature's filings, by the session of the turn, or of the commit's main turn."""
    query = f"""
        SELECT coalesce(
            (SELECT session FROM turns WHERE id = filings.turn),
            (SELECT shown_session FROM commits WHERE id = filings.checkpoint),
            (
                SELECT e.session FROM commit_edits c JOIN events e ON e.id = c.event
                WHERE c.commit_id = filings.checkpoint
                GROUP BY e.turn ORDER BY sum(c.lines) DESC, e.turn DESC
            )
        ), id, {_COLUMNS} FROM filings WHERE feature = ?"""
    found: dict[int, list[Filing]] = {}
    for session, *filing in db.execute(query, (feature,)):
        if session is not None:
            found.setdefault(session, []).append(Filing(*filing))
    return found


def latest_turns(db: Journal, repo: str, after: int, most: int) -> list[FiledTurn]:
    """Oldest first."""
    query = """
        SELECT DISTINCT turn, until FROM filings WHERE repo = ? AND turn IS NOT NULL AND until > ?
        ORDER BY until DESC LIMIT ?"""
    return sql.rows(db, FiledTurn, query, repo, after, most)[::-1]


def has_substance(db: Journal, feature: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM filings WHERE feature = ? AND substance", feature)


def counts(db: Journal) -> Counts:
    return sql.only(db, Counts, "SELECT count(DISTINCT turn), count(checkpoint) FROM filings")


def add(db: Journal, filing: Filing) -> None:
    sql.run(db, f"INSERT INTO filings ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *filing[1:])


def delete(db: Journal, filing: int) -> None:
    """Its section goes with it."""
    sql.run(db, "DELETE FROM filings WHERE id = ?", filing)


def move(db: Journal, filing: Filing, feature: int) -> None:
    # A turn that committed on two branches is under both already.
    sql.run(db, "DELETE FROM filings WHERE feature = ? AND turn = ?", feature, filing.turn)
    sql.run(db, "UPDATE filings SET feature = ? WHERE id = ?", feature, filing.id)


def delete_all_of(db: Journal, turns: list[int], commits: list[int]) -> None:
    sql.run(db, f"DELETE FROM filings WHERE turn IN {LISTED}", sql.listed(turns))
    sql.run(db, f"DELETE FROM unfiled WHERE turn IN {LISTED}", sql.listed(turns))
    sql.run(db, f"DELETE FROM plans WHERE turn IN {LISTED}", sql.listed(turns))
    sql.run(db, f"DELETE FROM filings WHERE checkpoint IN {LISTED}", sql.listed(commits))


def branch_led_up_to(db: Journal, repo: str, turn: int) -> str | None:
    return sql.text(db, "SELECT branch FROM plans WHERE repo = ? AND turn = ?", repo, turn)


def add_lead_up(db: Journal, repo: str, turn: int, branch: str) -> None:
    if sql.run(db, "INSERT OR IGNORE INTO plans VALUES (?, ?, ?)", repo, turn, branch):
        mark_unfiled(db, repo, turn)


def mark_unfiled(db: Journal, repo: str, turn: int) -> None:
    sql.run(db, "INSERT OR IGNORE INTO unfiled VALUES (?, ?)", repo, turn)


def mark_unfiled_everywhere(db: Journal, turns: Iterable[int]) -> None:
    """In each repo that a turn has events in, or is filed in."""
    statement = """
        INSERT OR IGNORE INTO unfiled
        SELECT repo, turn FROM events WHERE turn = ?1 AND repo IS NOT NULL
        UNION SELECT repo, turn FROM filings WHERE turn = ?1"""
    db.executemany(statement, zip(turns))


def start_over(db: Journal, repo: str) -> None:
    """Take all of the repo's filings down, and queue its turns."""
    sql.run(db, "DELETE FROM filings WHERE repo = ?", repo)
    sql.run(db, "DELETE FROM plans WHERE repo = ?", repo)
    sql.run(db, "INSERT OR IGNORE INTO unfiled SELECT repo, turn FROM events WHERE repo = ?", repo)


def mark_unfiled_on_branch(db: Journal, repo: str, branch: str, before: int) -> int:
    """Returns the number of turns."""
    statement = """
        REPLACE INTO unfiled
        SELECT repo, turn FROM events WHERE repo = ?1 AND branch = ?2 AND at < ?3
        UNION SELECT repo, turn FROM plans WHERE repo = ?1 AND branch = ?2"""
    return sql.run(db, statement, repo, branch, before)


def repos_with_unfiled(db: Journal) -> list[str]:
    return sql.values(db, "SELECT DISTINCT repo FROM unfiled")


def mark_filed(db: Journal, repo: str) -> None:
    sql.run(db, "DELETE FROM unfiled WHERE repo = ?", repo)
