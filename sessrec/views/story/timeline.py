"""What was done, day by day and across repos."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base import clock
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.record.journal.features import FeatureRow
from sessrec.views.costs import totals as costs
from sessrec.views.results import ReadResult, internal
from sessrec.views.story import goals, wording
from sessrec.views.story.checks import CheckHistory, DeadEnd
from sessrec.views.story.steps import as_step, as_steps
from sessrec.views.story.titles import Heading
from sessrec.views.work_scope import IN_SCOPE, WorkScope

_EVENT = sql.columns(Event._fields, "e")
# A command that may have run a check, or put the changes aside for one.
_MAY_CHECK = "e.kind = 'command' AND (e.verdicts IS NOT '' OR instr(e.text, 'stash'))"


class DayWork(NamedTuple):
    at: int
    repo: str
    feature: int
    name: str
    turn: int | None
    sha: str | None
    subject: str | None
    changed: bool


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
    failing: list[OpenFailure]  # The checks that failed on this day, and have not run since.
    shared_turns: int = internal()  # Not among `turns`, since another feature counts them.
    changed: bool = internal()  # A file was changed, or a commit made.


@dataclass(frozen=True)
class Day:
    date: str
    features: list[FeatureDay]


@dataclass
class Timeline(ReadResult):
    days: list[Day]  # Latest first.

    @property
    def stand_up(self) -> list[Day]:
        """The days without the work that changed nothing."""
        days = [Day(day.date, [each for each in day.features if each.changed]) for day in self.days]
        return [day for day in days if day.features]


def _work(db: Journal, scope: WorkScope) -> list[DayWork]:
    query = f"""
        SELECT f.at, f.repo, f.feature, n.name, f.turn,
            c.sha, c.subject, f.substance
        FROM filings f JOIN features n ON n.id = f.feature
        LEFT JOIN commits c ON c.id = f.checkpoint
        WHERE {IN_SCOPE} ORDER BY f.at, f.checkpoint, f.turn, n.name, f.repo"""
    return sql.rows(db, DayWork, query, *scope.parameters())


def _ran_again_on_its_branch(db: Journal, dead_end: DeadEnd) -> bool:
    """Tell whether a failed check ran again on its branch, which may have several features."""
    failure = dead_end.failures[-1]
    query = f"""
        SELECT {_EVENT} FROM events failure CROSS JOIN events e
        ON e.repo = failure.repo AND e.at > failure.at AND e.branch = failure.branch
        WHERE failure.turn = ? AND failure.at = ? AND {_MAY_CHECK}"""
    later = map(Event._make, db.execute(query, (failure.turn, failure.at)))
    return any(dead_end.is_repeated_by(as_step(event)) for event in later)


def _still_failing(db: Journal, feature: int, since: int) -> list[OpenFailure]:
    """List the feature's checks that failed after that time, and have not run again to this day."""
    commands = f"""
        FROM filings f CROSS JOIN events e ON e.turn = f.turn
        WHERE f.feature = ? AND f.at >= ? AND +e.repo = f.repo AND {_MAY_CHECK}"""
    start = sql.integer(db, f"SELECT min(f.at) {commands} AND e.status = 'failed'", feature, since)
    if start is None:
        return []
    events = sql.rows(db, Event, f"SELECT {_EVENT} {commands} ORDER BY e.at, e.id", feature, start)
    failing = []
    for dead_end in CheckHistory(as_steps(events)).dead_ends:
        if dead_end.is_still_failing and not _ran_again_on_its_branch(db, dead_end):
            failing.append(OpenFailure(dead_end.failures[-1].turn, dead_end.subject.label))
    return failing


def _asked(
    db: Journal, work: list[DayWork], goal: goals.Goal | None, turns: set[int]
) -> list[Request]:
    """List the goal and the requests that led to a change, among these turns of a day's work."""
    subjects = [each.subject for each in work if each.subject]
    asked: dict[str, Request] = {}
    for each in work:
        if each.turn is None or each.turn not in turns:
            continue
        request = None
        if goal and goal.turn == each.turn:
            request = goal.text
        elif each.changed:
            opening = goals.load_opening(db, each.turn, changed=True)
            if opening.place is not goals.Place.ANSWER:
                request = goals.request_in(opening.prompt, goals.describe([opening], subjects))
        if request:
            text = wording.title_of_request(request)
            asked.setdefault(text, Request(each.turn, text))
    return list(asked.values())


def of_period(db: Journal, repos: Mapping[str, Repo], scope: WorkScope) -> Timeline:
    """Sum up each day's work. A turn that is filed under several features counts under one."""
    by_day: dict[str, dict[int, list[DayWork]]] = {}
    counted_under: dict[int | None, int] = {}
    titles: dict[int, str] = {}
    goal_of: dict[int, goals.Goal | None] = {}
    failing: dict[int, list[OpenFailure]] = {}
    for each in _work(db, scope):
        by_day.setdefault(clock.day(each.at), {}).setdefault(each.feature, []).append(each)
        counted_under.setdefault(each.turn, each.feature)
        if each.feature not in titles:
            heading = Heading(db, FeatureRow(each.feature, each.repo, each.name))
            titles[each.feature] = heading.title()
            goal_of[each.feature] = heading.goal()
            failing[each.feature] = _still_failing(db, each.feature, scope.period.since)
    days = []
    for date in sorted(by_day, reverse=True):
        features = []
        for feature, work in by_day[date].items():
            filed = [each.turn for each in work if each.turn]
            turns = {turn for turn in filed if counted_under[turn] == feature}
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
                asked=_asked(db, work, goal_of[feature], turns),
                committed=commits,
                failing=[each for each in failing[feature] if each.turn in filed],
                shared_turns=len(filed) - len(turns),
                changed=any(each.changed for each in work),
            )
            features.append(entry)
        days.append(Day(date, features))
    return Timeline(days)
