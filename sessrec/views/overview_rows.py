"""Reading across features and repos, for the timeline, the sessions and their cost."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sessrec.base import clock
from sessrec.base.clock import ALWAYS, Period
from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class WorkScope(NamedTuple):
    """Work counts on the day on which it began."""

    repos: Sequence[str]
    period: Period = ALWAYS
    agent: str | None = None

    def parameters(self) -> tuple[object, ...]:
        return sql.listed(self.repos), *self.period, self.agent


_IN_SCOPE = """
    +f.repo IN (SELECT value FROM json_each(?1)) AND f.at BETWEEN ?2 AND ?3 AND (
        ?4 IS NULL OR ?4 = (
            SELECT agent FROM sessions WHERE id = coalesce(
                (SELECT session FROM turns WHERE id = f.turn),
                (SELECT session FROM links WHERE commit_id = f.checkpoint AND place = 1)
            )
        )
    )"""
_DAY = "date(f.at / 1000000000, 'unixepoch', 'localtime')"


class DayWork(NamedTuple):
    at: int
    repo: str
    feature: int
    name: str
    turn: int | None
    sha: str | None
    subject: str | None
    changed: bool


class SessionWork(NamedTuple):
    agent: str
    name: str
    repo: str
    feature: str
    started: int


class Spending(NamedTuple):
    day: str
    repo: str
    feature: str
    model: str
    input: float
    output: float
    cache_read: float
    cache_write: float
    usd: float | None
    feature_id: int
    is_shared: bool  # Another feature has a part of one of these turns.


def work(db: Journal, scope: WorkScope) -> list[DayWork]:
    query = f"""
        SELECT f.at, f.repo, f.feature, n.name, f.turn,
            c.sha, c.subject, f.substance
        FROM filings f JOIN features n ON n.id = f.feature
        LEFT JOIN commits c ON c.id = f.checkpoint
        WHERE {_IN_SCOPE} ORDER BY f.at, f.checkpoint, f.turn, n.name, f.repo"""
    return sql.rows(db, DayWork, query, *scope.parameters())


def time_back(db: Journal, scope: WorkScope, count: int) -> int | None:
    """Return the start of the turn or commit that has this many after it."""
    query = f"SELECT f.at FROM filings f WHERE {_IN_SCOPE} ORDER BY f.at DESC LIMIT 1 OFFSET ?5"
    return sql.integer(db, query, *scope.parameters(), count)


def earliest(db: Journal, scope: WorkScope) -> int | None:
    """Return the start of the first turn or commit."""
    query = f"SELECT f.at FROM filings f WHERE {_IN_SCOPE} ORDER BY f.at LIMIT 1"
    return sql.integer(db, query, *scope.parameters())


def days_with_work(db: Journal, scope: WorkScope) -> list[date]:
    """List the days that have a turn or a commit, latest first. It reads one row for each."""
    days = []
    while (latest := time_back(db, scope, 0)) is not None:
        days.append(clock.date_of(latest))
        day_start = min(clock.whole_day(days[-1]).since, latest)
        scope = scope._replace(period=Period(scope.period.since, day_start - 1))
    return days


def has_turns_outside(db: Journal, feature: int, period: Period) -> bool:
    query = """
        SELECT EXISTS (SELECT 1 FROM filings WHERE feature = ?1 AND at < ?2 AND turn)
            OR EXISTS (SELECT 1 FROM filings WHERE feature = ?1 AND at > ?3 AND turn)"""
    return bool(sql.integer(db, query, feature, *period))


def counts_between(db: Journal, scope: WorkScope) -> tuple[int, int]:
    """Count the turns and the commits in scope, each once."""
    counts = "count(DISTINCT f.turn), count(DISTINCT f.checkpoint)"
    query = f"SELECT {counts} FROM filings f WHERE {_IN_SCOPE}"
    [(turns, commits)] = db.execute(query, scope.parameters())
    return turns, commits


def sessions(db: Journal, scope: WorkScope) -> list[int]:
    """List the sessions that have a turn in scope, latest first by the first such turn."""
    query = f"""
        SELECT t.session FROM filings f CROSS JOIN turns t ON t.id = f.turn
        WHERE {_IN_SCOPE} GROUP BY t.session ORDER BY min(f.at) DESC, t.session DESC"""
    return sql.values(db, query, *scope.parameters())


def all_sessions(db: Journal, repos: Sequence[str]) -> list[int]:
    """List the repos' sessions, latest first. It reads only the first turn of each."""
    query = f"""
        SELECT id FROM (
            SELECT s.id, (
                SELECT f.at FROM turns t CROSS JOIN filings f ON f.turn = t.id
                WHERE t.session = s.id AND +f.repo IN {sql.LISTED} ORDER BY t.started LIMIT 1
            ) AS started FROM sessions s LIMIT -1  -- Or it is worked out twice.
        ) WHERE started IS NOT NULL ORDER BY started DESC, id DESC"""
    return sql.values(db, query, sql.listed(repos))


