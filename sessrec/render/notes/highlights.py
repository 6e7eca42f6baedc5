"""What the summary needs of a turn or a commit.

It is kept beside the section, so that one more turn doesn't read a long feature again.
"""

from typing import NamedTuple

import orjson

from sessrec.render import excerpts, prose
from sessrec.render.labels import decision_line
from sessrec.render.notes import sections
from sessrec.shell import evidence
from sessrec.shell.scope import Subject
from sessrec.views.story.attempts import Attempt, attempts_in
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.features import Work
from sessrec.views.story.requests import first_request
from sessrec.views.story.steps import Step
from sessrec.views.story.turns import Turn

_LONGEST_GOAL = 400
_LONGEST_CAUSE = 200


class BareStep(NamedTuple):
    """A step cut down to what dead ends are made of."""

    step: Step
    attempts: list[Attempt]


class Highlights(NamedTuple):
    anchor: str
    start: int
    end: int
    turn: int | None
    line: str  # A turn's request, or a commit's entry. Like `decisions`, it is Markdown.
    decisions: list[tuple[bool, str]]  # Each with whether the user said anything.
    moments: list[BareStep]


def _moments(turn: Turn) -> list[BareStep]:
    moments = [BareStep(Step("prompt", ""), [])]
    for step in turn.steps:
        if step.changed_a_file:
            moments.append(BareStep(Step(step.kind, step.text), []))
        attempts = attempts_in(step)
        if attempts:
            cause = evidence.cause(step.detail)[:_LONGEST_CAUSE] if step.failed else ""
            moments.append(BareStep(Step(step.kind, "", cause, turn=turn.id), attempts))
    return moments


def _of_turn(turn: Turn) -> Highlights:
    request = first_request(turn.texts("prompt"))
    goal = prose.line(excerpts.goal(request, _LONGEST_GOAL)) if request else ""
    decisions = [(bool(step.detail), decision_line(step)) for step in turn.steps if step.decision]
    anchor = sections.anchor(turn)
    return Highlights(
        anchor, turn.started_at, turn.ended_at, turn.id, goal, decisions, _moments(turn)
    )


def _of_commit(commit: RecordedCommit) -> Highlights:
    anchor = sections.anchor(commit)
    entry = f"[`{commit.sha[:8]}`](#{anchor}) {prose.line(excerpts.headline(commit.subject))}"
    return Highlights(anchor, commit.at, commit.at, None, entry, [], [])


def of_work(work: Work) -> bytes:
    highlights = _of_turn(work) if isinstance(work, Turn) else _of_commit(work)
    return orjson.dumps(highlights, default=list)


def load(stored: bytes) -> Highlights:
    anchor, start, end, turn, line, decisions, stored_moments = orjson.loads(stored)
    moments = []
    for step, stored_attempts in stored_moments:
        attempts = [Attempt(Subject(*subject), outcome) for subject, outcome in stored_attempts]
        moments.append(BareStep(Step(*step), attempts))
    return Highlights(anchor, start, end, turn, line, decisions, moments)
