"""Turns and commits for a terminal, and as JSON."""

from collections.abc import Sequence
from typing import Any

from sessrec.base import clock
from sessrec.cli.output import say, wrapped
from sessrec.notes.sections import agent_title, commit_kind, token_summary
from sessrec.record.story import Checkpoint, Step, Turn

_MARGIN = 9


def _message(step: Step) -> str:
    status = "" if step.exit_code is None else f"Exit code {step.exit_code}"
    return "\n".join(filter(None, (status, step.detail)))


def turn_json(turn: Turn) -> dict[str, Any]:
    return {
        "id": turn.id,
        "agent": turn.agent,
        "session": turn.session,
        "started_at": clock.iso(turn.started),
        "prompt": "\n\n".join(turn.texts("prompt")) or None,
        "reply": "\n\n".join(turn.replies) or None,
        "edits": turn.edits,
        "projects": turn.projects,
        "commands": [{"command": step.text, "exit_code": step.exit_code} for step in turn.commands],
        "errors": [
            {"tool": step.tool, "message": _message(step)} for step in turn.steps if step.failed
        ],
        "subagents": [
            {"description": s.text, "prompt": s.detail}
            for s in turn.steps
            if s.kind == "subagent" and not s.failed
        ],
        "ended_early": "\n".join(turn.texts("end")) or None,
        "tokens": turn.tokens._asdict() if turn.tokens else None,
    }


def _commit_json(commit: Checkpoint) -> dict[str, Any]:
    names = (
        "sha",
        "subject",
        "body",
        "session",
        "agent",
        "turn",
        "branch",
        "files",
        "projects",
        "inferred",
    )
    return {name: getattr(commit, name) for name in names} | {"at": clock.iso(commit.at)}


def as_json(feature: str, items: Sequence[Turn | Checkpoint]) -> dict[str, Any]:
    return {
        "feature": feature,
        "commits": [_commit_json(item) for item in items if isinstance(item, Checkpoint)],
        "turns": [turn_json(item) for item in items if isinstance(item, Turn)],
    }


def _block(label: str, text: str, colour: str = "") -> None:
    say((f"  {label}".ljust(_MARGIN), "dim"), (wrapped(text.strip(), _MARGIN), colour))


def _heading(at: int, title: str, *facts: str) -> None:
    title = f"{clock.moment(at)} {title}"
    line = wrapped(" · ".join(filter(None, (title, *facts))), 0)
    say("\n", (line[: len(title)], "bold"), (line[len(title) :], "dim"))


def print_turn(turn: Turn, brief: bool = False) -> None:
    """`brief` leaves out the commands that never failed."""
    facts = (f"turn {turn.id}", f"session {turn.session[:8]}", token_summary(turn))
    _heading(turn.started, agent_title(turn.agent), *facts, ", ".join(turn.projects))
    failing: set[str] = set()
    for step in turn.steps:
        if step.kind == "prompt":
            _block("asked", step.text, "cyan")
        elif step.kind == "command" and step.text in failing and step.exit_code == 0:
            _block("passed", step.text, "green")
            failing.remove(step.text)
        elif step.kind == "command" and (step.failed or not brief):
            _block("ran", step.text)
        elif step.kind == "subagent" or step.failed:
            _block("used", f"{step.tool or 'A tool'} {step.text}")
        if step.failed:
            _block("failed", _message(step), "red")
            failing.add(step.text)
    if turn.edits:
        _block("files", ", ".join(turn.edits), "yellow")
    for reply in turn.replies:
        _block("reply", reply)
    for ending in turn.texts("end"):
        _block("ended", ending, "red")


def print_story(feature: str, items: Sequence[Turn | Checkpoint]) -> None:
    say((feature, "bold"))
    for item in items:
        if isinstance(item, Turn):
            print_turn(item)
        else:
            maker = f"session {item.session[:8]}" if item.session else item.author
            _heading(
                item.at, f"{commit_kind(item)} {item.sha[:8]}", maker, ", ".join(item.projects)
            )
            _block("", f"{item.subject}\n\n{item.body}", "green")
