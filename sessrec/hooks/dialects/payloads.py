"""Another agent's payload, as Claude Code would have sent it."""

import json
import os
from typing import Any

from sessrec.agents import hook_names, patch_sections

Json = dict[str, Any]

_RENAMED = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_response",
    "prompt_response": "last_assistant_message",
}


def _side_of(body: str, sign: str) -> str:
    """A patch's lines as they were, for `-`, or as they will be, for `+`."""
    return "\n".join(line[1:] for line in body.split("\n") if line.startswith((sign, " ")))


def _calls_in_patch(patch: str) -> list[tuple[str, Json]]:
    """A deletion is an edit too, so that a guard on the file sees it."""
    calls = []
    for action, path, body in patch_sections.sections(patch):
        old, new = _side_of(body, "-"), _side_of(body, "+")
        if action == "Add File":
            calls.append(("Write", {"file_path": path, "content": f"{new}\n"}))
        else:
            calls.append(("Edit", {"file_path": path, "old_string": old, "new_string": new}))
    return calls


def _arguments(given: object) -> Json:
    """They may come as a string, of JSON or of a patch."""
    if isinstance(given, str):
        given = json.loads(given) if given.startswith("{") else {"input": given}
    return given if isinstance(given, dict) else {}


def _calls(agent: str, tool: str, arguments: Json) -> list[tuple[str, Json]]:
    if tool == hook_names.PATCH_TOOL:
        return _calls_in_patch("\n".join(map(str, arguments.values())))
    [name] = hook_names.TOOLS.get(agent, {}).get(tool, (tool,))
    if name in ("Read", "Write", "Edit"):
        arguments = {hook_names.ARGUMENTS.get(key, key): value for key, value in arguments.items()}
    return [(name, arguments)]


def _response(tool: str, arguments: Json, response: object) -> Json:
    if tool != "Bash":
        return {"filePath": arguments.get("file_path"), "success": True}
    if isinstance(response, dict):
        response = response.get("returnDisplay") or response.get("textResultForLlm")
    return {"stdout": response or "", "stderr": "", "interrupted": False}


def as_claude_codes(agent: str, event: str, payload: Json) -> list[Json]:
    """One for each file of a patch. There is none for a failed call in PostToolUse."""
    common: Json = {"transcript_path": "", "cwd": os.getcwd()}
    common |= {_RENAMED.get(key, key): value for key, value in payload.items()}
    common["hook_event_name"] = event
    if payload.get("source") == "new":
        common["source"] = "startup"
    if "tool_name" not in common:
        return [common]
    response: object = common.get("tool_response")
    if event == "PostToolUse" and isinstance(response, dict) and response.get("error"):
        return []
    translated = []
    for tool, arguments in _calls(agent, common["tool_name"], _arguments(common.get("tool_input"))):
        if isinstance(arguments.get("file_path"), str):
            full_path = os.path.join(common["cwd"], arguments["file_path"])
            arguments = arguments | {"file_path": os.path.normpath(full_path)}
        call: Json = common | {"tool_name": tool, "tool_input": arguments}
        if response is not None:
            call["tool_response"] = _response(tool, arguments, response)
        translated.append(call)
    return translated


def subject_of(payload: Json) -> str | None:
    """What a matcher is held against. None for an event that ignores its matcher."""
    return payload.get("tool_name") or payload.get("source") or payload.get("trigger")
