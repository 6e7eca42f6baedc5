"""Copilot CLI's hook payloads as facts, through its own hooks or through Claude Code's."""

import hashlib

from sessrec.agents import builders, common
from sessrec.agents.copilot import locations, tools
from sessrec.agents.facts import Fact, HookReport, Json, Kind, string, table

_BORROWED_EVENTS = {
    "UserPromptSubmit": "userPromptSubmitted",
    "PostToolUse": "postToolUse",
    "PostToolUseFailure": "postToolUseFailure",
    "Stop": "agentStop",
}
_BORROWED_TOOLS = {"Bash": "bash", "Write": "create", "Edit": "edit", "Agent": "task"}
# The client sends these through the prompt's hook, with nothing else to tell them by.
_MACHINE_TEXT = ("<system_notification>", "You have not yet marked the task as complete")


def _tool_call(session: str, payload: Json) -> list[Fact]:
    tool = common.required(payload, "toolName", "tool_name")
    tool = _BORROWED_TOOLS.get(tool, tool)
    arguments = payload.get("toolArgs", payload.get("tool_input"))
    result = table(payload, "toolResult") or table(payload, "tool_result")
    output = common.first_string(result, "textResultForLlm", "text_result_for_llm") or ""
    result_type = result.get("resultType") or result.get("result_type")
    error = None
    if result_type != "success":
        error = string(payload, "error") or output or "failed"
    return tools.call_facts(session, tool, arguments, output, error)


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    if event == "userPromptSubmitted":
        prompt = common.required(payload, "prompt")
        if prompt.startswith(_MACHINE_TEXT):
            return []
        return [Fact(Kind.PROMPT, session, text=prompt)]
    if event in ("postToolUse", "postToolUseFailure"):
        return _tool_call(session, payload)
    if event == "agentStop":
        return [builders.end_fact(session)]
    return []


def _millisecond(payload: Json) -> int:
    """Read an event's time, which one kind of hook gets as a number and the other as a date."""
    timestamp = payload.get("timestamp")
    if isinstance(timestamp, int):
        return timestamp
    nanoseconds = common.nanoseconds(str(timestamp)) or 0
    return nanoseconds // 1_000_000


def _identity(sender: str, event: str, payload: Json, facts: list[Fact]) -> str | None:
    millisecond = _millisecond(payload)
    if not millisecond:
        return None
    texts = [fact.text for fact in facts]
    digest = hashlib.sha256(repr(texts).encode()).hexdigest()
    return f"{sender} {event} {millisecond} {digest}"


def read(event: str, payload: Json) -> HookReport:
    event = _BORROWED_EVENTS.get(event, event)
    sender = common.required(payload, "sessionId", "session_id")
    session = common.first_string(payload, "parentAgentId", "parent_agent_id") or sender
    cwd = string(payload, "cwd")
    facts = _facts(session, event, payload)
    if sender != session:
        facts = builders.as_subagent_work(facts, sender)
    builders.set_origin(facts, None, cwd)

    transcript = common.first_string(payload, "transcriptPath", "transcript_path")
    if transcript is None:
        # Only a turn's end names the transcript, and a killed client never gets that far.
        transcript = str(locations.usual_transcript(session))
    identity = _identity(sender, event, payload, facts)
    return HookReport(session, cwd, (transcript,), tuple(facts), identity=identity)
