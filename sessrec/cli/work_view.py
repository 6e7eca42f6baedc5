"""Turns and commits for a terminal."""

import shutil
import sys

from sessrec.base import clock
from sessrec.base.text import first_few, visible
from sessrec.cli.output import has_colours, say, wrapped
from sessrec.render import prose
from sessrec.render.labels import (
    agent_title,
    commit_kind,
    edits_elsewhere,
    story_cost,
    token_summary,
    turn_cost,
)
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Decision, Result
from sessrec.views.story.story import Story
from sessrec.views.story.turns import Turn

_MARGIN = 9


def block(label: str, text: str, colour: str = "") -> None:
    say((f"  {label}".ljust(_MARGIN), "dim"), (wrapped(text.strip(), _MARGIN), colour))


def markdown_block(label: str, text: str) -> None:
    """Print Markdown under a label: rendered for a terminal, and as it is for a pipe."""
    if not sys.stdout.isatty():
        block(label, text)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    width = max(shutil.get_terminal_size().columns - _MARGIN, 10)
    colours = has_colours(sys.stdout)
    console = Console(
        width=width, force_terminal=colours, color_system="standard" if colours else None
    )
    with console.capture() as rendered:
        console.print(Markdown(prose.safe(visible(text)), code_theme="ansi_dark", hyperlinks=False))
    margin = f"  {label}"
    for line in rendered.get().strip("\n").split("\n"):
        print(f"{margin:{_MARGIN}}{line.rstrip()}")
        margin = ""


def heading(at: int, title: str, *facts: str) -> None:
    title = f"{clock.moment(at)} {title}"
    line = wrapped(" · ".join(filter(None, (title, *facts))), 0)
    say("\n", (line[: len(title)], "bold"), (line[len(title) :], "dim"))


def _print_decision(decision: Decision) -> None:
    label = {"question": "query", "plan": "plan", "declined": "denied"}[decision.kind]
    block(label, decision.text, "yellow")
    if decision.answer:
        block("answer", decision.answer, "cyan")


def _print_steps(turn: Turn) -> None:
    for step in turn.steps:
        if step.decision:
            _print_decision(step.decision)
        elif step.kind == "prompt":
            block("asked", step.text, "cyan")
        elif step.kind == "remark":
            block("said", step.text, "dim")
        elif step.result is Result.FIXED:
            block("ran", f"{step.text.strip()}: {step.result}", "green")
        elif step.result is Result.NEVER_RAN:
            block("tried", f"{step.call.strip()}: {step.result}\n{step.detail}", "dim")
        elif step.kind == "command":
            block("ran", step.text)
        elif step.kind == "subagent" or step.failed:
            block("used", step.call)
        if step.failed:
            block("failed", step.error_message, "red")


def print_turn(turn: Turn) -> None:
    facts = (
        f"turn {turn.id}",
        f"session {turn.short_session}",
        turn.model or "",
        token_summary(turn),
        turn_cost(turn),
    )
    heading(turn.started_at, agent_title(turn.agent), *facts, ", ".join(turn.projects))
    _print_steps(turn)
    if turn.edits:
        block("files", ", ".join(turn.edits), "yellow")
    if turn.edits_elsewhere:
        block("also", edits_elsewhere(turn))
    for reply in turn.replies:
        markdown_block("reply", reply)
    for reason in turn.texts("end"):
        block("ended", reason, "red")


def _print_commit(commit: RecordedCommit) -> None:
    maker = commit.author
    if commit.is_by_agent and commit.session:
        maker = f"session {commit.session[:8]}"
    turns = ""
    if commit.turns:
        noun = "turns" if len(commit.turns) > 1 else "turn"
        turns = f"{noun} {first_few(list(map(str, sorted(commit.turns))), 12)}"
    title = f"{commit_kind(commit)} {commit.sha[:8]}"
    heading(commit.at, title, maker, turns, ", ".join(commit.projects))
    block("", f"{commit.subject}\n\n{commit.body}", "green")


def print_story(story: Story) -> None:
    cost = story_cost(story)
    names = ", ".join(story.features or [story.feature])
    basis = "" if story.cost_usd is None else " at list prices"
    say((names, "bold"), (f" · {cost}{basis}" if cost else "", "dim"))
    if story.title != story.feature:
        say(wrapped(story.title, 0))
    for work in story.work:
        if isinstance(work, Turn):
            print_turn(work)
        else:
            _print_commit(work)
