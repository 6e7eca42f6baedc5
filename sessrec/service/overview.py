"""Looking across the record: the timeline, the sessions and the cost."""

from pathlib import Path

from sessrec.base import clock
from sessrec.base.clock import Period
from sessrec.base.errors import UsageError, unknown
from sessrec.base.text import counted
from sessrec.config.registry import Repo
from sessrec.render.labels import agent_title
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.costs import rates, report, stray_keys
from sessrec.views.costs.report import GROUPINGS, CostReport
from sessrec.views.story import sessions
from sessrec.views.story import timeline as timelines
from sessrec.views.story.sessions import SessionList
from sessrec.views.story.timeline import Timeline
from sessrec.views.work_scope import WorkScope

_USUAL_DAYS = 7


def _repos_meant(record: Record, name: str | None, everywhere: bool) -> dict[str, Repo]:
    """Return the chosen repos by their ids. Outside any repo, that is all of them."""
    is_outside = record.registry.around(record.here) is None
    chosen = choosing.repos(record, name, not name and (everywhere or is_outside))
    return {repo.id: repo for repo in chosen}


def timeline(record: Record, repo: str | None, period: Period) -> Timeline:
    """Sum up the work of a period day by day. Without a start, the period is seven days long."""
    if not period.since:
        period = clock.days_until(period.until, _USUAL_DAYS)
    repos = _repos_meant(record, repo, everywhere=True)
    with reading(record, list(repos.values()), costs=True) as more_coming:
        result = timelines.of_period(record.db, repos, WorkScope(list(repos), period))
    result.more_coming = more_coming
    return result


def list_sessions(
    record: Record, repo: str | None, everywhere: bool, period: Period
) -> SessionList:
    repos = _repos_meant(record, repo, everywhere)
    with reading(record, [], costs=True) as more_coming:
        result = sessions.in_scope(record.db, repos, WorkScope(list(repos), period))
    result.more_coming = more_coming
    return result


def _price_warnings(record: Record) -> list[str]:
    config = record.registry.config
    try:
        keys = rates.in_config(Path(config) if config else None)
    except UsageError as error:
        return [f"The config can't be read, so these costs may be out of date: {error}"]
    return stray_keys.warnings(record.db, keys)


def cost(record: Record, repo: str | None, everywhere: bool, period: Period, by: str) -> CostReport:
    if by not in GROUPINGS:
        raise UsageError(unknown("grouping", by, GROUPINGS), "Example: sessrec cost --by feature")
    repos = _repos_meant(record, repo, everywhere)
    with reading(record, [], costs=True) as more_coming:
        scope = WorkScope(list(repos), period)
        result = report.grouped(report.spending(record.db, scope), repos, by)
        result.warnings = _price_warnings(record)
        for agent, number in report.sessions_without_tokens(record.db, scope).items():
            sessions = f"{counted(number, 'session')} of {agent_title(agent)}"
            result.warnings.append(f"This leaves out {sessions}, with no tokens on record.")
    result.more_coming = more_coming
    return result
