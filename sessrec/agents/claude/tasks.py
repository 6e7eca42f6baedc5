"""The calls with which Claude Code keeps its task list."""

from sessrec.agents import task_lists
from sessrec.agents.facts import Fact, Json, string
from sessrec.base.patterns import lazy_pattern

TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_CREATED = lazy_pattern(r"Task #(\S+) created")


def done(session: str, tool: str, arguments: Json, response: Json, output: str) -> list[Fact]:
    """Make the facts of a call to one of the `TOOLS` that ended without an error."""
    if tool == "TodoWrite":
        return task_lists.list_facts(session, tool, arguments.get("todos"))
    created = _CREATED.match(output)
    if created:
        return [task_lists.change_fact(session, tool, created[1], "pending", arguments)]
    if "taskId" not in arguments or response.get("success") is False:
        return []
    state = string(arguments, "status") or task_lists.UNCHANGED
    return [task_lists.change_fact(session, tool, str(arguments["taskId"]), state, arguments)]
