"""Features: the list of them that `log` gives, and the work in one that `show` gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sessrec.base.clock import ALWAYS, FOREVER, Period
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.links import link_table
from sessrec.views.results import ReadResult, Time, internal
from sessrec.views.story.commits import RecordedCommit, load_commit
from sessrec.views.story.requests import title_of
from sessrec.views.story.turns import Turn, load_turn

Work = Turn | RecordedCommit


@dataclass
class Feature(ReadResult):
    feature: str
    title: str
    commits: list[RecordedCommit]
    turns: list[Turn]
    cost_usd: float | None  # Of the turns that have one.
    repo: str = internal()
    work: list[Work] = internal()  # The turns and the commits together, in time order.
    # All that the work is from, if it is from several. `feature` is the first.
    features: list[str] = field(default_factory=list, metadata={"only_if_set": True})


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


def load_work(db: Journal, repo: Repo, turn: int | None, commit: int | None) -> Work:
    """What a filing stands for. It has one of the two."""
    if turn is not None:
        return load_turn(db, repo, turn)
    assert commit is not None
    return load_commit(db, repo, commit)


def from_work(repo: str, name: str, all_work: list[Work]) -> Feature:
    commits = [work for work in all_work if isinstance(work, RecordedCommit)]
    turns = [work for work in all_work if isinstance(work, Turn)]
    subjects = (commit.subject for commit in commits)
    prompts = (prompt for turn in turns for prompt in turn.texts("prompt"))
    priced = [turn.cost_usd for turn in turns if turn.cost_usd is not None]
    cost = costs.rounded(sum(priced) if priced else None)
    return Feature(name, title_of(subjects, prompts) or name, commits, turns, cost, repo, all_work)


def narrowed(feature: Feature, period: Period) -> Feature:
    kept = []
    for work in feature.work:
        start, end = (work.started_at, work.ended_at) if isinstance(work, Turn) else (work.at,) * 2
        if end >= period.since and start <= period.until:
            kept.append(work)
    result = from_work(feature.repo, feature.feature, kept)
    return replace(result, more_coming=feature.more_coming)


def load_title(db: Journal, feature: int, name: str) -> str:
    """As `from_work` gives it, without loading the work."""
    subjects = journal.features.commit_subjects(db, feature)
    return title_of(subjects, journal.features.prompts(db, feature)) or name


def load_feature(
    db: Journal, repo: Repo, row: FeatureRow, project: str | None = None, period: Period = ALWAYS
) -> Feature:
    chosen = []
    for filing in filing_table.of_feature(db, row.id, period):
        work = load_work(db, repo, filing.turn, filing.commit)
        if project is None or project in work.projects:
            chosen.append(work)
    return from_work(repo.name, row.name, chosen)


def load_filings(db: Journal, repos: Mapping[str, Repo], filings: list[Filing]) -> Feature:
    """Work from any features and repos, taken as one. `filings` must not be empty."""
    rows = journal.features.with_ids(db, {filing.feature for filing in filings})
    name_of = {row.id: row.name for row in rows}
    names = list(dict.fromkeys(name_of[filing.feature] for filing in filings))
    # A turn that committed on two branches, or changed two repos, is filed under both.
    places: dict[tuple[int | None, int | None], set[str]] = {}
    for filing in filings:
        places.setdefault((filing.turn, filing.commit), set()).add(filing.repo)
    work = []
    for (turn, commit), its_repos in places.items():
        repo = repos[min(its_repos)]
        work.append(
            load_turn(db, repo, turn, its_repos) if turn else load_work(db, repo, None, commit)
        )
    feature = from_work(repos[filings[0].repo].name, names[0], work)
    feature.features = names if len(names) > 1 else []
    return feature


def load_turn_and_its_commits(db: Journal, repo: Repo, turn: int) -> Feature | None:
    """As a part of its feature. None if the repo has no such turn."""
    feature = journal.features.of_turn(db, repo.id, turn) if 0 < turn < FOREVER else None
    if feature is None:
        return None
    rows = journal.commits.with_ids(db, link_table.work_of(db, [turn]))
    chosen: list[Work] = [load_turn(db, repo, turn)]
    for row in sorted(set(rows), key=lambda row: row.at):
        if row.repo == repo.id and row.subject and not row.replaced:
            chosen.append(load_commit(db, repo, row.id))
    return from_work(repo.name, feature.name, chosen)


def _summary(db: Journal, feature: Feature) -> FeatureSummary:
    times = [turn.ended_at for turn in feature.turns]
    times += [commit.at for commit in feature.commits]
    turns, commits = len(feature.turns), len(feature.commits)
    money = costs.of_turns(db, [turn.id for turn in feature.turns])
    return FeatureSummary(
        feature.repo, feature.feature, feature.title, turns, commits, Time(max(times)), *money
    )


def list_features(
    db: Journal, repos: Iterable[Repo], project: str | None = None, period: Period = ALWAYS
) -> FeatureList:
    """Latest first."""
    summaries = []
    for repo in repos:
        spent = overview_rows.cost_by_feature(db, repo.id, period)
        for feature, name, turns, commits, last in journal.features.totals(db, repo.id, period):
            if project is None:
                title = load_title(db, feature, name)
                usd, unpriced = spent.get(feature, (None, ""))
                money = costs.rounded(usd), sorted(set(unpriced.splitlines()))
                row = FeatureSummary(repo.name, name, title, turns, commits, Time(last), *money)
                summaries.append(row)
                continue
            in_project = load_feature(db, repo, FeatureRow(feature, repo.id, name), project, period)
            if in_project.work:
                summaries.append(_summary(db, in_project))
    summaries.sort(key=lambda summary: -summary.last_activity)
    return FeatureList(summaries)
