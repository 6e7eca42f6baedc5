"""Claude Code's hook payloads as facts."""

from sessrec.agents.claude import tools
from sessrec.agents.facts import (
    Fact,
    HookReport,
    Json,
    Kind,
    Unreadable,
    count,
    string,
    table,
)


def _tool_call(session: str, event: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool_name")
    if tool is None:
        raise Unreadable("a tool event without tool_name")
    fact = tools.call(session, tool, string(payload, "tool_use_id"), table(payload, "tool_input"))
    if "duration_ms" in payload:
        fact.duration = count(payload, "duration_ms") * 1_000_000
    if event == "PostToolUseFailure":
        tools.fail(fact, string(payload, "error") or "")
    elif tool in tools.KINDS:
        response = table(payload, "tool_response")
        tools.succeed(fact, string(response, "stdout") or "", response)
    else:
        return []
    return [fact]


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    message = string(payload, "last_assistant_message") or ""
    match event:
        case "UserPromptSubmit":
            prompt = payload.get("prompt")
            if not isinstance(prompt, str):
                raise Unreadable("a prompt event without a prompt")
            if tools.is_machine_text(prompt):
                return [tools.resume(session, prompt)]
            return [Fact(Kind.PROMPT, session, text=prompt)]
        case "PostToolUse" | "PostToolUseFailure":
            return _tool_call(session, event, payload)
        case "Stop":
            reply = [Fact(Kind.REPLY, session, text=message)] if message else []
            return [*reply, Fact(Kind.END, session)]
        case "StopFailure":
            return [
                Fact(Kind.END, session, text=message or string(payload, "error") or "API error")
            ]
        case "SubagentStop" if message and string(payload, "agent_type"):
            # Compaction and other housekeeping run as subagents with no type.
            return [Fact(Kind.REPORT, session, text=message)]
    return []


def read(event: str, payload: Json) -> HookReport:
    session = string(payload, "session_id")
    if session is None:
        raise Unreadable("a payload without session_id")
    cwd = string(payload, "cwd")
    facts = _facts(session, event, payload)
    for fact in facts:
        fact.turn = string(payload, "prompt_id")
        fact.subagent = string(payload, "agent_id")
        fact.cwd = cwd
    transcript = string(payload, "transcript_path")
    return HookReport(session, cwd, (transcript,) if transcript else (), tuple(facts))
