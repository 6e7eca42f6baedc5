"""Translating between a Claude Code hook and another agent.

A translated answer can refuse, stop, add context or show a message. Nothing that would allow or
change a call is carried over. This runs while an agent waits, so it imports little.
"""

import json
import os
import re
from typing import Any

from sessrec.agents import hook_names, patch_sections

Json = dict[str, Any]

_RENAMED = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_response",
    "agentId": "agent_id",
    "agentType": "agent_type",
    "response": "last_assistant_message",
    "prompt_response": "last_assistant_message",
}

_GATES = ("PreToolUse", "UserPromptSubmit")
_TAKE_PLAIN_TEXT = ("SessionStart", "UserPromptSubmit")
_AFTER_A_CALL = ("PostToolUse", "PostToolUseFailure")
_CAN_REFUSE = (*_GATES, *_AFTER_A_CALL, "Stop", "SubagentStop", "PreCompact")
BLOCKING_EXIT = 2
# How a hook's runs for one event can go. Each outranks those before it.
_OUTCOMES = ("skipped", "passed", "failed", "timeout", "refused")

_TAKE_ONE_TARGET = ("Read", "Glob", "Grep", "WebFetch")


class NoFileInPatchError(ValueError):
    """A patch in which no file was found, though the agent may find one."""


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
    if not calls:
        raise NoFileInPatchError
    return calls


def _arguments(given: object) -> Json:
    """Return a tool's arguments as an object. They may come as a string of JSON or a patch."""
    if isinstance(given, str):
        given = json.loads(given) if given.startswith("{") else {"input": given}
    return given if isinstance(given, dict) else {}


def _translated(fields: Json, names: dict[str, str]) -> Json:
    """Return these fields under Claude Code's names, and with its words for their values."""
    renamed = {names.get(key, key): value for key, value in fields.items()}
    for key, words in hook_names.VALUES.items():
        if isinstance(renamed.get(key), str):
            renamed[key] = words.get(renamed[key], renamed[key])
    return renamed


def _one_for_each_target(tool: str, arguments: Json) -> list[Json]:
    """Split a call on several paths or URLs, since Claude Code's tools take one at a time."""
    if tool == "WebFetch" and "url" not in arguments:
        urls = re.findall(r"(?i)https?://\S+", arguments.get("prompt", ""))
        arguments = arguments | {"url": urls}
    for key in ("file_path", "path", "url"):
        if tool in _TAKE_ONE_TARGET and isinstance(arguments.get(key), list):
            others = {name: value for name, value in arguments.items() if name != key}
            return [others | {key: target} for target in arguments[key]] or [others]
    return [arguments]


def _calls(agent: str, tool: str, arguments: Json) -> list[tuple[str, Json]]:
    """Return the calls of Claude Code's tools that one call of an agent's tool amounts to."""
    if tool == hook_names.PATCH_TOOL:
        return _calls_in_patch("\n".join(map(str, arguments.values())))
    if tool == hook_names.EDITOR_TOOL:
        name = hook_names.EDITOR_COMMANDS.get(arguments.pop("command", ""), "Edit")
    else:
        [name] = hook_names.TOOLS.get(agent, {}).get(tool, (tool,))
    if name in hook_names.ARGUMENTS:
        arguments = _translated(arguments, hook_names.ARGUMENTS[name])
    return [(name, each) for each in _one_for_each_target(name, arguments)]


def _response(tool: str, arguments: Json, response: object) -> Json:
    if tool != "Bash":
        return {"filePath": arguments.get("file_path"), "success": True}
    if isinstance(response, dict):
        response = response.get("returnDisplay") or response.get("textResultForLlm")
    return {"stdout": response or "", "stderr": "", "interrupted": False}


def as_claude_codes(agent: str, event: str, payload: Json) -> list[Json]:
    """Translate another agent's payload into those that Claude Code would have sent.

    A call on several files gives one for each. A failed call gives none in PostToolUse.
    """
    common: Json = {"transcript_path": "", "cwd": os.getcwd()}
    common |= _translated(payload, _RENAMED)
    common["hook_event_name"] = event
    if event in hook_names.TOOL_EVENTS and "tool_name" not in common:
        raise ValueError("the payload names no tool")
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
    return payload.get(hook_names.MATCHED_FIELDS.get(payload["hook_event_name"], ""))


def _is_valid(said: Json, event: str) -> bool:
    """Tell whether Claude Code accepts this JSON as a hook's answer to an event."""
    specific = said.get("hookSpecificOutput", {"hookEventName": event})
    return (
        said.get("decision", "block") in ("approve", "block")
        and isinstance(said.get("continue", True), bool)
        and isinstance(specific, dict)
        and specific.get("hookEventName") == event
        and specific.get("permissionDecision", "allow") in ("allow", "deny", "ask", "defer")
    )


