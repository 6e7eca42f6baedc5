"""The list of features that `log` gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sessrec.base.clock import ALWAYS, Period
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow
from sessrec.views.costs import totals as costs
from sessrec.views.filing import filing_table
from sessrec.views.results import ReadResult, Time
from sessrec.views.story.features import load_feature
from sessrec.views.story.titles import Heading


@dataclass(frozen=True)
class FeatureSummary:
    repo: str
    feature: str
    title: str
    turns: int
    commits: int
    last_activity: Time
    cost_usd: float | None
    unpriced: list[str]  # The models that `cost_usd` leaves out.


@dataclass
class FeatureList(ReadResult):
    features: list[FeatureSummary]


def _of_repo(db: Journal, repo: Repo, period: Period) -> Iterator[FeatureSummary]:
    """Sum up a repo's features without loading their work."""
    spent = costs.by_feature(db, repo.id, period)
    for feature, name, turns, commits, last in filing_table.feature_totals(db, repo.id, period):
        title = Heading(db, FeatureRow(feature, repo.id, name)).title()
        money = spent.get(feature, costs.NOTHING)
        yield FeatureSummary(repo.name, name, title, turns, commits, Time(last), *money)


def _of_project(db: Journal, repo: Repo, project: str, period: Period) -> Iterator[FeatureSummary]:
    """Sum up the part of each feature that touched a project."""
    for feature, name, *_ in filing_table.feature_totals(db, repo.id, period):
        story = load_feature(db, repo, FeatureRow(feature, repo.id, name), project, period)
        if story.work:
            turns, commits, last = len(story.turns), len(story.commits), Time(story.totals.last)
            money = story.cost_usd, story.unpriced
            yield FeatureSummary(repo.name, name, story.title, turns, commits, last, *money)


def list_features(
    db: Journal, repos: Iterable[Repo], project: str | None = None, period: Period = ALWAYS
) -> FeatureList:
    """Sum up each feature of the repos, latest first."""
    summaries: list[FeatureSummary] = []
    for repo in repos:
        if project is None:
            summaries += _of_repo(db, repo, period)
        else:
            summaries += _of_project(db, repo, project, period)
    summaries.sort(key=lambda summary: -summary.last_activity)
    return FeatureList(summaries)
