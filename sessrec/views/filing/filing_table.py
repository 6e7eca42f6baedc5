"""Which feature each turn and commit is filed under. A commit is the column `checkpoint`."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.base.clock import ALWAYS, Period
from sessrec.record.journal import features, labels, sql
from sessrec.record.journal.erasure import Selection
from sessrec.record.journal.features import FeatureRow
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
_FEATURES = "SELECT f.id, f.repo, f.name FROM features f"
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
    """List the filings of the session's turns and of the commits that are its work, in any repo."""
    query = f"""
        {_SELECT} WHERE (
            turn IN (SELECT id FROM turns WHERE session = ?)
            OR checkpoint IN (SELECT commit_id FROM links WHERE session = ?1 AND place)
        ) AND {_WITHIN} {_IN_ORDER}"""
    return sql.rows(db, Filing, query, session, *period)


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
    """Find the first work to end after `at`, among that which was filed by time."""
    query = f"{_SELECT} WHERE repo = ? AND trunk IS NOT NULL AND until > ? ORDER BY until LIMIT 1"
    return sql.first(db, Filing, query, repo, at)


def by_session(db: Journal, feature: int) -> dict[int, list[Filing]]:
    """Group the feature's filings by the session of the turn, or of the commit's main turn."""
    query = f"""
        SELECT coalesce(
            (SELECT session FROM turns WHERE id = filings.turn),
            (SELECT session FROM links WHERE commit_id = filings.checkpoint AND place = 1)
        ), id, {_COLUMNS} FROM filings WHERE feature = ?"""
    found: dict[int, list[Filing]] = {}
    for session, *filing in db.execute(query, (feature,)):
        if session is not None:
            found.setdefault(session, []).append(Filing(*filing))
    return found


def latest_turns(db: Journal, repo: str, after: int, most: int) -> list[FiledTurn]:
    """List the latest turns that ended after that time, oldest first."""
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
    """Delete the filing, and with it its section of the notes."""
    sql.run(db, "DELETE FROM filings WHERE id = ?", filing)


def branch_led_up_to(db: Journal, repo: str, turn: int) -> str | None:
    return sql.text(db, "SELECT branch FROM lead_ups WHERE repo = ? AND turn = ?", repo, turn)


def add_lead_up(db: Journal, repo: str, turn: int, branch: str) -> None:
    sql.run(db, "INSERT OR IGNORE INTO lead_ups VALUES (?, ?, ?)", repo, turn, branch)


def features_of(db: Journal, work: Selection) -> list[FeatureRow]:
    """Find the features that any of these turns and commits is filed under."""
    query = f"""
        SELECT feature FROM filings WHERE turn IN {LISTED}
        UNION SELECT feature FROM filings WHERE checkpoint IN {LISTED}"""
    found = sql.values(db, query, sql.listed(work.turns), sql.listed(work.commits))
    return features.with_ids(db, found)


def features_labelled_by(db: Journal, repo: str, turns: Iterable[int]) -> list[int]:
    """Find the features in whose turns the sessions of these turns were named or titled."""
    query = f"""
        SELECT DISTINCT feature FROM filings WHERE +repo = ? AND turn IN (
            SELECT turn FROM events WHERE {labels.IS_A_LABEL} AND kind != 'pull-request'
            AND session IN (SELECT session FROM turns WHERE id IN {LISTED})
        )"""
    return sql.values(db, query, repo, sql.listed(turns))


def work_under(db: Journal, its_features: Iterable[int]) -> Selection:
    """List the turns and the commits under these features, or under any merged into them."""
    query = f"""
        {_SELECT} WHERE feature IN (
            SELECT id FROM features WHERE coalesce(merged_into, id) IN {LISTED}
        )"""
    filings = sql.rows(db, Filing, query, sql.listed(its_features))
    turns = dict.fromkeys(each.turn for each in filings if each.turn)
    return Selection(list(turns), [each.commit for each in filings if each.commit])


class FeatureTotals(NamedTuple):
    id: int
    name: str
    turns: int
    commits: int
    last_activity: int


def feature_names(db: Journal, repo: str) -> list[str]:
    """List the names of the features that have something filed under them."""
    query = """
        SELECT name FROM features f
        WHERE repo = ? AND EXISTS (SELECT 1 FROM filings WHERE feature = f.id)"""
    return sql.values(db, query, repo)


def feature_of_turn(db: Journal, repo: str, turn: int) -> FeatureRow | None:
    query = f"{_FEATURES} JOIN filings i ON i.feature = f.id WHERE i.turn = ? AND +i.repo = ?"
    return sql.first(db, FeatureRow, query, turn, repo)


def feature_of_commit(db: Journal, commit: int) -> FeatureRow | None:
    query = f"{_FEATURES} JOIN filings i ON i.feature = f.id WHERE i.checkpoint = ?"
    return sql.first(db, FeatureRow, query, commit)


def feature_totals(db: Journal, repo: str, period: Period) -> list[FeatureTotals]:
    query = """
        SELECT f.id, f.name, count(i.turn), count(i.checkpoint), max(i.until)
        FROM features f JOIN filings i ON i.feature = f.id
        WHERE f.repo = ? AND i.until >= ? AND i.at <= ? GROUP BY f.id"""
    return sql.rows(db, FeatureTotals, query, repo, *period)
