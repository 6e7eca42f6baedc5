"""The answer of `why` for a terminal: brief, with the way to the whole turn."""

from sessrec.base.text import consecutive_runs, counted, first_few
from sessrec.cli.output import Cell, paged, say
from sessrec.cli.work_view import block, heading
from sessrec.render.excerpts import beginning, headline
from sessrec.render.labels import agent_title
from sessrec.views.why import accounts
from sessrec.views.why.reasons import Reason
from sessrec.views.why.why import Contribution, Match, WhyResult

_NO_TURN = "No recorded turn wrote"
_MOST_REASONS = 5
_LONGEST_QUOTE = 700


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


def print_reasons(reasons: dict[Reason, list[int]], with_lines: bool, most: int) -> None:
    """Print each reason, cut to `most` characters."""
    for reason, lines in reasons.items():
        label, text = accounts.of_reason(reason)
        place = f" ({_line_ranges(sorted(lines))})" if with_lines and lines else ""
        block(label, beginning(text, most) + place, "bold")


def _print_contribution(contribution: Contribution) -> None:
    turn = contribution.turn
    facts = [f"turn {turn.id}", f"session {turn.session[:8]}"]
    if contribution.lines:
        facts.append(_line_ranges(contribution.lines))
    if contribution.inferred:
        facts.append("inferred")
    heading(turn.started_at, agent_title(turn.agent), *facts)
    shown = dict(list(contribution.reasons.items())[:_MOST_REASONS])
    print_reasons(shown, list(shown.values()) != [contribution.lines], _LONGEST_QUOTE)
    if len(contribution.reasons) > len(shown):
        block("", f"and {counted(len(contribution.reasons) - len(shown), 'more reason')}", "dim")
    for label, text in contribution.background:
        block(label, beginning(text, _LONGEST_QUOTE), "cyan" if label in ("asked", "then") else "")
    if contribution.after:
        block("after", headline(contribution.after.command))
        block("", beginning(contribution.after.failing_lines, _LONGEST_QUOTE), "red")
    for label, text in contribution.outcome:
        block(label, beginning(text, _LONGEST_QUOTE))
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