def work_of_session(db: Journal, scope: WorkScope, session: int) -> list[SessionWork]:
    """List the features that a session has turns in, earliest first."""
    query = f"""
        SELECT s.agent, s.name, f.repo, n.name, min(f.at)
        FROM sessions s CROSS JOIN turns t ON t.session = s.id
        CROSS JOIN filings f ON f.turn = t.id JOIN features n ON n.id = f.feature
        WHERE s.id = ?5 AND {_IN_SCOPE} GROUP BY f.feature ORDER BY min(f.at)"""
    return sql.rows(db, SessionWork, query, *scope.parameters(), session)


def turns_of_session(db: Journal, scope: WorkScope, session: int) -> list[int]:
    query = f"""
        SELECT DISTINCT t.id FROM turns t CROSS JOIN filings f ON f.turn = t.id
        WHERE t.session = ?5 AND {_IN_SCOPE} ORDER BY t.started, t.id"""
    return sql.values(db, query, *scope.parameters(), session)


def spending(db: Journal, scope: WorkScope) -> list[Spending]:
    """Add up tokens and cost by day, feature and model.

    A turn that is filed in several places is shared out between them, and so counts once.
    """
    columns = ("input", "output", "cache_read", "cache_write", "usd")
    sums = ", ".join(f"sum(c.{column} * share)" for column in columns)
    query = f"""
        WITH shares AS (
            SELECT {_DAY} AS day, f.repo, f.feature, f.turn,
                1.0 / (SELECT count(*) FROM filings WHERE turn = f.turn) AS share
            FROM filings f WHERE f.turn AND {_IN_SCOPE} LIMIT -1  -- Or it is worked out five times.
        )
        SELECT day, s.repo, (SELECT name FROM features WHERE id = feature), c.model, {sums},
            feature, max(CASE WHEN share < 1 THEN EXISTS (
                SELECT 1 FROM filings other WHERE other.turn = s.turn AND other.feature != s.feature
            ) ELSE 0 END)
        FROM shares s CROSS JOIN costs c ON c.turn = s.turn
        GROUP BY day, feature, c.model, c.usd IS NULL"""
    return sql.rows(db, Spending, query, *scope.parameters())


def cost_by_feature(db: Journal, repo: str, period: Period) -> dict[int, tuple[float | None, str]]:
    """Return each feature's cost, and its models that have no price with line breaks between."""
    query = """
        SELECT i.feature, sum(c.usd), group_concat(iif(c.usd IS NULL, c.model, NULL), char(10))
        FROM features f JOIN filings i ON i.feature = f.id CROSS JOIN costs c ON c.turn = i.turn
        WHERE f.repo = ? AND i.until >= ? AND i.at <= ? GROUP BY f.id"""
    return {row[0]: (row[1], row[2] or "") for row in db.execute(query, (repo, *period))}
