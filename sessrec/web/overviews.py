"""The screens that look across the record: the timeline, the sessions and the cost."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from starlette.responses import Response

from sessrec.base import clock
from sessrec.base.clock import Period
from sessrec.base.text import counted
from sessrec.render import labels
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views import work_scope
from sessrec.views.costs import report as costs
from sessrec.views.story import sessions
from sessrec.views.story import timeline as timelines
from sessrec.views.work_scope import WorkScope
from sessrec.web.visit import Page, filter_choices, scope_of

_MOST_BARS = 60
_WORK_ON_A_PAGE = 300  # Turns and commits. A page goes on to the end of that day.
_CHARTED_DAYS = 60
_COSTED_DAYS = 30
_SESSIONS_ON_A_PAGE = 25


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


def _spans(first: date, last: date) -> Iterator[Span]:
    """Divide a range into days, or into spans of as many days as it takes to fit the chart."""
    length = max(ceil(((last - first).days + 1) / _MOST_BARS), 1)
    while first <= last:
        yield Span(first, min(first + timedelta(days=length - 1), last))
        first += timedelta(days=length)


def _latest_days(record: Record, scope: WorkScope, days: int) -> WorkScope:
    """Narrow a scope that has no start to the days that end with the latest work."""
    if scope.period.since:
        return scope
    latest = work_scope.time_back(record.db, scope, 0)
    if latest is None:
        return scope
    until = min(clock.whole_day(clock.date_of(latest)).until, scope.period.until)
    return scope._replace(period=clock.days_until(until, days))


def _first_page(record: Record, scope: WorkScope) -> WorkScope:
    """Narrow a scope to the latest days that fill a page."""
    reach = work_scope.time_back(record.db, scope, _WORK_ON_A_PAGE)
    if reach is None:
        return scope
    since = max(clock.whole_day(clock.date_of(reach)).since, scope.period.since)
    return scope._replace(period=Period(since, scope.period.until))


def _activity(record: Record, scope: WorkScope, days: list[date]) -> list[TimeBar]:
    """Count the turns and commits from the earliest of these days to the latest."""
    bars = []
    for span in _spans(min(days), max(days)) if days else ():
        since = max(span.period.since, scope.period.since)
        until = min(span.period.until, scope.period.until)
        within = scope._replace(period=Period(since, until))
        turns, commits = work_scope.counts_between(record.db, within)
        words = f"{counted(turns, 'turn')}, {counted(commits, 'commit')}"
        bars.append(TimeBar(span, turns, words, is_marked=bool(commits)))
    return bars


def timeline(page: Page, record: Record) -> Response:
    repos = record.registry.repos
    scope = scope_of(page, record)
    with reading(record, [repos[repo] for repo in scope.repos], costs=True) as page.more_coming:
        dates = work_scope.days_with_work(record.db, scope)
        days = timelines.of_period(record.db, repos, _first_page(record, scope)).days
        charted = dates
        if not scope.period.since:
            # The chart covers at least the days that are listed under it.
            recent = [day for day in dates if (dates[0] - day).days < _CHARTED_DAYS]
            charted = dates[: max(len(recent), len(days))]
        return page.render(
            "timeline.html",
            days=days,
            dates=dates,
            charted=len(charted),
            bars=_activity(record, scope, charted),
            **filter_choices(record),
        )


def session_list(page: Page, record: Record) -> Response:
    """List whole sessions. The filters choose which are listed, and never a part of one."""
    db, repos = record.db, record.registry.repos
    scope = scope_of(page, record)
    everything = WorkScope(list(repos))
    with reading(record, [], costs=True) as page.more_coming:
        listed = sessions.of_repos(db, everything.repos)
        if scope != everything:
            matching = set(sessions.with_work_in(db, scope))
            listed = [session for session in listed if session in matching]
        number, pages = page.page_among(len(listed), _SESSIONS_ON_A_PAGE)
        skipped = (number - 1) * _SESSIONS_ON_A_PAGE
        shown = listed[skipped : skipped + _SESSIONS_ON_A_PAGE]
        return page.render(
            "sessions.html",
            sessions=[sessions.summary(db, repos, everything, session) for session in shown],
            skipped=skipped,
            total=len(listed),
            number=number,
            pages=pages,
            **filter_choices(record),
        )


def _cost_bars(by_day: list[costs.CostRow]) -> list[TimeBar]:
    days = [date.fromisoformat(row.key) for row in by_day]
    bars = []
    for span in _spans(min(days), max(days)) if days else ():
        rows = [row for row in by_day if str(span.first) <= row.key <= str(span.last)]
        usd = sum(row.cost_usd or 0 for row in rows)
        unpriced = [model for row in rows for model in row.unpriced]
        words = labels.money(usd or None, unpriced) or "nothing"
        bars.append(TimeBar(span, usd, words, is_marked=bool(unpriced)))
    return bars


def _why_less(
    record: Record, scope: WorkScope, spending: list[costs.Spending]
) -> dict[tuple[str, str], list[str]]:
    """Say why features cost less here than on their own pages, by repo name and feature name."""
    shared = {part.feature_id for part in spending if part.is_shared}
    reasons = {}
    for feature, part in {part.feature_id: part for part in spending}.items():
        why = []
        if costs.has_turns_outside(record.db, feature, scope.period):
            why.append("its turns on other dates")
        if feature in shared:
            why.append("other features' part of the turns that it shares")
        reasons[record.registry.repos[part.repo].name, part.feature] = why
    return reasons


def cost(page: Page, record: Record) -> Response:
    repos = record.registry.repos
    asked = scope_of(page, record)
    with reading(record, [], costs=True) as page.more_coming:
        scope = _latest_days(record, asked, _COSTED_DAYS)
        spending = costs.spending(record.db, scope)
        earliest = work_scope.earliest(record.db, asked)
        why_less = _why_less(record, scope, spending)
        choices = filter_choices(record)
    by_day = costs.grouped(spending, repos, "day")
    is_cut = earliest is not None and earliest < scope.period.since
    return page.render(
        "cost.html",
        total=by_day,
        bars=_cost_bars(by_day.rows),
        tables={by: costs.grouped(spending, repos, by).rows for by in ("repo", "model", "feature")},
        why_less=why_less,
        earliest=earliest if is_cut else None,
        has_work=earliest is not None,
        costed_days=_COSTED_DAYS,
        list_prices=labels.LIST_PRICES,
        **choices,
    )
