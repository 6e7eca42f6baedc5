"""The screens that look across the record: the timeline, the sessions, the cost and the search."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from starlette.responses import Response

from sessrec.base import clock
from sessrec.base.clock import Period
from sessrec.base.text import counted
from sessrec.record import journal
from sessrec.render import labels
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.overview_rows import WorkScope
from sessrec.views.story import sessions
from sessrec.views.story import timeline as timelines
from sessrec.web.visit import Page, scope_of

_MOST_BARS = 60
_WORK_ON_A_PAGE = 300  # Turns and commits. A page goes on to the end of that day.
_CHARTED_DAYS = 60
_COSTED_DAYS = 30
_MOST_ROWS = 15


class Span(NamedTuple):
    first: date
    last: date

    @property
    def period(self) -> Period:
        return Period(clock.whole_day(self.first).since, clock.whole_day(self.last).until)

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


class TimeBar(NamedTuple):
    span: Span
    value: float
    words: str
    is_marked: bool = False


def _spans(period: Period) -> Iterator[Span]:
    """Divide a period into days, or into spans of as many days as it takes to fit the chart."""
    first = clock.date_of(period.since)
    last = clock.date_of(min(period.until, time.time_ns()))
    length = max(ceil(((last - first).days + 1) / _MOST_BARS), 1)
    while first <= last:
        yield Span(first, min(first + timedelta(days=length - 1), last))
        first += timedelta(days=length)


def _choices(record: Record) -> dict[str, list[str]]:
    repos = sorted({repo.name for repo in record.registry.repos.values()})
    return {"repos": repos, "agents": sorted(journal.sessions.agents(record.db))}


def _latest_days(record: Record, scope: WorkScope, days: int) -> WorkScope:
    """Narrow a scope that has no start to the days that end with the latest work."""
    if scope.period.since:
        return scope
    latest = overview_rows.time_back(record.db, scope, 0)
    if latest is None:
        return scope
    until = min(clock.whole_day(clock.date_of(latest)).until, scope.period.until)
    return scope._replace(period=clock.days_until(until, days))


def _first_page(record: Record, scope: WorkScope) -> tuple[WorkScope, str | None]:
    """Narrow a scope to the days that fill a page, and name the day before them that has work."""
    reach = overview_rows.time_back(record.db, scope, _WORK_ON_A_PAGE)
    if reach is None:
        return scope, None
    since = max(clock.whole_day(clock.date_of(reach)).since, scope.period.since)
    earlier = scope._replace(period=Period(scope.period.since, since - 1))
    before = overview_rows.time_back(record.db, earlier, 0)
    shown = scope._replace(period=Period(since, scope.period.until))
    return shown, clock.day(before) if before else None


def _activity(record: Record, scope: WorkScope) -> list[TimeBar]:
    bars = []
    for span in _spans(scope.period):
        turns, commits = overview_rows.counts_between(record.db, scope._replace(period=span.period))
        words = f"{counted(turns, 'turn')}, {counted(commits, 'commit')}"
        bars.append(TimeBar(span, turns, words, is_marked=bool(commits)))
    return bars


def timeline(page: Page, record: Record) -> Response:
    scope = scope_of(page, record)
    with reading(record, [], costs=True) as page.more_coming:
        shown, earlier = _first_page(record, scope)
        days = timelines.of_period(record.db, record.registry.repos, shown).days
        bars = _activity(record, _latest_days(record, scope, _CHARTED_DAYS)) if days else []
        return page.render(
            "timeline.html", days=days, bars=bars, earlier=earlier, **_choices(record)
        )


def session_list(page: Page, record: Record) -> Response:
    scope = scope_of(page, record)
    with reading(record, [], costs=True) as page.more_coming:
        shown, earlier = _first_page(record, scope)
        listed = sessions.in_scope(record.db, record.registry.repos, shown).sessions
        return page.render("sessions.html", sessions=listed, earlier=earlier, **_choices(record))


def cost(page: Page, record: Record) -> Response:
    repos = record.registry.repos
    with reading(record, [], costs=True) as page.more_coming:
        scope = _latest_days(record, scope_of(page, record), _COSTED_DAYS)
        spending = overview_rows.spending(record.db, scope)
        choices = _choices(record)
    by_day = costs.grouped(spending, repos, "day")
    bars = []
    for span in _spans(scope.period) if spending else ():
        rows = [row for row in by_day.rows if str(span.first) <= row.key <= str(span.last)]
        usd = sum(row.cost_usd or 0 for row in rows)
        unpriced = [model for row in rows for model in row.unpriced]
        bars.append(TimeBar(span, usd, labels.money(usd or None, unpriced) or "nothing"))
    return page.render(
        "cost.html",
        total=by_day,
        bars=bars,
        tables={by: costs.grouped(spending, repos, by).rows for by in ("repo", "model", "feature")},
        most=_MOST_ROWS,
        list_prices=labels.LIST_PRICES,
        **choices,
    )
