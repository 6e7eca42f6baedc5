"""Recorded turns in brief, for a model to read."""

import re

from sessrec.base.text import clipped
from sessrec.redaction.secret_files import names_a_secret_file
from sessrec.shell import evidence
from sessrec.views.story.steps import Result, Step
from sessrec.views.story.turns import Turn

_MOST_REMARKS = 3
_DECISION_LABELS = {"question": "Asked", "plan": "Plan", "declined": "The user declined"}


def _output(detail: str) -> str:
    """Cut a failure's output to its cause and its end, without lines quoted from a secrets file."""
    kept = []
    for line in detail.split("\n"):
        path = re.match(r"[^\s:]+(?=:)", line)
        if not (path and names_a_secret_file(path[0])):
            kept.append(line)
    output = "\n".join(kept)
    ending = output[-400:]
    cause = evidence.cause(output)[:200]
    return ending if cause in " ".join(ending.split()) else f"{cause}\n{ending}"


def _call(step: Step) -> str:
    # A command can hold a file's contents, and its output can show them.
    if names_a_secret_file(step.text):
        return "(a call that names a secrets file)"
    if not step.failed:
        return clipped(step.text, 200)
    output = _output(step.detail).replace("\n", "\n  ")
    return f"{clipped(step.text, 200)}\n  {output}"


def _failures_and_fixes(turn: Turn) -> list[str]:
    lines = []
    for step in turn.steps:
        if step.failed:
            lines.append(f"Failed: {_call(step)}")
        elif step.result is Result.FIXED:
            lines.append(f"Then passed: {_call(step)}")
    return lines


def decisions(steps: list[Step]) -> list[str]:
    lines = []
    for step in steps:
        if step.decision is None:
            continue
        kind, text, answer = step.decision
        subject = _call(step._replace(text=text)) if kind == "declined" else clipped(text, 400)
        lines.append(f"{_DECISION_LABELS[kind]}: {subject}")
        if answer:
            lines[-1] += f"\n  The user: {clipped(answer, 400)}"
    return lines


def _weightiest_remarks(turn: Turn) -> list[str]:
    """Pick the longest remarks, since a finding takes more words than "Now the tests"."""
    longest = sorted(turn.remarks, key=len)[-_MOST_REMARKS:]
    return [f"Agent, on the way: {clipped(each, 300)}" for each in turn.remarks if each in longest]


def brief(turn: Turn) -> str:
    """Sum up a turn of a Story in a few lines."""
    lines = [f"User: {clipped(prompt, 1500)}" for prompt in turn.texts("prompt")[:4]]
    lines += decisions(turn.steps)[-8:]
    lines += _failures_and_fixes(turn)[-8:]
    if turn.edits:
        lines.append(f"Changed: {clipped(', '.join(turn.edits), 400)}")
    if turn.replies:
        lines.append(f"Agent: {clipped(turn.replies[-1], 700)}")
    return "\n".join(lines + _weightiest_remarks(turn))


def step_in_brief(step: Step) -> str:
    """Sum up one step. Empty if it says nothing."""
    if step.decision:
        return "\n".join(decisions([step]))
    if step.failed:
        return f"Failed: {_call(step)}"
    if step.kind == "command":
        verb = "Tried" if step.result is Result.NEVER_RAN else "Ran"
        return f"{verb} ({step.result}): {_call(step)}"
    if step.changed_a_file:
        return f"Changed: {step.text}"
    speaker = {"prompt": "User", "remark": "Agent", "reply": "Agent", "report": "Subagent"}
    return f"{speaker[step.kind]}: {step.text}" if step.kind in speaker else ""
