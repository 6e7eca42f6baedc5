"""A session's task list, as it stood at any moment."""

from functools import cached_property

from sessrec.agents.facts import Kind
from sessrec.agents.task_lists import UNCHANGED, Task, tasks_in
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event


class TaskHistory:
    """The changes to one session's task lists. They are read once, when first needed."""

    def __init__(self, db: Journal, session: int) -> None:
        self._db = db
        self._session = session

    @cached_property
    def _events(self) -> list[Event]:
        query = f"""
            SELECT {sql.columns(Event._fields)} FROM events
            WHERE turn IN (SELECT id FROM turns WHERE session = ?)
            AND kind IN ('task', 'task-list') ORDER BY at, id"""
        return sql.rows(self._db, Event, query, self._session)

    def as_of(self, at: int, subagent: str | None = None) -> list[Task]:
        """Return the task list as it stood at that time: the session's, or a subagent's own."""
        by_id: dict[str, Task] = {}
        for event in self._events:
            # Single tasks are on a list that the session shares with its subagents.
            is_shared = event.kind == Kind.TASK and subagent is None
            if event.at > at or (event.subagent != subagent and not is_shared):
                continue
            if event.kind == Kind.TASK_LIST:
                by_id = {}
            for task in tasks_in(event.text):
                old = by_id.get(task.id, Task("pending", task.id, ""))
                state = old.state if task.state == UNCHANGED else task.state
                by_id[task.id] = Task(state, task.id, task.title or old.title)
        return [task for task in by_id.values() if task.title and task.state != "deleted"]

    def in_hand(self, edit: Event) -> Task | None:
        """Return the task that was in progress at an edit, unless there were several."""
        begun = [task for task in self.as_of(edit.at, edit.subagent) if task.state == "in_progress"]
        return begun[0] if len(begun) == 1 else None

    def description(self, task: Task, at: int) -> str:
        """Return a task's description at that time. Only single tasks have one."""
        description = ""
        for event in self._events:
            has_one = event.at <= at and event.kind == Kind.TASK and event.detail
            if has_one and tasks_in(event.text)[0].id == task.id:
                description = event.detail
        return description
