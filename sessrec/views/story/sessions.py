"""The list of sessions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.sql import LISTED
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.overview_rows import WorkScope
from sessrec.views.results import ReadResult, Time, internal
from sessrec.views.story import background, goals, wording
from sessrec.views.story.titles import load_jobs, load_title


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
        SELECT f.turn, f.feature, n.name FROM filings f CROSS JOIN features n ON n.id = f.feature
        WHERE f.turn IN {LISTED} AND f.substance ORDER BY f.at, n.name"""
    changes = db.execute(query, (sql.listed(turns),)).fetchall()
    changing = {turn for turn, _, _ in changes}
    openings = goals.load_first_turns(db, ((turn, turn in changing) for turn in turns))
    goal = goals.goal_of(openings, ())
    if goal:
        return wording.title_of_request(goal.text)
    if changes:
        [(feature, _)] = Counter(change[1:] for change in changes).most_common(1)
        jobs = load_jobs(db, *feature)
        if not jobs:
            return load_title(db, *feature)
        own_titles = [job.title for job in jobs if job.turn in changing]
        if own_titles:
            return own_titles[0]
    prompt = next((each.prompt.strip() for each in openings if each.prompt.strip()), None)
    return wording.title_of_request(prompt) if prompt else None


def title(db: Journal, session: int, turns: list[int]) -> str | None:
    """Choose a session's title: the user's name for it, the client's, or one from its work."""
    given = background.given_name(db, session) or background.clients_title(db, session)
    return " ".join(given.split()) if given else _title_from_work(db, turns)


def summary(
    db: Journal, repos: Mapping[str, Repo], scope: WorkScope, session: int
) -> SessionSummary:
    """Sum up the part of a session that is in scope."""
    parts = overview_rows.work_of_session(db, scope, session)
    first = parts[0]
    turns = overview_rows.turns_of_session(db, scope, session)
    money = costs.of_turns(db, turns)
    return SessionSummary(
        session=first.name,
        agent=first.agent,
        repo=repos[first.repo].name,
        title=title(db, session, turns) or first.feature,
        started_at=Time(first.started),
        turns=len(turns),
        features=list(dict.fromkeys(part.feature for part in parts)),
        cost_usd=money.usd,
        unpriced=money.unpriced,
        short_id=journal.sessions.unique_start(db, first.name),
    )


def in_scope(db: Journal, repos: Mapping[str, Repo], scope: WorkScope) -> SessionList:
    listed = overview_rows.sessions(db, scope)
    return SessionList([summary(db, repos, scope, session) for session in listed])
