"""Codex's hook payloads as facts."""

import re

from sessrec.agents import builders, changes, common
from sessrec.agents.codex import prompts
from sessrec.agents.facts import Fact, HookReport, Json, Kind, string, table

_NOT_APPLIED = re.compile(r"Exit code: -?[1-9]")


def _patch(session: str, arguments: Json, output: str) -> list[Fact]:
    patch = string(arguments, "command") or ""
    facts = builders.patch_facts(session, "apply_patch", patch, add_overwrites=True)
    if _NOT_APPLIED.match(output):
        for fact in facts:
            fact.change = changes.NO_LINES
    return facts


def _tool_call(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool_name")
    arguments = table(payload, "tool_input")
    if tool == "Bash":
        command = string(arguments, "command") or ""
        output = string(payload, "tool_response") or ""
        # Only the transcript has the exit code.
        return [builders.command_fact(session, tool, command, None, output)]
    if tool == "apply_patch":
        return _patch(session, arguments, string(payload, "tool_response") or "")
    if tool == "spawn_agent":
        spawned = common.as_object(payload.get("tool_response"))
        title = string(spawned, "nickname")
        fact = builders.subagent_fact(session, tool, title, string(arguments, "message"))
        fact.launched = string(spawned, "agent_id")
        return [fact]
    return []


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    if event == "UserPromptSubmit":
        prompt = prompts.typed_text(common.required(payload, "prompt"))
        return [Fact(Kind.PROMPT, session, text=prompt)]
    if event == "PostToolUse":
        return _tool_call(session, payload)
    if event == "Stop":
        facts = builders.reply_facts(session, string(payload, "last_assistant_message"))
        facts.append(builders.end_fact(session))
        return facts
    return []


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "session_id")
    cwd = string(payload, "cwd")
    turn = string(payload, "turn_id")
    key = builders.call_key(turn, string(payload, "tool_use_id"))
    facts = _facts(session, event, payload)
    subagent = string(payload, "agent_id")
    if subagent:
        facts = builders.as_subagent_work(facts, subagent)
        # A subagent's events have the parent's session, but turn ids of their own.
        turn = None
    builders.set_origin(facts, turn, cwd, key)
    for fact in facts:
        fact.model = string(payload, "model")
    return HookReport(session, cwd, common.transcripts_named_in(payload), tuple(facts))
