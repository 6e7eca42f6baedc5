"""Choosing filed work by repo, period and agent, and finding when that work was done."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sessrec.base import clock
from sessrec.base.clock import ALWAYS, Period
from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal


class WorkScope(NamedTuple):
    """The work of some repos in a period. Work counts on the day on which it began."""

    repos: Sequence[str]
    period: Period = ALWAYS
    agent: str | None = None

    def parameters(self) -> tuple[object, ...]:
        return sql.listed(self.repos), *self.period, self.agent


# In SQL, of a filing `f`. It takes a scope's four `parameters`.
IN_SCOPE = """
    +f.repo IN (SELECT value FROM json_each(?1)) AND f.at BETWEEN ?2 AND ?3 AND (
        ?4 IS NULL OR ?4 = (
            SELECT agent FROM sessions WHERE id = coalesce(
                (SELECT session FROM turns WHERE id = f.turn),
                (SELECT session FROM links WHERE commit_id = f.checkpoint AND place = 1)
            )
        )
    )"""


def time_back(db: Journal, scope: WorkScope, count: int) -> int | None:
    """Return the start of the turn or commit that has this many after it."""
    query = f"SELECT f.at FROM filings f WHERE {IN_SCOPE} ORDER BY f.at DESC LIMIT 1 OFFSET ?5"
    return sql.integer(db, query, *scope.parameters(), count)


def earliest(db: Journal, scope: WorkScope) -> int | None:
    """Return the start of the first turn or commit."""
    query = f"SELECT f.at FROM filings f WHERE {IN_SCOPE} ORDER BY f.at LIMIT 1"
    return sql.integer(db, query, *scope.parameters())


def days_with_work(db: Journal, scope: WorkScope) -> list[date]:
    """List the days that have a turn or a commit, latest first. It reads one row for each."""
    days = []
    while (latest := time_back(db, scope, 0)) is not None:
        days.append(clock.date_of(latest))
        day_start = min(clock.whole_day(days[-1]).since, latest)
        scope = scope._replace(period=Period(scope.period.since, day_start - 1))
    return days


def counts_between(db: Journal, scope: WorkScope) -> tuple[int, int]:
    """Count the turns and the commits in scope, each once."""
    counts = "count(DISTINCT f.turn), count(DISTINCT f.checkpoint)"
    query = f"SELECT {counts} FROM filings f WHERE {IN_SCOPE}"
    [(turns, commits)] = db.execute(query, scope.parameters())
    return turns, commits
