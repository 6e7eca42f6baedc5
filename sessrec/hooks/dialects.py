"""Translating between a Claude Code hook and another agent, and keeping a hook to its `projects`.

A translated answer is built from the refusal, the context and the message alone, so nothing that
would allow or change a call is carried over. This runs while an agent waits, so it imports little.
"""

import json
import os
import re
from fnmatch import fnmatchcase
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

_GATES = ("PreToolUse", "UserPromptSubmit")
_TAKE_PLAIN_TEXT = ("SessionStart", "UserPromptSubmit")
_CAN_REFUSE = (*_GATES, "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact")
_BLOCKING_EXIT = 2

_PATH_ARGUMENTS = ("file_path", "notebook_path", "path", "dir_path")
_MOST_WORDS = 200


def _side_of(body: str, sign: str) -> str:
    """Return a patch's lines as they were, for `-`, or as they will be, for `+`."""
    return "\n".join(line[1:] for line in body.split("\n") if line.startswith((sign, " ")))


def _calls_in_patch(patch: str) -> list[tuple[str, Json]]:
    """Turn a patch into one Write or Edit call for each file.

    A deletion counts as an edit, so that a hook that guards the file sees it.
    """
    calls = []
    for action, path, body in patch_sections.sections(patch):
        old, new = _side_of(body, "-"), _side_of(body, "+")
        if action == "Add File":
            calls.append(("Write", {"file_path": path, "content": f"{new}\n"}))
        else:
            calls.append(("Edit", {"file_path": path, "old_string": old, "new_string": new}))
    return calls


def _arguments(given: object) -> Json:
    """Return a tool's arguments as an object. They may come as a string of JSON or a patch."""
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
    """Translate another agent's payload into those that Claude Code would have sent.

    A patch gives one for each file. A failed call gives none in PostToolUse.
    """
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
    """Return the value that a matcher is tested against, or None if the event has none."""
    return payload.get("tool_name") or payload.get("source") or payload.get("trigger")


class HookAnswer:
    """All that a hook said to one event, over its runs for each file of a patch."""

    def __init__(self, event: str) -> None:
        self.event = event
        self.refusals: list[str] = []
        self.context: list[str] = []
        self.messages: list[str] = []  # For the user.

    def add(self, exit_code: int, out: str, err: str) -> None:
        if exit_code == _BLOCKING_EXIT and self.event in _CAN_REFUSE:
            self._refuse(err)
        elif exit_code:
            self.messages.append(f"A {self.event} hook exited {exit_code}. {err}".strip())
        elif out.lstrip().startswith("{"):
            self._add_json(out)
        elif out.strip() and self.event in _TAKE_PLAIN_TEXT:
            self.context.append(out.strip())

    def _refuse(self, reason: object) -> None:
        self.refusals.append(str(reason or "").strip() or "A hook blocked this.")

    def _add_json(self, out: str) -> None:
        try:
            said = json.loads(out)
        except ValueError:
            return
        specific = said.get("hookSpecificOutput") or {}
        # Not every agent can ask the user, and to go on unasked would be to allow the call.
        if specific.get("permissionDecision") in ("deny", "ask"):
            self._refuse(specific.get("permissionDecisionReason"))
        elif said.get("decision") == "block":
            self._refuse(said.get("reason"))
        elif said.get("continue") is False and self.event in _GATES:
            self._refuse(said.get("stopReason"))
        if specific.get("additionalContext"):
            self.context.append(str(specific["additionalContext"]))
        if said.get("systemMessage"):
            self.messages.append(str(said["systemMessage"]))


def _refusal(agent: str, event: str, reason: str) -> Json:
    if agent == "gemini":
        return {"decision": "deny", "reason": reason}
    if event != "PreToolUse":
        return {"decision": "block", "reason": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if agent == "copilot":
        return denial
    return {"hookSpecificOutput": {"hookEventName": event, **denial}}


def for_agent(agent: str, own_event: str, answer: HookAnswer) -> Json:
    """Put a hook's answer in the agent's own form. `own_event` is its name for the event."""
    refusals, context = answer.refusals, answer.context
    # After a call there is nothing left to block. Claude Code gives the reason to the model.
    if answer.event.startswith("PostToolUse"):
        refusals, context = [], refusals + context
    said: Json = {}
    if refusals:
        said = _refusal(agent, answer.event, "\n".join(dict.fromkeys(refusals)))
    elif context:
        added = {"additionalContext": "\n".join(dict.fromkeys(context))}
        specific = {"hookSpecificOutput": {"hookEventName": own_event, **added}}
        said = added if agent == "copilot" else specific
    if answer.messages:
        said["systemMessage"] = "\n".join(dict.fromkeys(answer.messages))
    return said


def _starts_with(names: list[str], glob: list[str]) -> bool:
    if not glob:
        return True
    if glob[0] == "**":
        return any(_starts_with(names[skip:], glob[1:]) for skip in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], glob[0]) and _starts_with(names[1:], glob[1:])


def _paths_of(payload: Json) -> list[str]:
    """Return the paths that an event concerns: a call's file, or a command's folder and words."""
    arguments = payload.get("tool_input") or {}
    named = [arguments.get(key) or payload.get(key) for key in _PATH_ARGUMENTS]
    files = [path for path in named if isinstance(path, str)]
    command = arguments.get("command") or payload.get("command") or ""
    words = re.findall(r"[^\s;&|<>()'\"=\0]+", str(command))[:_MOST_WORDS]
    return [*(files or ["."]), *words]


def is_in_projects(payload: Json, projects: list[str], top: str) -> bool:
    """Tell whether a payload in Claude Code's form concerns one of these sub-projects."""
    globs = [project.split("/") for project in projects]
    for path in _paths_of(payload):
        full_path = os.path.realpath(os.path.join(payload.get("cwd") or top, path))
        names = os.path.relpath(full_path, top).split("/")
        if names[0] not in (".", "..") and any(_starts_with(names, glob) for glob in globs):
            return True
    return False