class HookAnswer:
    """All that a hook said to one event, over its runs for each file."""

    def __init__(self, event: str, must_answer: bool = False) -> None:
        self.event = event
        self.must_answer = must_answer
        self.outcome = "skipped"
        self.refusals: list[str] = []
        self.stops: list[str] = []  # Its reasons for ending the turn.
        self.context: list[str] = []
        self.messages: list[str] = []  # For the user.

    def add(self, exit_code: int, out: str, err: str) -> None:
        """Read one run as Claude Code does: JSON counts whatever the exit code is."""
        self._rank("passed")
        out = out.strip()
        refusals_before = len(self.refusals)
        is_json = out.startswith("{") and out.endswith("}")
        is_readable = not is_json or self._add_json(out)
        if len(self.refusals) > refusals_before:
            return
        if exit_code == BLOCKING_EXIT and self.event in _CAN_REFUSE:
            self._refuse(err)
        elif exit_code:
            self.add_failure(f"exited {exit_code}. {err}")
        elif not is_readable:
            self.add_failure("printed JSON that Claude Code does not accept.")
        elif out and not is_json and self.event in _TAKE_PLAIN_TEXT:
            self.context.append(out)

    def add_failure(self, what_happened: str, outcome: str = "failed") -> None:
        """Add a run that gave no answer. It refuses the call only if the hook must answer."""
        self._rank(outcome)
        message = f"A {self.event} hook {what_happened}".strip()
        if self.must_answer and self.event in _CAN_REFUSE:
            self.refusals.append(f'{message}\nThis is refused, since its onFailure is "block".')
        else:
            self.messages.append(message)

    def add_unchecked(self, reason: str) -> None:
        """Add a call that the hook could not be shown whole. It is refused, if it is yet to run."""
        self._rank("failed")
        (self.refusals if self.event in _GATES else self.messages).append(reason)

    def _rank(self, outcome: str) -> None:
        self.outcome = max(self.outcome, outcome, key=_OUTCOMES.index)

    def _refuse(self, reason: object) -> None:
        self._rank("refused")
        self.refusals.append(str(reason or "").strip() or "A hook blocked this.")

    def _add_json(self, out: str) -> bool:
        """Take in a hook's JSON, and tell whether it is valid. A refusal counts even if not."""
        try:
            said = json.loads(out)
        except ValueError:
            return False
        specific = said.get("hookSpecificOutput")
        if not isinstance(specific, dict):
            specific = {}
        # Not every agent can ask the user, and to go on unasked would be to allow the call.
        if self.event == "PreToolUse" and specific.get("permissionDecision") in ("deny", "ask"):
            self._refuse(specific.get("permissionDecisionReason") or said.get("reason"))
        elif self.event in _CAN_REFUSE and said.get("decision") == "block":
            self._refuse(said.get("reason"))
        if said.get("continue") is False:
            self._rank("refused")
            self.stops.append(str(said.get("stopReason") or "A hook stopped the agent."))
        if specific.get("additionalContext"):
            self.context.append(str(specific["additionalContext"]))
        if said.get("systemMessage"):
            self.messages.append(str(said["systemMessage"]))
        return _is_valid(said, self.event)


def _refusal(agent: str, event: str, reason: str) -> Json:
    if agent == "gemini":
        return {"decision": "deny", "reason": reason}
    if event != "PreToolUse":
        return {"decision": "block", "reason": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if agent == "copilot":
        return denial
    return {"hookSpecificOutput": {"hookEventName": event, **denial}}


def _can_stop(agent: str, event: str) -> bool:
    """Tell whether an agent obeys `continue: false` at an event."""
    return agent == "gemini" or (agent == "codex" and event not in hook_names.TOOL_EVENTS)


def _joined(texts: list[str]) -> str:
    return "\n".join(dict.fromkeys(texts))


def for_agent(agent: str, own_event: str, answer: HookAnswer) -> Json:
    """Put a hook's answer in the agent's own form. `own_event` is its name for the event."""
    refusals, context = answer.refusals + answer.stops, answer.context
    if answer.event in _AFTER_A_CALL:
        # There is nothing left to block. Claude Code gives the reason to the model.
        refusals, context = [], refusals + context
    elif answer.stops and answer.event not in _GATES:
        # To refuse a stop would send the agent back to work.
        refusals = []
    said: Json = {}
    if refusals:
        said = _refusal(agent, answer.event, _joined(refusals))
    elif context:
        added = {"additionalContext": _joined(context)}
        specific = {"hookSpecificOutput": {"hookEventName": own_event, **added}}
        said = added if agent == "copilot" else specific
    if answer.stops and _can_stop(agent, answer.event):
        said |= {"continue": False, "stopReason": _joined(answer.stops)}
    if answer.messages or answer.stops:
        said["systemMessage"] = _joined(answer.messages + answer.stops)
    return said
