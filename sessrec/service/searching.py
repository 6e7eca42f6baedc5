"""The `search` command."""

from dataclasses import dataclass

from sessrec.agents import TITLES
from sessrec.base.clock import ALWAYS, Period
from sessrec.base.errors import UsageError, unknown
from sessrec.record import journal
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.search import hits
from sessrec.views.search.hits import SearchResult
from sessrec.views.search.passages import KINDS
from sessrec.views.search.search_index import Filters


@dataclass(frozen=True)
class SearchRequest:
    words: str
    repo: str | None = None
    everywhere: bool = False
    feature: str | None = None
    project: str | None = None
    agent: str | None = None
    kind: str | None = None
    period: Period = ALWAYS
    limit: int = 20
    skip: int = 0  # The hits on earlier pages.


def _check_agent(record: Record, agent: str) -> None:
    known = [*TITLES, *journal.sessions.agents(record.db)]
    if agent not in known:
        fix = "Name an agent by its layer, or leave out --agent."
        raise UsageError(unknown("agent", agent, known), fix)


def search(record: Record, request: SearchRequest) -> SearchResult:
    if request.kind and request.kind not in KINDS:
        raise UsageError(unknown("kind", request.kind, KINDS), "See: sessrec search --help")
    repos = choosing.repos(record, request.repo, request.everywhere)
    only = None if request.everywhere else repos[0]
    # Looking at every repo's reflog would take longer than the search.
    with reading(record, [only] if only else [], index=True) as more_coming:
        if request.agent:
            _check_agent(record, request.agent)
        feature = None
        if request.feature:
            feature = choosing.feature_in_any(record, repos, request.feature).name
        filters = Filters(
            repo=only.id if only else None,
            feature=feature,
            agent=request.agent,
            kind=request.kind,
            since=request.period.since,
            until=request.period.until,
        )
        project = choosing.project(repos, request.project)
        result = hits.search(
            record.db,
            record.registry.repos,
            request.words,
            filters,
            project,
            request.limit,
            request.skip,
        )
    result.more_coming = more_coming
    return result
