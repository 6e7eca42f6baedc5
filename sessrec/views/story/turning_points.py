"""Finding the few moments at which work changed course: decisions, reversals and dead ends."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from sessrec.shell import effects
from sessrec.views.story import requests
from sessrec.views.story.checks import DeadEnd
from sessrec.views.story.steps import CALLS, Step, changed_files
from sessrec.views.story.story import Story
from sessrec.views.story.turns import Turn

_MOST = 12
_FADING = 0.85  # Each further point of a kind weighs less, so that no kind crowds out the others.
_INTERRUPTED = re.compile(r"(?i)interrupt|abort|cancel")


class Change(StrEnum):
    """The ways in which the course can change."""

    REFUSAL = "refusal"
    REVERSAL = "reversal"
    COMPLAINT = "complaint"
    INTERRUPTION = "interruption"
    QUESTION = "question"
    UNDOING = "undoing"
    INTERJECTION = "interjection"
    PLAN = "plan"
    DEAD_END = "dead end"


class TurningPoint(NamedTuple):
    kind: Change
    weight: float
    moment: Step  # Where it stands in the work.
    about: Step  # The call, plan or question that it concerns.
    words: str  # The user's, as typed.
    said_before: str = ""  # By the agent, like `said_after`.
    said_after: str = ""
    changed: Sequence[str] = ()  # Up to the next request.
    other_answers: Sequence[Step] = ()
    dead_end: DeadEnd | None = None


class _Session:
    """One session's steps, to look before and after any of them."""

    def __init__(self, turns: list[Turn]) -> None:
        self.steps = [step for turn in turns for step in turn.steps]
        self._plans = [plan.strip() for turn in turns for plan in turn.texts("plan")]

    def last_before(self, position: int, *kinds: str) -> Step | None:
        for earlier in range(position - 1, -1, -1):
            step = self.steps[earlier]
            if step.kind in kinds and not step.subagent:
                return step
        return None

    def remark_before(self, position: int) -> str:
        """Return the agent's last remark, unless the user has spoken since."""
        step = self.last_before(position, "remark", "prompt")
        return step.text if step and step.kind == "remark" else ""

    def request_before(self, position: int) -> str:
        """Return the user's last request. A plan that the client sent as a prompt is none."""
        earlier = (self.steps[at] for at in range(position - 1, -1, -1))
        request = requests.first_request(step.text for step in earlier if step.kind == "prompt")
        if request is None or any(plan in request for plan in self._plans):
            return ""
        return request

    def next_request(self, position: int) -> int | None:
        for later in range(position + 1, len(self.steps)):
            step = self.steps[later]
            if step.kind == "prompt" and requests.request_in(step.text):
                return later
        return None

    def point(
        self, position: int, kind: Change, weight: float, about: Step, words: str, said: str = ""
    ) -> TurningPoint:
        """Make a point at this step, with what followed up to the next request."""
        following = self.steps[position + 1 : self.next_request(position)]
        replies = [step.text for step in following if step.kind == "reply"]
        remarks = [step.text for step in following if step.kind == "remark"]
        said_after = max(replies, key=len) if replies else next(iter(remarks), "")
        moment = self.steps[position]
        files = changed_files(following)
        return TurningPoint(kind, weight, moment, about, words, said, said_after, files)


def _of_refusal(session: _Session, position: int) -> TurningPoint | None:
    step = session.steps[position]
    said = session.remark_before(position)
    if step.detail:
        return session.point(position, Change.REFUSAL, 90, step, step.detail, said)
    # Without a word at the time, the reason is in what they typed next.
    later = session.next_request(position)
    if later is None:
        return None
    return session.point(later, Change.REFUSAL, 70, step, session.steps[later].text, said)


def _of_interruption(session: _Session, position: int) -> TurningPoint | None:
    later = session.next_request(position)
    call = session.last_before(position, *CALLS, "prompt")
    if later is None or call is None or call.kind == "prompt":
        return None
    return session.point(later, Change.INTERRUPTION, 60, call, session.steps[later].text)


