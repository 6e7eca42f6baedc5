"""What is known around a session's steps: its titles, pull requests, tasks and subagents."""

from typing import NamedTuple

from sessrec.agents.facts import Kind
from sessrec.agents.task_lists import UNCHANGED, Task, tasks_in
from sessrec.base.clock import FOREVER
from sessrec.record import journal
from sessrec.record.journal import Journal, labels, sql
from sessrec.record.journal.events import Event

_CLOSED = ("completed", "cancelled")


class PullRequest(NamedTuple):
    url: str
    title: str | None  # As it was given to `gh pr create`.
    turn: int


class Assignment(NamedTuple):
    """What a subagent was asked to do, and what it said at the end."""

    description: str | None
    brief: str | None
    report: str | None


def given_name(db: Journal, session: int) -> str | None:
    """Return the name that the user last gave the session."""
    return labels.latest(db, session, Kind.NAME)


def clients_title(db: Journal, session: int) -> str | None:
    """Return the title that the agent's client last made up for the session."""
    return labels.latest(db, session, Kind.TITLE)


def pull_requests(db: Journal, session: int) -> list[PullRequest]:
    """List the pull requests that the session opened or was linked to, earliest first."""
    by_url: dict[str, PullRequest] = {}
    for event in labels.of_session(db, session, Kind.PULL_REQUEST):
        if event.detail or event.text not in by_url:
            by_url[event.text] = PullRequest(event.text, event.detail or None, event.turn)
    return list(by_url.values())


def _task_events(db: Journal, session: int, until: int) -> list[Event]:
    query = f"""
        SELECT {sql.columns(Event._fields)} FROM events
        WHERE turn IN (SELECT id FROM turns WHERE session = ?) AND at <= ?
        AND kind IN ('task', 'task-list') ORDER BY at, id"""
    return sql.rows(db, Event, query, session, until)


def tasks(db: Journal, session: int, at: int = FOREVER, subagent: str | None = None) -> list[Task]:
    """Return the task list as it stood at that time: the session's, or a subagent's own."""
    by_id: dict[str, Task] = {}
    for event in _task_events(db, session, at):
        # Single tasks are on a list that the session shares with its subagents.
        is_shared = event.kind == Kind.TASK and subagent is None
        if event.subagent != subagent and not is_shared:
            continue
        if event.kind == Kind.TASK_LIST:
            by_id = {}
        for task in tasks_in(event.text):
            old = by_id.get(task.id, Task("pending", task.id, ""))
            state = old.state if task.state == UNCHANGED else task.state
            by_id[task.id] = Task(state, task.id, task.title or old.title)
    return [task for task in by_id.values() if task.title and task.state != "deleted"]


def task_in_hand(db: Journal, edit: Event) -> Task | None:
    """Return the task that was in progress at an edit. With several, it can't be told."""
    listed = tasks(db, edit.session, edit.at, edit.subagent)
    begun = [task for task in listed if task.state == "in_progress"]
    return begun[0] if len(begun) == 1 else None


def task_description(db: Journal, edit: Event, task: Task) -> str:
    """Return what a task's description was at an edit. Only single tasks have one."""
    description = ""
    for event in _task_events(db, edit.session, edit.at):
        if event.kind == Kind.TASK and event.detail and tasks_in(event.text)[0].id == task.id:
            description = event.detail
    return description


def open_tasks(db: Journal, session: int, at: int = FOREVER) -> list[Task]:
    return [task for task in tasks(db, session, at) if task.state not in _CLOSED]


def assignment(db: Journal, turn: int, subagent: str) -> Assignment:
    """Return the brief and the report of a subagent. Both arguments are fields of its edits."""
    calls = journal.events.of_kind(db, turn, Kind.SUBAGENT)
    launch = next((call for call in calls if call.launched == subagent), None)
    reports = journal.events.of_kind(db, turn, Kind.REPORT)
    its_own = [report for report in reports if report.subagent == subagent]
    finished = [report for report in its_own if report.status == "ok"] or its_own
    return Assignment(
        description=launch.text if launch else None,
        brief=launch.detail if launch else None,
        report=finished[-1].text if finished else None,
    )
