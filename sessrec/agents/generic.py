"""The small event format that any tool can send, and that our own plugins use."""

import re
from dataclasses import replace

from sessrec.agents import common
from sessrec.agents.base import HookEvent
from sessrec.agents.facts import Fact, HookReport, Json, Kind, Tokens, Unreadable, count, string

EVENTS = (
    *map(HookEvent, ("prompt", "command", "edit", "subagent", "error", "usage")),
    HookEvent("stop", wakes=True),
)


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or event
    match event:
        case "prompt":
            return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]
        case "command":
            command = common.required(payload, "command")
            code = common.exit_code(payload.get("exit_code"))
            return [
                common.command_fact(session, tool, command, code, string(payload, "output") or "")
            ]
        case "edit":
            return [common.edit_fact(session, tool, common.required(payload, "path"))]
        case "subagent":
            title, task = string(payload, "description"), string(payload, "prompt")
            return [common.subagent_fact(session, tool, title, task)]
        case "error":
            about = "command" if "command" in payload else "edit" if "path" in payload else None
            facts = _facts(session, about, payload) if about else []
            return common.failed(facts, session, tool, string(payload, "message") or "")
        case "usage":
            tokens = Tokens(*(count(payload, name) for name in Tokens._fields))
            return [Fact(Kind.USAGE, session, key=common.required(payload, "id"), tokens=tokens)]
        case "stop":
            return common.ending(session, string(payload, "reply"), string(payload, "error"))
    raise Unreadable("an unknown event")


def read(event: str, payload: Json) -> HookReport:
    session, cwd = common.required(payload, "session", "session_id"), string(payload, "cwd")
    turn, call = string(payload, "turn"), string(payload, "id")
    facts = common.placed(_facts(session, event, payload), turn, cwd, call and f"{turn}:{call}")
    for fact in facts:
        fact.subagent = string(payload, "subagent")
        if "duration_ms" in payload:
            fact.duration = count(payload, "duration_ms") * 1_000_000
    return HookReport(session, cwd, (), facts)


def read_named(event: str, payload: Json) -> HookReport:
    name = string(payload, "agent") or "generic"
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,39}", name):
        raise Unreadable("an agent's name is letters, digits, dots and dashes")
    return replace(read(event, payload), agent=name)
