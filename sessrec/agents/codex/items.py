"""The tool calls that Codex writes to a rollout file as completed items."""

import shlex

from sessrec.agents import builders, changes, common
from sessrec.agents.changes import TextChange
from sessrec.agents.facts import Fact, Json, string, table


def command_line(words: object) -> str:
    """Return a command as one line, whether Codex gave it as text or as a list of words."""
    if isinstance(words, str):
        return words
    if not isinstance(words, list):
        return ""
    if len(words) == 3 and words[1] in ("-lc", "-c"):  # A shell and its script.
        return str(words[2])
    return shlex.join(map(str, words))


def _command(session: str, item: Json) -> Fact:
    command = command_line(item.get("command"))
    code = common.exit_code(item.get("exit_code"))
    output = string(item, "aggregated_output") or ""
    return builders.command_fact(session, "Bash", command, code, output)


def _change(entry: Json) -> TextChange | None:
    if entry.get("type") == "add":
        # Codex reports a file that it overwrote as added, too.
        return changes.of_file(None, entry.get("content"))
    if entry.get("type") == "delete" or entry.get("unified_diff") == "":
        return changes.NO_LINES
    return changes.of_unified_diff(entry.get("unified_diff"))


def _edits(session: str, item: Json) -> list[Fact]:
    entries = table(item, "changes")
    by_path: dict[str, TextChange | None] = dict.fromkeys(entries, changes.NO_LINES)
    for path in entries:
        entry = table(entries, path)
        by_path[string(entry, "move_path") or path] = _change(entry)
    return [
        builders.edit_fact(session, "apply_patch", path, change) for path, change in by_path.items()
    ]


def _spawn(session: str, item: Json) -> Fact:
    agent = next(iter(common.objects_in(item.get("receiver_agents"))), {})
    title = string(agent, "agent_nickname")
    fact = builders.subagent_fact(session, "spawn_agent", title, string(item, "prompt"))
    fact.launched = string(agent, "thread_id")
    return fact


def call_facts(session: str, item: Json) -> list[Fact] | None:
    """Make the facts of a completed item. None if it is no call of a kind that is recorded."""
    kind = item.get("type")
    if kind == "CommandExecution":
        return [_command(session, item)]
    if kind == "FileChange":
        return _edits(session, item)
    if kind == "CollabAgentToolCall" and item.get("tool") == "spawn_agent":
        return [_spawn(session, item)]
    return None


def failure_message(item: Json) -> str | None:
    """Return the message of an item that failed without an exit code."""
    if item.get("status") != "failed" or item.get("exit_code"):
        return None
    return string(item, "stderr") or "failed"
