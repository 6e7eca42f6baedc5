"""The small event format that any tool can send, and that our own plugins use."""

import re
from dataclasses import replace

from sessrec.agents import builders, changes, common
from sessrec.agents.base import HookEvent
from sessrec.agents.changes import Precision, TextChange
from sessrec.agents.facts import Fact, HookReport, Json, Kind, Tokens, Unreadable, count, string

EVENTS = (
    HookEvent("prompt"),
    HookEvent("command"),
    HookEvent("edit"),
    HookEvent("subagent"),
    HookEvent("error"),
    HookEvent("usage"),
    HookEvent("stop", wakes=True),
)


def _command(session: str, payload: Json) -> Fact:
    tool = string(payload, "tool") or "command"
    command = common.required(payload, "command")
    code = common.exit_code(payload.get("exit_code"))
    output = string(payload, "output") or ""
    return builders.command_fact(session, tool, command, code, output)


def _change(payload: Json) -> TextChange | None:
    """From the most exact of the forms that were sent."""
    diff = changes.of_unified_diff(payload.get("diff"))
    if diff:
        return diff
    written = changes.of_file(payload.get("original"), payload.get("content"))
    if written and written.precision is Precision.EXACT:
        return written
    edits = common.objects_in(payload.get("edits")) or [payload]
    pairs = [(edit.get("old"), edit.get("new")) for edit in edits]
    return changes.of_replacements(pairs) or written


def _edits(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "edit"
    patch = string(payload, "patch") or ""
    patched = builders.patch_facts(session, tool, patch, add_overwrites=True)
    if patched:
        return patched
    return [builders.edit_fact(session, tool, common.required(payload, "path"), _change(payload))]


def _subagent(session: str, payload: Json) -> Fact:
    tool = string(payload, "tool") or "subagent"
    title = string(payload, "description")
    task = string(payload, "prompt")
    return builders.subagent_fact(session, tool, title, task)


def _error(session: str, payload: Json) -> Fact:
    attempted = []
    if "command" in payload:
        attempted.append(_command(session, payload))
    elif "path" in payload:
        attempted += _edits(session, payload)
    tool = string(payload, "tool") or "error"
    message = string(payload, "message") or ""
    return builders.failure_fact(attempted, session, tool, message)


def _usage(session: str, payload: Json) -> Fact:
    tokens = Tokens(
        input=count(payload, "input"),
        output=count(payload, "output"),
        cache_read=count(payload, "cache_read"),
        cache_write=count(payload, "cache_write"),
    )
    return Fact(Kind.USAGE, session, key=common.required(payload, "id"), tokens=tokens)


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    match event:
        case "prompt":
            return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]
        case "command":
            return [_command(session, payload)]
        case "edit":
            return _edits(session, payload)
        case "subagent":
            return [_subagent(session, payload)]
        case "error":
            return [_error(session, payload)]
        case "usage":
            return [_usage(session, payload)]
        case "stop":
            facts = builders.reply_facts(session, string(payload, "reply"))
            facts.append(builders.end_fact(session, string(payload, "error")))
            return facts
    raise Unreadable("an unknown event")


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "session", "session_id")
    cwd = string(payload, "cwd")
    turn = string(payload, "turn")
    key = builders.call_key(turn, string(payload, "id"))
    facts = _facts(session, event, payload)
    builders.set_origin(facts, turn, cwd, key)
    for fact in facts:
        fact.subagent = string(payload, "subagent")
        if "duration_ms" in payload:
            fact.duration = count(payload, "duration_ms") * 1_000_000
    return HookReport(session, cwd, (), tuple(facts))


def read_named(event: str, payload: Json) -> HookReport:
    name = string(payload, "agent") or "generic"
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,39}", name):
        raise Unreadable("an agent's name is letters, digits, dots and dashes")
    return replace(read(event, payload), agent=name)
