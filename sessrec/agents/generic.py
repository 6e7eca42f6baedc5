"""The small event format that any tool can send, and that our own plugins use."""

import re
from collections.abc import Callable

from sessrec.agents import builders, changes, common, task_lists
from sessrec.agents.base import HookEvent
from sessrec.agents.changes import Precision, TextChange
from sessrec.agents.facts import (
    Billing,
    Fact,
    HookReport,
    Json,
    Kind,
    Status,
    Tokens,
    Unreadable,
    count,
    dollars,
    string,
)

EVENTS = (
    HookEvent("prompt"),
    HookEvent("command"),
    HookEvent("edit"),
    HookEvent("subagent"),
    HookEvent("error"),
    HookEvent("declined"),
    HookEvent("remark"),
    HookEvent("question"),
    HookEvent("plan"),
    HookEvent("usage"),
    HookEvent("stop", wakes=True),
)


def _command(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "command"
    command = common.required(payload, "command")
    code = common.exit_code(payload.get("exit_code"))
    output = string(payload, "output") or ""
    fact = builders.command_fact(session, tool, command, code, output)
    fact.workdir = string(payload, "workdir")
    if payload.get("running") is True:
        fact.status = Status.PENDING
    return [fact]


def _change(payload: Json) -> TextChange | None:
    """Read an edit's change from the most exact of the forms that were sent."""
    diff = changes.of_unified_diff(payload.get("diff"))
    if diff:
        return diff
    written = changes.of_file(payload.get("original"), payload.get("content"))
    if written and written.precision is Precision.EXACT:
        return written
    return changes.of_replacements(payload, "old", "new") or written


def _edits(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "edit"
    patch = string(payload, "patch") or ""
    patched = builders.patch_facts(session, tool, patch, add_overwrites=True)
    if patched:
        return patched
    return [builders.edit_fact(session, tool, common.required(payload, "path"), _change(payload))]


def _subagent(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "subagent"
    title = string(payload, "description")
    task = string(payload, "prompt")
    fact = builders.subagent_fact(session, tool, title, task)
    fact.launched = string(payload, "launched")
    return [fact]


def _attempted(session: str, payload: Json) -> list[Fact]:
    if "command" in payload:
        return _command(session, payload)
    return _edits(session, payload) if "path" in payload else []


def _error(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "error"
    message = string(payload, "message") or ""
    return [builders.failure_fact(_attempted(session, payload), session, tool, message)]


def _declined(session: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool") or "tool"
    reason = string(payload, "answer") or ""
    return [builders.declined_fact(_attempted(session, payload), session, tool, reason)]


def _question(session: str, payload: Json) -> list[Fact]:
    answer = None if payload.get("secret") else payload.get("answer")
    text = common.required(payload, "text")
    return [builders.question_fact(session, "question", text, answer, payload.get("options"))]


def _plan(session: str, payload: Json) -> list[Fact]:
    steps = payload.get("steps")
    if isinstance(steps, list):
        plan = builders.steps_plan_facts(session, "plan", map(str, filter(None, steps)))
        return plan + task_lists.list_facts(session, "todowrite", payload.get("tasks"))
    fact = builders.plan_fact(session, "plan", common.required(payload, "text"))
    if isinstance(payload.get("approved"), bool):
        fact.status = Status.APPROVED if payload["approved"] else Status.DECLINED
        fact.detail = string(payload, "answer") or ""
    return [fact]


def _stop(session: str, payload: Json) -> list[Fact]:
    facts = builders.reply_facts(session, string(payload, "reply"))
    return [*facts, builders.end_fact(session, string(payload, "error"))]


def _usage(session: str, payload: Json) -> list[Fact]:
    tokens = Tokens(
        input=count(payload, "input"),
        output=count(payload, "output"),
        cache_read=count(payload, "cache_read"),
        cache_write=count(payload, "cache_write"),
    )
    fact = Fact(Kind.USAGE, session, key=common.required(payload, "id"), tokens=tokens)
    fact.billing = Billing(usd=dollars(payload, "cost_usd"))
    return [fact]


def _prompt(session: str, payload: Json) -> list[Fact]:
    return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]


def _remark(session: str, payload: Json) -> list[Fact]:
    return builders.remark_facts(session, string(payload, "text"))


_READERS: dict[str, Callable[[str, Json], list[Fact]]] = {
    "prompt": _prompt,
    "command": _command,
    "edit": _edits,
    "subagent": _subagent,
    "error": _error,
    "declined": _declined,
    "remark": _remark,
    "question": _question,
    "plan": _plan,
    "usage": _usage,
    "stop": _stop,
}


def read(event: str, payload: Json) -> HookReport:
    session = common.required(payload, "session", "session_id")
    cwd = string(payload, "cwd")
    turn = string(payload, "turn")
    key = builders.call_key(turn, string(payload, "id"))
    if event not in _READERS:
        raise Unreadable("an unknown event")
    facts = _READERS[event](session, payload)
    builders.set_origin(facts, turn, cwd, key)
    for fact in facts:
        fact.subagent = string(payload, "subagent")
        fact.model = string(payload, "model")
        if "duration_ms" in payload:
            fact.duration = count(payload, "duration_ms") * 1_000_000
    return HookReport(session, cwd, (), tuple(facts))


def read_named(event: str, payload: Json) -> HookReport:
    """Read an event from another tool, which may give its own name as `agent`."""
    name = string(payload, "agent") or "generic"
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,39}", name):
        raise Unreadable("an agent's name is letters, digits, dots and dashes")
    return read(event, payload)._replace(agent=name)
