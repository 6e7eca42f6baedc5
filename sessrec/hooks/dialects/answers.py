"""A Claude Code hook's answer, in another agent's terms.

It is built up from the refusal, the context and the message alone. So nothing that would allow a
call, or change one, is ever carried over.
"""

import json

from sessrec.hooks.dialects.payloads import Json

_GATES = ("PreToolUse", "UserPromptSubmit")
_TAKE_PLAIN_TEXT = ("SessionStart", "UserPromptSubmit")
_CAN_REFUSE = (*_GATES, "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact")
_BLOCKING_EXIT = 2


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
    """`own_event` is the agent's name for the event."""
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
