"""The list of sessions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sessrec.agents.facts import Kind
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal, labels, sql
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.sql import LISTED
from sessrec.views.costs import totals as costs
from sessrec.views.results import ReadResult, Time, internal
from sessrec.views.story import goals, wording
from sessrec.views.story.titles import Heading
from sessrec.views.work_scope import IN_SCOPE, WorkScope


@dataclass(frozen=True)
class SessionSummary:
    session: str
    agent: str
    repo: str  # The first that it worked in.
    title: str
    started_at: Time
    turns: int
    features: list[str]
    cost_usd: float | None
    unpriced: list[str]
    short_id: str = internal()


@dataclass
class SessionList(ReadResult):
    sessions: list[SessionSummary]  # Latest first.


def _title_from_work(db: Journal, turns: list[int]) -> str | None:
    """Title turns by their goal, the feature that they changed most, or their first prompt.

    Of a feature with several jobs, only their own counts.
    """
    query = f"""
        SELECT f.turn, n.id, n.repo, n.name FROM filings f CROSS JOIN features n ON n.id = f.feature
        WHERE f.turn IN {LISTED} AND f.substance ORDER BY f.at, n.name"""
    changes = db.execute(query, (sql.listed(turns),)).fetchall()
    changing = {turn for turn, *_ in changes}
    openings = goals.load_first_turns(db, ((turn, turn in changing) for turn in turns))
    goal = goals.goal_of(openings, ())
    if goal:
        return wording.title_of_request(goal.text)
    if changes:
        [(feature, _)] = Counter(change[1:] for change in changes).most_common(1)
        heading = Heading(db, FeatureRow(*feature))
        if not heading.jobs:
            return heading.title()
        own_titles = [job.title for job in heading.jobs if job.turn in changing]
        if own_titles:
            return own_titles[0]
    prompt = next((each.prompt.strip() for each in openings if each.prompt.strip()), None)
    return wording.title_of_request(prompt) if prompt else None


def title(db: Journal, session: int, turns: list[int]) -> str | None:
    """Choose a session's title: the user's name for it, the client's, or one from its work."""
    given = labels.latest(db, session, Kind.NAME) or labels.latest(db, session, Kind.TITLE)
    return " ".join(given.split()) if given else _title_from_work(db, turns)


def summary(
    db: Journal, repos: Mapping[str, Repo], scope: WorkScope, session: int
) -> SessionSummary:
    """Sum up the part of a session that is in scope."""
    query = f"""
        SELECT f.at, f.repo, f.turn, n.name FROM turns t CROSS JOIN filings f ON f.turn = t.id
        CROSS JOIN features n ON n.id = f.feature
        WHERE t.session = ?5 AND {IN_SCOPE} ORDER BY f.at, f.turn, f.feature"""
    filed = db.execute(query, (*scope.parameters(), session)).fetchall()
    started, repo, _, first_feature = filed[0]
    turns = list(dict.fromkeys(turn for _, _, turn, _ in filed))
    row = journal.sessions.get(db, session)
    money = costs.of_turns(db, turns)
    return SessionSummary(
        session=row.name,
        agent=row.agent,
        repo=repos[repo].name,
        title=title(db, session, turns) or first_feature,
        started_at=Time(started),
        turns=len(turns),
        features=list(dict.fromkeys(feature for *_, feature in filed)),
        cost_usd=money.usd,
        unpriced=money.unpriced,
        short_id=journal.sessions.unique_start(db, row.name),
    )


def with_work_in(db: Journal, scope: WorkScope) -> list[int]:
    """List the sessions that have a turn in scope, latest first by the first such turn."""
    query = f"""
        SELECT t.session FROM filings f CROSS JOIN turns t ON t.id = f.turn
        WHERE {IN_SCOPE} GROUP BY t.session ORDER BY min(f.at) DESC, t.session DESC"""
    return sql.values(db, query, *scope.parameters())


def of_repos(db: Journal, repos: Sequence[str]) -> list[int]:
    """List the repos' sessions, latest first. It reads only the first turn of each."""
    query = f"""
        SELECT id FROM (
            SELECT s.id, (
                SELECT f.at FROM turns t CROSS JOIN filings f ON f.turn = t.id
                WHERE t.session = s.id AND +f.repo IN {sql.LISTED} ORDER BY t.started LIMIT 1
            ) AS started FROM sessions s LIMIT -1  -- Or it is worked out twice.
        ) WHERE started IS NOT NULL ORDER BY started DESC, id DESC"""
    return sql.values(db, query, sql.listed(repos))


def in_scope(db: Journal, repos: Mapping[str, Repo], scope: WorkScope) -> SessionList:
    return SessionList([summary(db, repos, scope, session) for session in with_work_in(db, scope)])
