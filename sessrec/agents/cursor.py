"""Cursor, from its documented payloads. It also runs Claude Code's hooks, with these payloads."""

from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Agent, HookEvent
from sessrec.agents.facts import Fact, HookReport, Json, Kind, count, string, table

_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "Delete")


def _call(session: str, event: str, payload: Json) -> list[Fact]:
    tool = common.required(payload, "tool_name")
    arguments = common.decoded(payload.get("tool_input"))
    result, facts = common.decoded(payload.get("tool_output")), []
    if tool in ("Shell", "Bash"):
        output = "\n".join(
            filter(None, (string(result, key) for key in ("stdout", "output", "stderr")))
        )
        code = common.exit_code(result.get("exitCode"))
        facts = [
            common.command_fact(session, tool, string(arguments, "command") or "", code, output)
        ]
        facts[0].duration = count(payload, "duration") * 1_000_000 or None
    elif tool in _EDIT_TOOLS and (
        path := string(arguments, "file_path") or string(arguments, "path")
    ):
        facts = [common.edit_fact(session, tool, path)]
    message = string(payload, "error_message") or "failed"
    return common.failed(facts, session, tool, message) if event == "postToolUseFailure" else facts


def _stop(session: str, payload: Json) -> list[Fact]:
    status = string(payload, "status") or "completed"
    facts = common.ending(
        session, None, None if status == "completed" else f"The turn ended: {status}."
    )
    if "input_tokens" in payload:
        names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
        given, output, read, written = (count(payload, name) for name in names)
        facts.append(
            common.usage_fact(
                session, str(payload.get("generation_id")), given, output, read, written
            )
        )
    return facts


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    match event:
        case "beforeSubmitPrompt":
            return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]
        case "postToolUse" | "postToolUseFailure":
            return _call(session, event, payload)
        case "afterFileEdit":
            return [common.edit_fact(session, "Write", common.required(payload, "file_path"))]
        case "afterAgentResponse":
            return common.said(session, string(payload, "text"))
        case "stop":
            return _stop(session, payload)
    return []


def _read_hook(event: str, payload: Json) -> HookReport:
    session, roots = common.required(payload, "conversation_id"), payload.get("workspace_roots")
    root = (
        next((one for one in roots if isinstance(one, str)), None)
        if isinstance(roots, list)
        else None
    )
    cwd = (
        string(payload, "cwd") or string(table(payload, "tool_input"), "working_directory") or root
    )
    event = string(payload, "hook_event_name") or event
    event = "beforeSubmitPrompt" if event == "UserPromptSubmit" else event[0].lower() + event[1:]
    facts = _facts(session, event, payload)
    turn, call = string(payload, "generation_id"), string(payload, "tool_use_id")
    return HookReport(session, cwd, (), common.placed(facts, turn, cwd, call))


AGENT = Agent(
    name="cursor",
    title="Cursor",
    programs=("cursor", "cursor-agent"),
    config_folder=lambda: Path.home() / ".cursor",
    hook_file=".cursor/hooks.json",
    user_hook_file="hooks.json",
    events=(
        *map(
            HookEvent, ("beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterFileEdit")
        ),
        *(HookEvent(name, wakes=True) for name in ("afterAgentResponse", "stop", "sessionEnd")),
    ),
    known_events=frozenset(
        """sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure
        beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile
        afterFileEdit afterAgentResponse afterAgentThought subagentStart subagentStop preCompact
        stop""".split()
    ),
    layout="flat",
    handler=lambda command: {"command": command, "timeout": 10},
    in_projects=True,
    session_variable="CURSOR_CONVERSATION_ID",
    folder_variable="CURSOR_PROJECT_DIR",
    sent=lambda payload: "cursor_version" in payload,
    read_hook=_read_hook,
)
