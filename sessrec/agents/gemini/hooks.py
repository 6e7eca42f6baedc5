"""Gemini CLI's hook payloads as facts."""

from sessrec.agents import builders, common
from sessrec.agents.facts import Fact, HookReport, Json, Kind, Status, string, table
from sessrec.agents.gemini import prompts, tools


def _prompt(session: str, payload: Json) -> list[Fact]:
    prompt = prompts.without_additions(common.required(payload, "prompt"))
    if not prompt:
        return []
    return [Fact(Kind.PROMPT, session, text=prompt)]


def _tool_call(session: str, payload: Json) -> list[Fact]:
    tool = common.required(payload, "tool_name")
    response = table(payload, "tool_response")
    error = string(table(response, "error"), "message") or string(response, "error")
    output = common.content_text(response.get("llmContent"))
    display = table(response, "returnDisplay")
    return tools.call_facts(session, tool, table(payload, "tool_input"), output, display, error)


def _stop(session: str, payload: Json) -> list[Fact]:
    reply = string(payload, "prompt_response")
    if reply == "[no response text]":
        reply = None
    facts = builders.reply_facts(session, reply)
    for fact in facts:
        # This is all that was said in the turn. The transcript has the reply alone.
        fact.status = Status.PENDING
    facts.append(builders.end_fact(session))
    return facts


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    if event == "BeforeAgent":
        return _prompt(session, payload)
    if event == "AfterTool":
        return _tool_call(session, payload)
    if event == "AfterAgent":
        return _stop(session, payload)
    return []


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "session_id")
    cwd = string(payload, "cwd")
    facts = _facts(session, event, payload)
    builders.set_origin(facts, None, cwd)
    return HookReport(session, cwd, common.transcripts_named_in(payload), tuple(facts))
