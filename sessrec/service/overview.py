"""Looking across the record: the timeline, the sessions, how to resume one, and the cost."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents import TITLES
from sessrec.base import clock
from sessrec.base.clock import ALWAYS, Period
from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.base.paths import shell_word
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import sql
from sessrec.record.journal.sessions import SessionRow
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.costs import rates, stray_keys
from sessrec.views.costs import totals as costs
from sessrec.views.costs.totals import GROUPINGS, CostReport
from sessrec.views.filing import filing_table
from sessrec.views.overview_rows import WorkScope
from sessrec.views.story import sessions
from sessrec.views.story import timeline as timelines
from sessrec.views.story.sessions import SessionList
from sessrec.views.story.timeline import Timeline

_USUAL_DAYS = 7


@dataclass(frozen=True)
class Resumption:
    session: str
    agent: str
    folder: Path
    command: list[str]

    @property
    def shell_line(self) -> str:
        return f"cd {shell_word(self.folder)} && {shlex.join(self.command)}"


def repos_meant(record: Record, name: str | None, everywhere: bool) -> dict[str, Repo]:
    """Return the chosen repos by their ids. Outside any repo, that is all of them."""
    is_outside = record.registry.around(record.here) is None
    chosen = choosing.repos(record, name, not name and (everywhere or is_outside))
    return {repo.id: repo for repo in chosen}


def timeline(record: Record, repo: str | None, period: Period) -> Timeline:
    """Tell the work of a period day by day. Without a start, the period is seven days long."""
    if not period.since:
        period = clock.days_until(period.until, _USUAL_DAYS)
    repos = repos_meant(record, repo, everywhere=True)
    with reading(record, list(repos.values()), costs=True) as more_coming:
        result = timelines.of_period(record.db, repos, WorkScope(list(repos), period))
    result.more_coming = more_coming
    return result


def list_sessions(
    record: Record, repo: str | None, everywhere: bool, period: Period
) -> SessionList:
    repos = repos_meant(record, repo, everywhere)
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
    repos = repos_meant(record, repo, everywhere)
    with reading(record, [], costs=True) as more_coming:
        result = costs.report(record.db, repos, WorkScope(list(repos), period), by)
        result.warnings = _price_warnings(record)
    result.more_coming = more_coming
    return result


def _folder_of(record: Record, session: SessionRow) -> Path:
    """Find the folder that a session began in or, if that is gone or unknown, its repo."""
    began_in = sql.text(record.db, "SELECT folder FROM sessions WHERE id = ?", session.id)
    folders = [Path(began_in)] if began_in else []
    for filing in filing_table.of_session(record.db, session.id, ALWAYS)[:1]:
        events = journal.events.of_turn(record.db, filing.turn or 0)
        folders += [Path(event.worktree) for event in events[:1] if event.worktree]
        if filing.repo in record.registry.repos:
            folders.append(record.registry.repos[filing.repo].top)
    for folder in folders:
        if folder.is_dir():
            return folder
    raise SessrecError(
        "the folder that the session ran in is gone", "Put it back, or clone it again."
    )


def how_to_resume(record: Record, session: SessionRow) -> Resumption:
    from sessrec.agents.table import AGENTS

    agent = AGENTS.get(session.agent)
    if agent is None or agent.resume is None or session.name.startswith("-"):
        title = TITLES.get(session.agent, session.agent)
        fix = f"To read it: {shlex.join(['sessrec', 'show', f'--session={session.name}'])}"
        raise SessrecError(f"sessrec knows no command that resumes this session of {title}", fix)
    return Resumption(
        session.name, agent.name, _folder_of(record, session), agent.resume(session.name)
    )


def resumption(record: Record, start: str) -> Resumption:
    with reading(record, []):
        return how_to_resume(record, choosing.recorded_session(record, start))
