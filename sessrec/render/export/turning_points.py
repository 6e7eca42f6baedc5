"""Putting a Story's turning points into words."""

import re
from typing import NamedTuple

from sessrec.base.text import first_few
from sessrec.render import excerpts, labels, prose
from sessrec.render.markdown import code
from sessrec.views.story import turning_points
from sessrec.views.story.checks import DeadEnd
from sessrec.views.story.story import Story
from sessrec.views.story.turning_points import Change, TurningPoint

_LONGEST_QUOTE = 300
_MOST_FILES = 4
_MOST_OTHER_ANSWERS = 2
_HEADINGS = {
    Change.REFUSAL: "The user declined {call}",
    Change.REVERSAL: "The user changed course",
    Change.COMPLAINT: "The user found a fault",
    Change.INTERJECTION: "The user stepped in",
    Change.UNDOING: "Work was taken back with {call}",
}


class Worded(NamedTuple):
    """A turning point as it is shown. `heading`, `cause` and `fix` are Markdown."""

    kind: str
    at: int
    turn: int
    words: str  # The user's, as typed.
    heading: str
    cause: str
    fix: str


def _quote(text: str) -> str:
    return f"\u201c{prose.line(excerpts.substance(text, _LONGEST_QUOTE))}\u201d"


def _of_dead_end(dead_end: DeadEnd) -> tuple[str, str, str]:
    heading = f"{code(excerpts.headline(dead_end.subject.label, 80))} failed"
    if len(dead_end.failures) > 1:
        heading += f" {len(dead_end.failures)} times"
    line = dead_end.answered.cause[:_LONGEST_QUOTE]
    cause = code(line) if line else "No output is recorded."
    if dead_end.diagnosis:
        cause += f" The agent said: {_quote(dead_end.diagnosis)}"
    return heading, cause, labels.how_it_ended(dead_end, _MOST_FILES)


def _heading_and_cause(point: TurningPoint) -> tuple[str, str]:
    step = point.about
    call = code(excerpts.headline(step.call, 80))
    if point.kind is Change.INTERRUPTION:
        return "The user stopped the agent", f"Its last step was {call}."
    if point.kind is Change.QUESTION:
        cause = f"The agent asked: {_quote(step.text)}"
        others = list(map(labels.decision_line, point.other_answers))
        if others:
            cause += f" Also settled: {first_few(others, _MOST_OTHER_ANSWERS)}"
        return f"The user answered: {labels.decision_subject(step)}", cause
    if point.kind is Change.PLAN:
        body = re.sub(r"\A#+ .*", "", step.text.strip())
        cause = f"The plan said: {_quote(body)}" if body.strip() else ""
        return labels.decision_subject(step), cause
    if step.kind == "plan":
        proposal = prose.line(excerpts.goal(step.text.strip(), 200))
        return "The user sent a plan back", f"The agent proposed: {proposal}"
    cause = f"The agent had said: {_quote(point.said_before)}" if point.said_before else ""
    return _HEADINGS[point.kind].format(call=call), cause


def _what_followed(point: TurningPoint) -> str:
    sentences = []
    if point.changed:
        sentences.append(f"Changed {excerpts.file_list(point.changed, _MOST_FILES)}.")
    if point.said_after:
        sentences.append(f"The agent said: {_quote(point.said_after)}")
    return " ".join(sentences) or "Nothing further is recorded."


def worded(story: Story) -> list[Worded]:
    found = []
    for point in turning_points.of_story(story):
        if point.dead_end:
            texts = _of_dead_end(point.dead_end)
        else:
            texts = (*_heading_and_cause(point), _what_followed(point))
        found.append(Worded(point.kind, point.moment.at, point.moment.turn, point.words, *texts))
    return found
