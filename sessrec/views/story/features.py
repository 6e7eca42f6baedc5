"""Loading the Story of filed work, and the list of features that `log` gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sessrec.base.clock import ALWAYS, FOREVER, Period
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.record.journal.features import FeatureRow
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.links import link_table
from sessrec.views.results import ReadResult, Time
from sessrec.views.story import goals
from sessrec.views.story.commits import load_commit
from sessrec.views.story.steps import Step, as_steps
from sessrec.views.story.story import Story, Work, end_of, start_of, tell
from sessrec.views.story.titles import Titles, load_jobs, load_title
from sessrec.views.story.turns import load_turn

_MOST_EARLIER_COMMANDS = 300  # So that a page of a long feature opens as quickly as any other.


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
    """Load the turn or the commit that a filing stands for."""
    if turn is not None:
        return load_turn(db, repo, turn)
    assert commit is not None
    return load_commit(db, repo, commit)


def narrowed(story: Story, period: Period) -> Story:
    """Keep only the work that overlaps the period."""
    since, until = period
    kept = [work for work in story.work if end_of(work) >= since and start_of(work) <= until]
    return replace(_part_of(story, kept), more_coming=story.more_coming)


def _part_of(story: Story, work: list[Work]) -> Story:
    """Tell some of a Story's work. It keeps the title, and the goal if that is stated in it."""
    part = tell(story.repo, story.feature, work)
    has_goal = story.opening and any(turn.id == story.opening.turn for turn in part.turns)
    part = replace(part, title=story.title, opening=story.opening if has_goal else None)
    return part.with_jobs(story.jobs)


def _commands_before(db: Journal, feature: int, at: int) -> list[Step]:
    """Return the feature's latest commands before that time, if any of them failed."""
    query = f"""
        SELECT {sql.columns(Event._fields, "e")}
        FROM filings f CROSS JOIN events e ON e.turn = f.turn
        WHERE f.feature = ? AND f.at < ? AND e.kind = 'command' AND e.repo = f.repo
        ORDER BY f.at DESC LIMIT ?"""
    events = sql.rows(db, Event, query, feature, at, _MOST_EARLIER_COMMANDS)
    if not any(event.status == "failed" for event in events):
        return []
    return as_steps(sorted(events, key=lambda event: (event.at, event.id)))


def by_work(filings: Iterable[Filing]) -> list[list[Filing]]:
    """Group filings by their turn or commit.

    A turn that committed on two branches, or changed two repos, is filed under both.
    """
    groups: dict[tuple[int | None, int | None], list[Filing]] = {}
    for filing in filings:
        groups.setdefault((filing.turn, filing.commit), []).append(filing)
    return list(groups.values())


def load_filings(db: Journal, repos: Mapping[str, Repo], filings: list[Filing]) -> Story:
    """Load work from any features and repos as one Story. `filings` must not be empty."""
    rows = journal.features.with_ids(db, {filing.feature for filing in filings})
    name_of = {row.id: row.name for row in rows}
    names = list(dict.fromkeys(name_of[filing.feature] for filing in filings))
    work: list[Work] = []
    for group in by_work(filings):
        its_repos = {filing.repo for filing in group}
        repo = repos[min(its_repos)]
        if group[0].turn:
            work.append(load_turn(db, repo, group[0].turn, its_repos))
        else:
            work.append(load_work(db, repo, None, group[0].commit))
    first = filings[0]
    earlier = _commands_before(db, first.feature, first.at)
    story = tell(repos[first.repo].name, names[0], work, earlier)
    story.title = load_title(db, first.feature, names[0])
    turns = {each.turn: each.substance for each in filings if each.turn}
    subjects = [commit.subject for commit in story.commits]
    story.opening = goals.goal_of(goals.load_first_turns(db, turns.items()), subjects)
    story.features = names if len(names) > 1 else []
    return story.with_jobs(load_jobs(db, first.feature, names[0]))


def load_feature(
    db: Journal, repo: Repo, row: FeatureRow, project: str | None = None, period: Period = ALWAYS
) -> Story:
    filings = filing_table.of_feature(db, row.id, period)
    if not filings:
        return replace(tell(repo.name, row.name, []), title=load_title(db, row.id, row.name))
    whole = load_filings(db, {repo.id: repo}, filings)
    chosen = [each for each in whole.work if project is None or project in each.projects]
    return _part_of(whole, chosen)


def load_turn_and_its_commits(db: Journal, repo: Repo, turn: int) -> Story | None:
    """Load a turn and its commits as a part of their feature. None if the repo lacks the turn."""
    feature = filing_table.feature_of_turn(db, repo.id, turn) if 0 < turn < FOREVER else None
    if feature is None:
        return None
    rows = journal.commits.with_ids(db, link_table.work_of(db, [turn]))
    chosen: list[Work] = [load_turn(db, repo, turn)]
    for row in sorted(set(rows), key=lambda row: row.at):
        if row.repo == repo.id and row.subject and not row.replaced:
            chosen.append(load_commit(db, repo, row.id))
    earlier = _commands_before(db, feature.id, start_of(chosen[0]))
    story = tell(repo.name, feature.name, chosen, earlier)
    return replace(story, title=load_title(db, feature.id, feature.name))


def _summary(db: Journal, story: Story) -> FeatureSummary:
    whole = story.totals
    money = costs.of_turns(db, [turn.id for turn in story.turns])
    return FeatureSummary(
        story.repo, story.feature, story.title, whole.turns, whole.commits, Time(whole.last), *money
    )


def list_features(
    db: Journal, repos: Iterable[Repo], project: str | None = None, period: Period = ALWAYS
) -> FeatureList:
    """Sum up each feature of the repos, latest first."""
    summaries = []
    for repo in repos:
        titles = Titles(db, repo.id)
        spent = overview_rows.cost_by_feature(db, repo.id, period)
        for feature, name, turns, commits, last in filing_table.feature_totals(db, repo.id, period):
            if project is None:
                title = titles.of(feature, name)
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
