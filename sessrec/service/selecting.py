"""Work chosen by features, a session and a period, taken as one."""

from collections.abc import Sequence
from typing import NamedTuple

from sessrec.base.clock import ALWAYS, Period
from sessrec.base.errors import SessrecError
from sessrec.config.registry import Repo
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import sessions
from sessrec.views.story.features import load_filings
from sessrec.views.story.story import Story


class WorkFilter(NamedTuple):
    """Work must meet all that is given."""

    repo: str | None = None
    features: Sequence[str] = ()
    session: str | None = None
    period: Period = ALWAYS


def _filings_in(record: Record, repo: Repo, wanted: WorkFilter) -> list[Filing]:
    features = {choosing.feature(record, repo, name).id for name in wanted.features}
    found = []
    if wanted.session is not None:
        session = choosing.recorded_session(record, wanted.session)
        for filing in filing_table.of_session(record.db, session.id, wanted.period):
            if filing.repo == repo.id and (not features or filing.feature in features):
                found.append(filing)
        return found
    if not features:
        return filing_table.of_repo(record.db, repo.id, wanted.period)
    for feature in features:
        found += filing_table.of_feature(record.db, feature, wanted.period)
    return sorted(found, key=lambda filing: (filing.at, filing.commit or 0, filing.turn or 0))


def _repos_to_try(record: Record, wanted: WorkFilter) -> list[Repo]:
    """List the repos to look in. For a session alone that is all, the present one first."""
    if wanted.session is None or wanted.repo or wanted.features:
        return [choosing.repo(record, wanted.repo)]
    here = record.registry.around(record.here)
    return sorted(record.registry.repos.values(), key=lambda repo: repo is not here)


def select(record: Record, wanted: WorkFilter) -> Story:
    repos = _repos_to_try(record, wanted)
    with reading(record, repos[:1], costs=True) as more_coming:
        for repo in repos:
            filings = _filings_in(record, repo, wanted)
            if filings:
                story = load_filings(record.db, record.registry.repos, filings)
                story.more_coming = more_coming
                return story
    raise SessrecError(
        "nothing that is recorded passes these filters",
        "`sessrec log` lists the features, with their dates.",
    )


def of_session(
    record: Record, start: str, repo: str | None, feature: str | None, period: Period
) -> Story:
    """Load a session's work in every repo, unless a repo or a feature is named."""
    if repo or feature:
        return select(record, WorkFilter(repo, [feature] if feature else (), start, period))
    repos = record.registry.repos
    with reading(record, [], costs=True) as more_coming:
        session = choosing.recorded_session(record, start)
        filings = filing_table.of_session(record.db, session.id, period)
        filings = [filing for filing in filings if filing.repo in repos]
        if not filings:
            fix = "`sessrec sessions --all` lists the sessions, with their dates."
            raise SessrecError("that session has no work on record that passes these filters", fix)
        result = load_filings(record.db, repos, filings)
        turns = [turn.id for turn in result.turns]
        result.title = sessions.title(record.db, session.id, turns) or result.title
    result.more_coming = more_coming
    return result
