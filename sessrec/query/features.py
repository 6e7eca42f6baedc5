"""Features: the list of them that `log` gives, and the work in one that `show` gives."""

from collections.abc import Iterable
from dataclasses import dataclass

from sessrec import journal
from sessrec.base.clock import FOREVER
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.journal.features import FeatureRow
from sessrec.query.commits import RecordedCommit, load_commit
from sessrec.query.results import ReadResult, Time, internal
from sessrec.query.turns import Turn, load_turn

Work = Turn | RecordedCommit


@dataclass
class Feature(ReadResult):
    feature: str
    commits: list[RecordedCommit]
    turns: list[Turn]
    repo: str = internal()
    work: list[Work] = internal()  # The turns and the commits together, in time order.


@dataclass(frozen=True)
class FeatureSummary:
    repo: str
    feature: str
    turns: int
    commits: int
    last_activity: Time


@dataclass
class FeatureList(ReadResult):
    features: list[FeatureSummary]


def load_work(db: Journal, repo: Repo, turn: int | None, commit: int | None) -> Work:
    """What a filing stands for. It has one of the two."""
    if turn is not None:
        return load_turn(db, repo, turn)
    assert commit is not None
    return load_commit(db, repo, commit)


def from_work(repo: str, name: str, all_work: list[Work]) -> Feature:
    commits = [work for work in all_work if isinstance(work, RecordedCommit)]
    turns = [work for work in all_work if isinstance(work, Turn)]
    return Feature(name, commits, turns, repo, all_work)


def load_feature(
    db: Journal, repo: Repo, row: FeatureRow, project: str | None = None, since: int = 0
) -> Feature:
    chosen = []
    for filing in journal.filings.of_feature(db, row.id, since):
        work = load_work(db, repo, filing.turn, filing.commit)
        if project is None or project in work.projects:
            chosen.append(work)
    return from_work(repo.name, row.name, chosen)


def load_turn_and_its_commits(db: Journal, repo: Repo, turn: int) -> Feature | None:
    """As a part of its feature. None if the repo has no such turn."""
    feature = journal.features.of_turn(db, repo.id, turn) if 0 < turn < FOREVER else None
    if feature is None:
        return None
    rows = journal.commits.of_turn(db, repo.id, turn)
    rows += journal.commits.with_ids(db, journal.lines.commits_carrying(db, [turn]))
    chosen: list[Work] = [load_turn(db, repo, turn)]
    for row in sorted(set(rows), key=lambda row: row.at):
        if row.repo == repo.id and row.subject and not row.replaced:
            chosen.append(load_commit(db, repo, row.id))
    return from_work(repo.name, feature.name, chosen)


def _summary(feature: Feature) -> FeatureSummary:
    times = [turn.ended_at for turn in feature.turns]
    times += [commit.at for commit in feature.commits]
    turns, commits = len(feature.turns), len(feature.commits)
    return FeatureSummary(feature.repo, feature.feature, turns, commits, Time(max(times)))


def list_features(
    db: Journal, repos: Iterable[Repo], project: str | None = None, since: int = 0
) -> FeatureList:
    """Latest first."""
    summaries = []
    for repo in repos:
        for feature, name, turns, commits, last in journal.features.totals(db, repo.id, since):
            if project is None:
                summaries.append(FeatureSummary(repo.name, name, turns, commits, Time(last)))
                continue
            in_project = load_feature(db, repo, FeatureRow(feature, repo.id, name), project, since)
            if in_project.work:
                summaries.append(_summary(in_project))
    summaries.sort(key=lambda summary: -summary.last_activity)
    return FeatureList(summaries)
