"""The list of sessions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.overview_rows import SessionWork, WorkScope
from sessrec.views.results import ReadResult, Time, internal
from sessrec.views.story import background
from sessrec.views.story.requests import title_of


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


def _prompts(db: Journal, turns: list[int]) -> Iterator[str]:
    for turn in turns:
        yield from (event.text for event in journal.events.of_kind(db, turn, "prompt"))


def title(db: Journal, session: int, turns: list[int]) -> str | None:
    """Choose a session's title: the user's name for it, the client's, or one from its prompts."""
    given = background.given_name(db, session) or background.clients_title(db, session)
    return " ".join(given.split()) if given else title_of((), _prompts(db, turns))


def in_scope(db: Journal, repos: Mapping[str, Repo], scope: WorkScope) -> SessionList:
    by_session: dict[int, list[SessionWork]] = {}
    for work in overview_rows.sessions(db, scope):
        by_session.setdefault(work.session, []).append(work)
    summaries = []
    for session, parts in reversed(by_session.items()):
        first = parts[0]
        turns = overview_rows.turns_of_session(db, scope, session)
        money = costs.of_turns(db, turns)
        summary = SessionSummary(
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
        summaries.append(summary)
    return SessionList(summaries)
