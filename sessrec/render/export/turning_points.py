"""Putting a Story's turning points into words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.base.text import counted, first_few
from sessrec.render import excerpts, labels, prose
from sessrec.render.markdown import code
from sessrec.views.story import turning_points
from sessrec.views.story.checks import DeadEnd
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.story import Story
from sessrec.views.story.turning_points import Change, TurningPoint

_LONGEST_QUOTE = 300
_MOST_FILES = 4
_MOST_COMMITS = 3


class Worded(NamedTuple):
    """A turning point as it is shown. `heading` and the texts of `facts` are Markdown."""

    at: int
    turn: int
    words: str  # The user's, as typed.
    heading: str
    facts: dict[str, str]  # By their labels.
    files: list[str]  # All of them, if the facts name only a few.
    commits: Sequence[RecordedCommit]


def _quote(text: str) -> str:
    if not text.strip():
        return ""
    return f"\u201c{prose.line(excerpts.substance(text, _LONGEST_QUOTE))}\u201d"


def _of_dead_end(dead_end: DeadEnd) -> tuple[str, dict[str, str]]:
    command = code(excerpts.headline(dead_end.subject.label, 80))
    times = f" {len(dead_end.failures)} times" if len(dead_end.failures) > 1 else ""
    output = dead_end.answered.cause[:_LONGEST_QUOTE]
    facts = {
        "Output": code(output) if output else "",
        "The agent said": _quote(dead_end.diagnosis),
        "Changed in between": excerpts.file_list(dead_end.changed, _MOST_FILES),
    }
    return f"{command} failed{times}, then passed", facts


def _heading_and_facts(point: TurningPoint) -> tuple[str, dict[str, str]]:
    if point.dead_end:
        return _of_dead_end(point.dead_end)
    step = point.about
    call = code(excerpts.headline(step.call, 80))
    match point.kind:
        case Change.ANSWER:
            return f"The user answered: {labels.decision_subject(step)}", {}
        case Change.PLAN:
            body = re.sub(r"\A#+ .*", "", step.text.strip())
            return labels.decision_subject(step), {"The plan begins": _quote(body)}
        case Change.REFUSAL if step.kind == "plan":
            return labels.decision_subject(step), {}
        case Change.REFUSAL:
            return f"The user declined {call}", {}
        case Change.TAKING_BACK:
            return "The user took changes back", {}
        case Change.UNDOING:
            return f"Changes were discarded with {call}", {"The agent had said": _quote(point.said)}
    if not point.commits and point.taken_back_in:
        return "A request led to changes", {}
    if not point.commits:
        return f"A request led to changes in {counted(len(point.changed), 'file')}", {}
    largest, *others = sorted(point.commits, key=lambda commit: -len(commit.files))
    subjects = [f"\u201c{prose.line(commit.subject)}\u201d" for commit in others]
    facts = {"Also committed": first_few(subjects, _MOST_COMMITS)}
    return f"Committed: {prose.line(largest.subject)}", facts


def _in_words(point: TurningPoint) -> Worded:
    heading, facts = _heading_and_facts(point)
    if not point.commits or point.kind is not Change.WORK:
        facts["Changed next"] = excerpts.file_list(point.changed, _MOST_FILES)
    if point.taken_back_in:
        facts["Afterwards"] = f"The user took changes back in turn {point.taken_back_in}."
    known = {label: text for label, text in facts.items() if text}
    files = point.dead_end.changed if point.dead_end else point.changed
    in_full = list(files) if len(files) > _MOST_FILES else []
    moment = point.moment
    return Worded(moment.at, moment.turn, point.words, heading, known, in_full, point.commits)


def worded(story: Story) -> tuple[list[Worded], list[Worded]]:
    """Put the turning points into words. Return the chief ones, and the lesser ones."""
    chief, lesser = turning_points.chief_and_lesser(story)
    return [_in_words(point) for point in chief], [_in_words(point) for point in lesser]
