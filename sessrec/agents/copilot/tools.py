"""Copilot CLI's tool calls as facts, the same from a hook and from a transcript."""

import os
import re
from typing import Any

from sessrec.agents import builders, changes, common
from sessrec.agents.changes import NO_LINES, Precision, TextChange
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table

_FILE_START = re.compile(r"(?m)^diff --git ")
# The paths are absolute, and never quoted.
_NAMES = re.compile(r"(?m)^--- a(/.+)\n\+\+\+ b(/.+)$")
_NO_FILE = "/dev/null"
# The client ends a shell's output with one of these lines.
EXIT_LINE = re.compile(
    r"<(?:shellId: (?P<shell>\S+) completed|exited) with exit code (?P<code>-?\d{1,9})>"
)
RUNNING_LINE = re.compile(r"<command .*?shellId: (?P<shell>[^\s>]+).*>")
_REJECTED = "The user rejected"
_FEEDBACK = "User feedback:"
_ANSWER = re.compile(r"(?s)User (?:selected|responded):\s*(.*)")


def rejection(feedback: str) -> str:
    """Word the user's rejection as the client does in a call's error."""
    return f"{_REJECTED} this tool call. {_FEEDBACK} {feedback}"


def users_answer(output: str) -> str | None:
    answer = _ANSWER.match(output)
    return answer[1] if answer else None


def split_last_line(output: str) -> tuple[str, str]:
    printed, _, last_line = output.rstrip().rpartition("\n")
    return printed, last_line


def _command(session: str, arguments: Json, output: str) -> Fact:
    printed, last_line = split_last_line(output)
    exited = EXIT_LINE.fullmatch(last_line)
    code = int(exited["code"]) if exited else None
    command = string(arguments, "command") or ""
    return builders.command_fact(session, "bash", command, code, printed)


def _edit(session: str, tool: str, arguments: Json) -> Fact:
    if tool == "create":  # It fails if the file is there.
        change = changes.of_file("", arguments.get("file_text"))
    else:
        change = changes.of_replacements(arguments, "old_str", "new_str")
    return builders.edit_fact(session, tool, string(arguments, "path") or "", change)


def _plan(session: str, arguments: Json, output: str) -> Fact:
    plan = common.first_string(arguments, "planContent", "plan", "summary") or ""
    status = Status.APPROVED if output.startswith("Plan approved") else Status.DECLINED
    fact = builders.plan_fact(session, "exit_plan_mode", plan, status)
    fact.detail = output.partition(_FEEDBACK)[2].partition("\n\nPlease ")[0].strip()
    return fact


def _attempted(session: str, tool: str, raw_arguments: Any, output: str) -> list[Fact]:
    arguments = common.as_object(raw_arguments)
    if tool == "bash":
        return [_command(session, arguments, output)]
    if tool == "ask_user":
        question = common.first_string(arguments, "question", "message") or ""
        offered = arguments.get("choices")
        return [builders.question_fact(session, tool, question, users_answer(output), offered)]
    if tool == "exit_plan_mode":
        return [_plan(session, arguments, output)]
    if tool == "task":
        title = string(arguments, "description")
        return [builders.subagent_fact(session, tool, title, string(arguments, "prompt"))]
    if tool in ("create", "edit") and "path" in arguments:
        return [_edit(session, tool, arguments)]
    if tool in ("apply_patch", "edit"):
        patch = string(arguments, "input") or ""
        if isinstance(raw_arguments, str) and not arguments:  # The patch itself, not JSON.
            patch = raw_arguments
        return builders.patch_facts(session, tool, patch, add_overwrites=False)
    return []


def changes_by_path(completion: Json) -> dict[str, TextChange]:
    """Read each file's change from the diff of a finished edit, which only transcripts have.

    They are in the order of the call's patch, with a moved file under both of its paths.
    """
    if not completion.get("success"):
        return {}
    diff = string(table(completion, "result"), "detailedContent") or ""
    parts: dict[str, list[TextChange]] = {}
    for section in _FILE_START.split(diff)[1:]:
        names = _NAMES.search(section.partition("\n@@")[0])
        if not names:
            continue
        old_path, new_path = names.groups()
        if new_path == _NO_FILE:
            new_path = old_path
        if old_path not in (new_path, _NO_FILE):
            parts.setdefault(old_path, []).append(NO_LINES)
        parts.setdefault(new_path, []).append(changes.of_unified_diff(section) or NO_LINES)
    return {path: changes.joined(its_parts) for path, its_parts in parts.items()}


def make_exact(facts: list[Fact], completion: Json) -> None:
    """Replace each edit's change with the diff in the call's completion, which has whole lines."""
    for fact in facts:
        is_exact = fact.change and fact.change.precision is Precision.EXACT
        if fact.kind is Kind.EDIT and not is_exact:
            path = os.path.normpath(os.path.join(fact.cwd or "", fact.text))
            fact.change = changes_by_path(completion).get(path, fact.change)


def unsuccessful(facts: list[Fact], session: str, tool: str, error: str) -> Fact:
    """Turn a call's facts into one that was declined or that failed, as its error says."""
    if error.startswith(_REJECTED):
        return builders.declined_fact(facts, session, tool, error.partition(_FEEDBACK)[2])
    return builders.failure_fact(facts, session, tool, error)


def call_facts(
    session: str, tool: str, raw_arguments: Any, output: str, error: str | None
) -> list[Fact]:
    facts = _attempted(session, tool, raw_arguments, output)
    if error:
        return [unsuccessful(facts, session, tool, error)]
    return facts
