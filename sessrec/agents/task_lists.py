"""An agent's task list as facts, and the text that they are stored as.

Each task is a line of its state, its id and its title, such as `in_progress #2 Round the prices`.
"""

from typing import NamedTuple

from sessrec.agents.common import first_string, objects_in
from sessrec.agents.facts import Fact, Json, Kind, string

UNCHANGED = "unchanged"  # The state in a change that leaves it as it was.


class Task(NamedTuple):
    state: str  # pending, in_progress, completed, or another word of the agent's.
    id: str
    title: str


def _line(task: Task) -> str:
    return " ".join([task.state.replace(" ", "_"), f"#{task.id}", *task.title.split()])


def tasks_in(text: str) -> list[Task]:
    """Read the tasks in the text of a `task` or `task-list` event."""
    tasks = []
    for line in text.splitlines():
        state, _, rest = line.partition(" #")
        number, _, title = rest.partition(" ")
        tasks.append(Task(state, number, title))
    return tasks


def list_facts(session: str, tool: str, items: object) -> list[Fact]:
    """Make the fact for a call that replaces the whole list."""
    if not isinstance(items, list):
        return []
    lines = []
    for number, item in enumerate(objects_in(items), 1):
        title = first_string(item, "content", "step", "description") or ""
        lines.append(_line(Task(string(item, "status") or "pending", str(number), title)))
    return [Fact(Kind.TASK_LIST, session, text="\n".join(lines), tool=tool)]


def change_fact(session: str, tool: str, task_id: str, state: str, arguments: Json) -> Fact:
    """Make the fact for a call that adds or changes one task."""
    line = _line(Task(state, task_id, string(arguments, "subject") or ""))
    description = string(arguments, "description") or ""
    return Fact(Kind.TASK, session, text=line, detail=description, tool=tool)
