"""Loading the Story of filed work."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sessrec.base.clock import ALWAYS, FOREVER, Period
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.record.journal.features import FeatureRow
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.links import link_table
from sessrec.views.story import goals
from sessrec.views.story.commits import load_commit
from sessrec.views.story.goals import Goal
from sessrec.views.story.steps import Step, as_steps
from sessrec.views.story.story import Story, Work, end_of, start_of, tell
from sessrec.views.story.titles import Heading
from sessrec.views.story.turns import load_turn

_MOST_EARLIER_COMMANDS = 300  # So that a page of a long feature opens as quickly as any other.


def load_work(
    db: Journal, repo: Repo, turn: int | None, commit: int | None, also_in: Collection[str] = ()
) -> Work:
    """Load the turn or the commit that a filing stands for. `also_in` is as for `load_turn`."""
    if turn is not None:
        return load_turn(db, repo, turn, also_in)
    assert commit is not None
    return load_commit(db, repo, commit)


def narrowed(story: Story, period: Period) -> Story:
    """Keep only the work that overlaps the period."""
    since, until = period
    kept = [work for work in story.work if end_of(work) >= since and start_of(work) <= until]
    return story.retold(kept)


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


def goal_of(db: Journal, filings: list[Filing]) -> Goal | None:
    """Find the goal of some filed work, which need not be a whole feature."""
    turns = {each.turn: each.substance for each in filings if each.turn}
    commits = journal.commits.with_ids(db, [each.commit for each in filings if each.commit])
    subjects = [commit.subject or "" for commit in commits]
    return goals.goal_of(goals.load_first_turns(db, turns.items()), subjects)


def tell_filings(db: Journal, repos: Mapping[str, Repo], filings: list[Filing]) -> Story:
    """Load work from any features and repos as one Story. `filings` must not be empty."""
    rows = journal.features.with_ids(db, {filing.feature for filing in filings})
    name_of = {row.id: row.name for row in rows}
    names = list(dict.fromkeys(name_of[filing.feature] for filing in filings))
    work: list[Work] = []
    for group in by_work(filings):
        its_repos = {filing.repo for filing in group}
        repo = repos[min(its_repos)]
        work.append(load_work(db, repo, group[0].turn, group[0].commit, its_repos))
    first = filings[0]
    earlier = _commands_before(db, first.feature, first.at)
    story = tell(repos[first.repo].name, names[0], work, earlier)
    story.features = names if len(names) > 1 else []
    return story


def load_filings(db: Journal, repos: Mapping[str, Repo], filings: list[Filing]) -> Story:
    """Load work as one Story, with its first feature's title, and its own goal or jobs."""
    story = tell_filings(db, repos, filings)
    heading = Heading(db, FeatureRow(filings[0].feature, filings[0].repo, story.feature))
    story.title = heading.title()
    turns = {turn.id for turn in story.turns}
    jobs = [job for job in heading.jobs if job.turn in turns]
    if len(jobs) > 1:
        story.jobs = jobs
    else:
        story.goal = jobs[0].goal if jobs else goal_of(db, filings)
    return story


def load_feature(
    db: Journal, repo: Repo, row: FeatureRow, project: str | None = None, period: Period = ALWAYS
) -> Story:
    filings = filing_table.of_feature(db, row.id, period)
    if not filings:
        return replace(tell(repo.name, row.name, []), title=Heading(db, row).title())
    whole = load_filings(db, {repo.id: repo}, filings)
    if project is None:
        return whole
    return whole.retold([each for each in whole.work if project in each.projects])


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
    return replace(story, title=Heading(db, feature).title())
