"""Cursor's documented hook payloads. It also runs Claude Code's hooks, with these payloads."""

from sessrec.agents import builders, changes, common
from sessrec.agents.changes import TextChange
from sessrec.agents.cursor import log
from sessrec.agents.facts import Fact, HookReport, Json, Kind, count, string, table

_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "Delete")


def _command(session: str, tool: str, arguments: Json, payload: Json) -> Fact:
    result = common.as_object(payload.get("tool_output"))
    output = common.joined_strings(result, "stdout", "output", "stderr")
    command = string(arguments, "command") or ""
    code = common.exit_code(result.get("exitCode"))
    fact = builders.command_fact(session, tool, command, code, output)
    milliseconds = count(payload, "duration")
    if milliseconds:
        fact.duration = milliseconds * 1_000_000
    return fact


def _change(tool: str, arguments: Json, is_own_hook: bool) -> TextChange | None:
    replaced = changes.of_replacements(arguments, "old_string", "new_string")
    if replaced:
        return replaced
    # `afterFileEdit` reports the same edit apart, and without the lines that stayed. As exact,
    # this also overrules the whole file that Claude Code's hook gives for the call.
    if tool == "Delete" or is_own_hook:
        return changes.NO_LINES
    return changes.of_file(None, arguments.get("contents", arguments.get("content")))


def _file_edit(session: str, payload: Json) -> Fact:
    change = changes.of_replacements(payload, "old_string", "new_string")
    return builders.edit_fact(session, "Write", common.required(payload, "file_path"), change)


def _tool_call(session: str, event: str, payload: Json, is_own_hook: bool) -> list[Fact]:
    tool = common.required(payload, "tool_name")
    arguments = common.as_object(payload.get("tool_input"))
    path = common.first_string(arguments, "file_path", "path")
    facts = []
    if tool in ("Shell", "Bash"):
        facts.append(_command(session, tool, arguments, payload))
    elif tool in _EDIT_TOOLS and path:
        change = _change(tool, arguments, is_own_hook)
        facts.append(builders.edit_fact(session, tool, path, change))
    if event == "postToolUseFailure":
        message = string(payload, "error_message") or "failed"
        return [builders.failure_fact(facts, session, tool, message)]
    return facts


def _stop(session: str, payload: Json) -> list[Fact]:
    status = string(payload, "status")
    error = None
    if status and status != "completed":
        error = f"The turn ended: {status}."
    end = builders.end_fact(session, error)
    if "input_tokens" not in payload:
        return [end]
    usage = builders.usage_fact(
        session,
        str(payload.get("generation_id")),
        model=None,
        all_input=count(payload, "input_tokens"),
        output=count(payload, "output_tokens"),
        cache_read=count(payload, "cache_read_tokens"),
        cache_write=count(payload, "cache_write_tokens"),
    )
    return [end, usage]


def _facts(session: str, event: str, payload: Json, is_own_hook: bool) -> list[Fact]:
    match event:
        case "beforeSubmitPrompt":
            return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]
        case "postToolUse" | "postToolUseFailure":
            return _tool_call(session, event, payload, is_own_hook)
        case "afterFileEdit":
            return [_file_edit(session, payload)]
        case "afterAgentResponse":
            return builders.reply_facts(session, string(payload, "text"))
        case "stop":
            return _stop(session, payload)
    return []


def _first_root(payload: Json) -> str | None:
    roots = common.as_list(payload.get("workspace_roots"))
    return next((root for root in roots if isinstance(root, str)), None)


def _own_event_name(event: str) -> str:
    """Return Cursor's name for an event, which may have come through a hook of Claude Code's."""
    if event == "UserPromptSubmit":
        return "beforeSubmitPrompt"
    return event[0].lower() + event[1:]


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "conversation_id")
    root = _first_root(payload)
    cwd = string(payload, "cwd") or string(table(payload, "tool_input"), "working_directory")
    cwd = cwd or root
    is_own_hook = event[:1].islower()  # Claude Code's names start with a capital.
    event = _own_event_name(string(payload, "hook_event_name") or event)
    facts = _facts(session, event, payload, is_own_hook)
    turn = string(payload, "generation_id")
    builders.set_origin(facts, turn, cwd, string(payload, "tool_use_id"))
    for fact in facts:
        fact.model = string(payload, "model")
    logs = common.transcripts_named_in(payload)
    if root and not logs:
        logs = log.usual_paths(session, root)
    return HookReport(session, cwd, logs, tuple(facts))
