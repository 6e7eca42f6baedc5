"""Claude Code's hook payloads as facts."""

from sessrec.agents import builders, common
from sessrec.agents.claude import decisions, prompts, tools
from sessrec.agents.facts import Fact, HookReport, Json, Kind, Unreadable, count, string, table


def _prompt(session: str, payload: Json) -> Fact:
    prompt = payload.get("prompt")
    if not isinstance(prompt, str):
        raise Unreadable("a prompt event without a prompt")
    if prompts.is_machine_text(prompt):
        return prompts.resume_fact(session, prompt)
    return Fact(Kind.PROMPT, session, text=prompts.without_context(prompt))


def _tool_call(session: str, event: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool_name")
    if tool is None:
        raise Unreadable("a tool event without tool_name")
    key = string(payload, "tool_use_id")
    arguments = table(payload, "tool_input")
    response = table(payload, "tool_response")
    if tool in decisions.TOOLS and event == "PostToolUse":
        return decisions.answered(session, tool, key, arguments, response)
    fact = tools.pending_call(session, tool, key, arguments)
    if "duration_ms" in payload:
        fact.duration = count(payload, "duration_ms") * 1_000_000
    if event == "PostToolUseFailure":
        tools.mark_failed(fact, string(payload, "error") or "")
    elif tool in tools.KINDS:
        tools.mark_succeeded(fact, common.joined_strings(response, "stdout", "stderr"), response)
    else:
        return []
    return [fact]


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    message = string(payload, "last_assistant_message")
    match event:
        case "UserPromptSubmit":
            return [_prompt(session, payload)]
        case "PostToolUse" | "PostToolUseFailure":
            return _tool_call(session, event, payload)
        case "Stop":
            if message:
                return [Fact(Kind.REPLY, session, text=message), builders.end_fact(session)]
            return [builders.end_fact(session)]
        case "StopFailure":
            error = message or string(payload, "error") or "API error"
            return [builders.end_fact(session, error)]
        case "SubagentStop":
            # Compaction and other housekeeping run as subagents with no type.
            if message and string(payload, "agent_type"):
                return [Fact(Kind.REPORT, session, text=message)]
    return []


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "session_id")
    cwd = string(payload, "cwd")
    facts = _facts(session, event, payload)
    for fact in facts:
        fact.turn = string(payload, "prompt_id")
        fact.subagent = string(payload, "agent_id")
        fact.cwd = cwd
    return HookReport(session, cwd, common.transcripts_named_in(payload), tuple(facts))
