"""The answer of `why` for a terminal: brief, with the way to the whole turn."""

from sessrec.base.text import consecutive_runs, first_few
from sessrec.cli.output import Cell, paged, say
from sessrec.cli.work_view import block, heading
from sessrec.render.excerpts import ending, headline, opening
from sessrec.render.labels import agent_title
from sessrec.views.why.why import Contribution, Match, WhyResult

_NO_TURN = "No recorded turn wrote"


def _title(sha: str | None, subject: str | None) -> list[Cell]:
    if sha is None:
        return [("Not committed yet", "bold")]
    return [(sha[:8], "bold"), f" {subject or ''}".rstrip()]


def _line_ranges(numbers: list[int]) -> str:
    ranges = []
    for run in consecutive_runs(numbers):
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    noun = "lines" if len(numbers) > 1 else "line"
    return f"{noun} {first_few(ranges, 8)}"


def _print_contribution(contribution: Contribution) -> None:
    turn = contribution.turn
    facts = [f"turn {turn.id}", f"session {turn.session[:8]}"]
    if contribution.lines:
        facts.append(_line_ranges(contribution.lines))
    if contribution.inferred:
        facts.append("inferred")
    heading(turn.started_at, agent_title(turn.agent), *facts)
    request, proposal = contribution.agreed_to or (None, None)
    if request:
        block("asked", opening(request), "cyan")
    if proposal:
        block("plan", opening(proposal))
    if turn.prompt:
        block("agreed" if contribution.agreed_to else "asked", opening(turn.prompt), "cyan")
    if contribution.after:
        block("after", headline(contribution.after.command))
        block("", ending(contribution.after.message, lines=6, most=600), "red")
    if turn.reply:
        block("reply", opening(turn.reply))
    block("more", f"sessrec show --turn {turn.id}", "dim")


def _print_match(match: Match) -> None:
    cells = _title(match.commit, match.subject)
    if match.feature:
        cells.append((f" · {match.feature}", "dim"))
    say(*cells)
    for contribution in match.contributions:
        _print_contribution(contribution)
    if not match.contributions:
        say(f"{_NO_TURN} it.")
    elif match.other_lines:
        say(f"\n{_NO_TURN} {_line_ranges(match.other_lines)}.")


@paged()
def print_why(result: WhyResult) -> None:
    if not result.matches and not result.unrecorded and not result.missing:
        say("No recorded turn or commit fits.")
    for position, match in enumerate(result.matches):
        if position:
            say()
        _print_match(match)
    if result.matches and result.unrecorded:
        say()
    for sha in result.unrecorded:
        title = _title(sha, result.subjects.get(sha))
        if sha in result.subjects and result.missing:
            say(*title, ": never recorded.")
        elif sha in result.subjects:
            say(*title, f": never recorded. {_NO_TURN} it.")
        else:
            say(*title, ": it has been forgotten.")
