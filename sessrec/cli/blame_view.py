"""The answer of `blame` for a terminal: the file, and under it the reasons and prompts."""

from itertools import groupby

from sessrec.cli.output import paged, say
from sessrec.cli.why_view import print_reasons
from sessrec.cli.work_view import block, heading
from sessrec.render.excerpts import opening
from sessrec.render.labels import agent_title
from sessrec.views.why.blame import BlamedLine, BlameResult, TurnHeading
from sessrec.views.why.reasons import Reason

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue")
_INFERRED = "?"


def _label(run: list[BlamedLine]) -> str:
    """Label a run of lines with its commit and turn, and a mark if that is inferred."""
    first = run[0]
    commit = first.commit[:8] if first.commit else "-"
    if first.turn is None:
        return f"{commit:8} no turn"
    mark = _INFERRED if first.inferred else ""
    return f"{commit:8} turn {first.turn}{mark}"


def _print_lines(result: BlameResult) -> None:
    grouped = groupby(result.lines, key=lambda line: (line.commit, line.turn, line.inferred))
    runs = [list(run) for _, run in grouped]
    labels = list(map(_label, runs))
    label_width = max(map(len, labels))
    number_width = len(str(result.lines[-1].line))
    colours = {turn: _COLOURS[order % len(_COLOURS)] for order, turn in enumerate(result.turns)}
    for label, run in zip(labels, runs, strict=True):
        colour = colours.get(run[0].turn or 0, "dim")
        for line in run:
            margin = f"{label:{label_width}} {line.line:{number_width}} \u2502"
            say((margin, colour), f" {line.text}".rstrip())
            label = ""
    if any(label.endswith(_INFERRED) for label in labels):
        say((f"\n{_INFERRED} marks lines whose turn is inferred.", "dim"))


def _print_turn(number: int, turn: TurnHeading, reasons: dict[Reason, list[int]]) -> None:
    heading(
        turn.started_at, agent_title(turn.agent), f"turn {number}", f"session {turn.session[:8]}"
    )
    print_reasons(reasons, with_lines=True, most=240)
    if turn.agreed_to:
        block("asked", opening(turn.agreed_to, lines=3, most=240), "cyan")
    if turn.prompt:
        label = "then" if turn.agreed_to else "asked"
        block(label, opening(turn.prompt, lines=3, most=240), "cyan")


@paged()
def print_blame(result: BlameResult) -> None:
    if not result.lines:
        say("There is no line to show.")
        return
    _print_lines(result)
    reasons: dict[int, dict[Reason, list[int]]] = {turn: {} for turn in result.turns}
    for line in result.lines:
        if line.turn and line.reason:
            reasons[line.turn].setdefault(line.reason, []).append(line.line)
    for number, turn in sorted(result.turns.items(), key=lambda pair: pair[1].started_at):
        _print_turn(number, turn, reasons[number])
    if result.turns:
        say(("\nTo open a turn: sessrec show --turn N", "dim"))
    elif not result.missing:
        say("\nNo recorded turn wrote any of it.")
