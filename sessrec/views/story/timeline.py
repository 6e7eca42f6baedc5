"""What was done, day by day and across repos."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base import clock
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.overview_rows import DayWork, WorkScope
from sessrec.views.results import ReadResult
from sessrec.views.story.dead_ends import DeadEndTracker
from sessrec.views.story.features import load_title
from sessrec.views.story.requests import request_in, title_of_request
from sessrec.views.story.steps import as_step


class Request(NamedTuple):
    turn: int
    text: str


class CommitLine(NamedTuple):
    sha: str
    subject: str


class OpenFailure(NamedTuple):
    turn: int
    command: str


@dataclass(frozen=True)
class FeatureDay:
    repo: str
    feature: str
    title: str
    turns: int
    commits: int
    cost_usd: float | None
    unpriced: list[str]
    asked: list[Request]
    committed: list[CommitLine]
    failing: list[OpenFailure]  # On the feature's last day only.


@dataclass(frozen=True)
class Day:
    date: str
    features: list[FeatureDay]


@dataclass
class Timeline(ReadResult):
    days: list[Day]  # Latest first.


def _still_failing(db: Journal, feature: int, period: clock.Period) -> list[OpenFailure]:
    """The checks that failed in the period, and have not been run again to this day."""
    checks = overview_rows.checks_since(db, feature, period.since)
    failing = []
    for dead_end in DeadEndTracker(map(as_step, checks)).still_open():
        began = dead_end.failures[0].at
        if dead_end.is_worth_telling and not dead_end.ran_again and began <= period.until:
            failing.append(OpenFailure(dead_end.failures[-1].turn, dead_end.subject.label))
    return failing


def _asked(work: list[DayWork]) -> list[Request]:
    asked: dict[str, Request] = {}
    for each in work:
        request = request_in(each.prompt or "")
        if request and each.turn:
            text = title_of_request(request)
            asked.setdefault(text, Request(each.turn, text))
    return list(asked.values())


def of_period(db: Journal, repos: Mapping[str, Repo], scope: WorkScope) -> Timeline:
    by_day: dict[str, dict[int, list[DayWork]]] = {}
    for each in overview_rows.work(db, scope):
        by_day.setdefault(clock.day(each.at), {}).setdefault(each.feature, []).append(each)
    titles: dict[int, str] = {}
    days = []
    for date in sorted(by_day, reverse=True):
        features = []
        for feature, work in by_day[date].items():
            failing = []
            if feature not in titles:
                titles[feature] = load_title(db, feature, work[0].name)
                failing = _still_failing(db, feature, scope.period)
            turns = [each.turn for each in work if each.turn]
            commits = [CommitLine(each.sha, each.subject or "") for each in work if each.sha]
            money = costs.of_turns(db, turns)
            entry = FeatureDay(
                repo=repos[work[0].repo].name,
                feature=work[0].name,
                title=titles[feature],
                turns=len(turns),
                commits=len(commits),
                cost_usd=money.usd,
                unpriced=money.unpriced,
                asked=_asked(work),
                committed=commits,
                failing=failing,
            )
            features.append(entry)
        days.append(Day(date, features))
    return Timeline(days)
