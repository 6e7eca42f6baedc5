"""Turns and commits for a terminal."""

from sessrec.base import clock
from sessrec.cli.output import say, wrapped
from sessrec.notes.labels import agent_title, commit_kind, token_summary
from sessrec.query.commits import RecordedCommit
from sessrec.query.features import Feature
from sessrec.query.turns import Turn

_MARGIN = 9


def _block(label: str, text: str, colour: str = "") -> None:
    say((f"  {label}".ljust(_MARGIN), "dim"), (wrapped(text.strip(), _MARGIN), colour))


def _heading(at: int, title: str, *facts: str) -> None:
    title = f"{clock.moment(at)} {title}"
    line = wrapped(" · ".join(filter(None, (title, *facts))), 0)
    say("\n", (line[: len(title)], "bold"), (line[len(title) :], "dim"))


def _print_steps(turn: Turn, brief: bool) -> None:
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
            _block("failed", step.error_message, "red")
            failing.add(step.text)


def print_turn(turn: Turn, brief: bool = False) -> None:
    """`brief` leaves out the commands that never failed."""
    facts = (f"turn {turn.id}", f"session {turn.session[:8]}", token_summary(turn))
    _heading(turn.started_at, agent_title(turn.agent), *facts, ", ".join(turn.projects))
    _print_steps(turn, brief)
    if turn.edits:
        _block("files", ", ".join(turn.edits), "yellow")
    for reply in turn.replies:
        _block("reply", reply)
    for reason in turn.texts("end"):
        _block("ended", reason, "red")


def _print_commit(commit: RecordedCommit) -> None:
    maker = f"session {commit.session[:8]}" if commit.session else commit.author
    title = f"{commit_kind(commit)} {commit.sha[:8]}"
    _heading(commit.at, title, maker, ", ".join(commit.projects))
    _block("", f"{commit.subject}\n\n{commit.body}", "green")


def print_feature(feature: Feature) -> None:
    say((feature.feature, "bold"))
    for work in feature.work:
        if isinstance(work, Turn):
            print_turn(work)
        else:
            _print_commit(work)
