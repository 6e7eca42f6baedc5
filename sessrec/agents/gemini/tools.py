"""Gemini CLI's tool calls as facts, the same from a hook and from a transcript."""

import re

from sessrec.agents import builders, changes, task_lists
from sessrec.agents.changes import TextChange
from sessrec.agents.facts import Fact, Json, string
from sessrec.agents.gemini import decisions, prompts

# The client's own lines, after the output. The output may hold look-alikes, but not at its end.
_TRAILER = re.compile(
    r"(?:Exit Code: (?P<code>-?\d{1,9})|(?P<label>Signal|Background PIDs|Process Group PGID): .*"
    r"|</untrusted_context>|)"
)
_TOO_LARGE = re.compile(r"\AOutput too large\. .*\n")


def _shell_result(text: str) -> tuple[int | None, str]:
    """Return the exit code, if the command ran, and what it printed."""
    text = prompts.without_context(text)
    text = _TOO_LARGE.sub("", text)
    lines = text.removeprefix("<untrusted_context>\n").split("\n")
    code = 0
    while lines:
        trailer = _TRAILER.fullmatch(lines[-1])
        if not trailer:
            break
        lines.pop()
        if trailer["label"] == "Signal":
            code = 128
        elif trailer["code"]:
            code = int(trailer["code"])
            break
    output = "\n".join(lines)
    if not output.startswith(("Output: ", "Command: ")):
        return None, output
    return code, output.removeprefix("Output: ")


def _as_displayed(display: Json) -> TextChange | None:
    change = changes.of_unified_diff(display.get("fileDiff"))
    if change:
        return change
    original = display.get("originalContent")
    if not isinstance(original, str):
        return None
    return changes.of_file(original, display.get("newContent"))


def _as_asked(tool: str, arguments: Json, output: str) -> TextChange | None:
    if output.startswith("Successfully created and wrote to new file"):
        return changes.of_file("", arguments.get("content"))
    if tool == "write_file":
        return changes.of_file(None, arguments.get("content"))
    return changes.of_replacements(arguments, "old_string", "new_string")


def call_facts(
    session: str, tool: str, arguments: Json, output: str, display: Json, error: str | None
) -> list[Fact]:
    """Make a call's facts. `output` is its result for the model, and `display` for the user."""
    facts = []
    if tool == "run_shell_command":
        command = string(arguments, "command") or ""
        code, printed = _shell_result(output)
        facts.append(builders.command_fact(session, tool, command, code, printed))
    elif tool in ("write_file", "replace"):
        path = string(arguments, "file_path") or ""
        change = _as_displayed(display) or _as_asked(tool, arguments, output)
        facts.append(builders.edit_fact(session, tool, path, change))
    elif tool == "invoke_agent":
        title = string(arguments, "agent_name")
        facts.append(builders.subagent_fact(session, tool, title, string(arguments, "prompt")))
    elif tool == "write_todos" and not error:
        return task_lists.list_facts(session, tool, arguments.get("todos"))
    elif tool == "ask_user" and not error:
        return decisions.question_facts(session, arguments, prompts.without_context(output))
    if error and error.startswith("[Operation Cancelled]"):
        return [builders.declined_fact(facts, session, tool)]
    if error:
        return [builders.failure_fact(facts, session, tool, error)]
    return facts