def _of_prompt(session: _Session, position: int) -> TurningPoint | None:
    step = session.steps[position]
    said = session.last_before(position, "reply", "remark")
    if said is None or not requests.request_in(step.text):
        return None
    if requests.is_a_reversal(step.text):
        kind, weight = Change.REVERSAL, 75
    elif requests.is_a_complaint(step.text):
        kind, weight = Change.COMPLAINT, 65
    elif session.steps[position - 1].turn == step.turn:
        kind, weight = Change.INTERJECTION, 45
    else:
        return None
    return session.point(position, kind, weight, step, step.text, said.text)


def _of_questions(session: _Session, position: int) -> TurningPoint | None:
    """Make one point of the questions that were asked together, at the last of them."""
    steps = session.steps
    if position + 1 < len(steps) and steps[position + 1].kind == "question":
        return None
    first = position
    while first and steps[first - 1].kind == "question":
        first -= 1
    # "Looks good, proceed" changes no course.
    answered = [step for step in steps[first : position + 1] if not requests.is_assent(step.detail)]
    if not answered:
        return None
    main = max(answered, key=lambda step: len(step.detail))
    point = session.point(position, Change.QUESTION, 55, main, main.detail)
    return point._replace(other_answers=[step for step in answered if step is not main])


def _of_step(session: _Session, position: int) -> TurningPoint | None:
    step = session.steps[position]
    if step.kind == "question":
        return _of_questions(session, position)
    if step.declined:
        return _of_refusal(session, position)
    if step.kind == "prompt":
        return _of_prompt(session, position)
    if step.kind == "end" and _INTERRUPTED.search(step.text):
        return _of_interruption(session, position)
    if step.kind == "plan" and step.status == "approved":
        words = step.detail or session.request_before(position)
        return session.point(position, Change.PLAN, 40, step, words)
    if step.kind == "command" and step.status == "ok" and effects.takes_work_back(step.text):
        words, said = session.request_before(position), session.remark_before(position)
        return session.point(position, Change.UNDOING, 50, step, words, said)
    return None


def _of_dead_end(dead_end: DeadEnd, request: str) -> TurningPoint:
    weight = 40 + 8 * min(len(dead_end.failures) - 1, 5) + 10 * bool(dead_end.changed)
    if dead_end.subject.purpose == "lint":
        weight -= 20
    first = dead_end.failures[0]
    return TurningPoint(Change.DEAD_END, weight, first, first, request, dead_end=dead_end)


def _candidates(story: Story) -> Iterator[TurningPoint]:
    starting_at = {id(each.failures[0]): each for each in story.history.dead_ends}
    turns = sorted(story.turns, key=lambda turn: turn.session)
    for _, own in groupby(turns, key=lambda turn: turn.session):
        session = _Session(list(own))
        for position, step in enumerate(session.steps):
            if id(step) in starting_at:
                yield _of_dead_end(starting_at[id(step)], session.request_before(position))
            elif point := _of_step(session, position):
                yield point


def _without_repeated_plans(points: list[TurningPoint]) -> list[TurningPoint]:
    """Make one point of a plan that was approved in one session and carried out in the next."""
    kept = []
    plans: dict[str, TurningPoint] = {}
    for point in sorted(points, key=lambda point: point.moment.at):
        if point.kind is not Change.PLAN:
            kept.append(point)
            continue
        first = plans.get(point.about.text.strip(), point)
        fuller = max(first, point, key=lambda each: len(each.changed))
        plans[point.about.text.strip()] = fuller._replace(words=first.words or point.words)
    return [*kept, *plans.values()]


def of_story(story: Story) -> list[TurningPoint]:
    """Return the weightiest turning points, in time order."""
    seen_of_kind: Counter[str] = Counter()
    faded: dict[tuple[int, int], TurningPoint] = {}
    candidates = _without_repeated_plans(list(_candidates(story)))
    for point in sorted(candidates, key=lambda point: -point.weight):
        # A declined call, the interruption that it is and the next prompt are one moment.
        moment = point.moment.turn, point.moment.at
        if moment not in faded:
            weight = point.weight * _FADING ** seen_of_kind[point.kind]
            faded[moment] = point._replace(weight=weight)
            seen_of_kind[point.kind] += 1
    kept = sorted(faded.values(), key=lambda point: -point.weight)[:_MOST]
    return sorted(kept, key=lambda point: point.moment.at)
