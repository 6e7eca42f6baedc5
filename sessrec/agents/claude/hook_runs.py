"""What Claude Code's transcripts say about the runs of hooks.

sessrec's own hooks are left out, and so are ported ones, whose runs the runner has noted.
"""

import zlib

from sessrec.agents.common import content_text, nanoseconds, objects_in
from sessrec.agents.facts import Fact, HookOutcome, Json, Kind, count, string, table
from sessrec.agents.our_commands import is_ported, launcher_source, ported_id
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import encode

_REFUSED_CALL = lazy_pattern(r"(?s)(?P<event>\w+):\S+ hook error: \[(?P<command>.+?)\]: ")
_REFUSING_ANSWER = lazy_pattern(
    r'"(?:permissionDecision|decision)"\s*:\s*"(?:deny|block)"|"continue"\s*:\s*false'
)
_OUTCOMES = {
    "hook_success": HookOutcome.PASSED,
    "hook_blocking_error": HookOutcome.REFUSED,
    "hook_non_blocking_error": HookOutcome.FAILED,
    "hook_error_during_execution": HookOutcome.FAILED,
    "hook_cancelled": HookOutcome.INTERRUPTED,
}
_STOP_EVENTS = ("Stop", "SubagentStop")
_MILLISECOND = 1_000_000


def with_hook_named(message: str) -> str:
    """Put a ported hook's id in place of the runner's long command, in a refusal of a call."""
    refusal = _REFUSED_CALL.match(message)
    ported = ported_id(refusal["command"]) if refusal else None
    if not refusal or not ported:
        return message
    return message[: refusal.start("command")] + ported + message[refusal.end("command") :]


def _run(
    record: Json, occasion: object, event: str, told: Json, outcome: HookOutcome
) -> list[Fact]:
    """Make the fact for a run. `occasion` is the same in each record that tells of the run."""
    command = string(told, "command")
    if not command or is_ported(command) or launcher_source(command):
        return []
    run = Fact(
        Kind.HOOK_RUN,
        string(record, "sessionId") or "",
        key=f"{occasion} {zlib.crc32(encode(command))}",
        text=command,
        tool=event,
        outcome=outcome,
        cwd=string(record, "cwd"),
        at=nanoseconds(string(record, "timestamp")),
    )
    if "durationMs" in told and outcome is not HookOutcome.INTERRUPTED:
        run.duration = count(told, "durationMs") * _MILLISECOND
    return [run]


def _of_attachment(record: Json) -> list[Fact]:
    attachment = table(record, "attachment")
    outcome = _OUTCOMES.get(string(attachment, "type") or "")
    if outcome is None:
        return []
    if attachment.get("timedOut") is True:
        outcome = HookOutcome.TIMEOUT
    elif _REFUSING_ANSWER.search(string(attachment, "stdout") or ""):
        outcome = HookOutcome.REFUSED
    event = string(attachment, "hookEvent") or ""
    occasion = string(attachment, "toolUseID")
    if event not in _STOP_EVENTS:
        # Not every event has an id of its own.
        is_a_call = "ToolUse" in event
        occasion = f"{event} {occasion if is_a_call else record.get('uuid')}"
    return _run(record, occasion, event, attachment | table(attachment, "blockingError"), outcome)


def _of_stop_summary(record: Json) -> list[Fact]:
    errors = record.get("hookErrors")
    errors = list(map(str, errors)) if isinstance(errors, list) else []
    occasion = string(record, "toolUseID") or record.get("uuid")
    event = "SubagentStop" if record.get("isSidechain") else "Stop"
    runs = []
    for told in objects_in(record.get("hookInfos")):
        has_refused = any(error.startswith(f"[{told.get('command')}]: ") for error in errors)
        outcome = HookOutcome.REFUSED if has_refused else HookOutcome.PASSED
        runs += _run(record, occasion, event, told, outcome)
    return runs


def _of_refused_calls(record: Json) -> list[Fact]:
    runs = []
    for block in objects_in(table(record, "message").get("content")):
        refusal = block.get("is_error") and _REFUSED_CALL.match(content_text(block.get("content")))
        if refusal:
            event = refusal["event"]
            occasion = f"{event} {block.get('tool_use_id')}"
            runs += _run(record, occasion, event, refusal.groupdict(), HookOutcome.REFUSED)
    return runs


def told_by(record: Json) -> list[Fact]:
    """Return the runs that one record of a transcript tells of."""
    kind = record.get("type")
    if kind == "attachment":
        return _of_attachment(record)
    if kind == "user":
        return _of_refused_calls(record)
    if kind == "system" and record.get("subtype") == "stop_hook_summary":
        return _of_stop_summary(record)
    return []
