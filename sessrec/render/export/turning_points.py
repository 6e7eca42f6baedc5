"""The few moments at which the work changed course: decisions, reversals and dead ends."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sessrec.base.text import first_few
from sessrec.render import excerpts, labels, prose
from sessrec.render.export import overview
from sessrec.render.markdown import code
from sessrec.shell import effects, evidence
from sessrec.views.story import requests
from sessrec.views.story.dead_ends import DeadEnd, DeadEndTracker
from sessrec.views.story.features import Feature
from sessrec.views.story.steps import CALLS, Step, changed_files
from sessrec.views.story.turns import Turn

MOST = 12
_FADING = 0.85  # Each further point of a kind weighs less, so that no kind crowds out the others.
_LONGEST_QUOTE = 300
_MOST_FILES = 4
_MOST_OTHER_ANSWERS = 2
_INTERRUPTED = re.compile(r"(?i)interrupt|abort|cancel")


class TurningPoint(NamedTuple):
    """`heading`, `cause` and `fix` are Markdown."""

    kind: str
    weight: float
    at: int
    turn: int
    heading: str
    words: str  # The user's, as typed.
    cause: str
    fix: str


def _quote(text: str) -> str:
    return f"\u201c{prose.line(excerpts.substance(text, _LONGEST_QUOTE))}\u201d"


def _call(step: Step) -> str:
    return code(excerpts.headline(step.call, 80))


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

    def request_before(self, position: int) -> str:
        """Empty if it is a plan that the client sent as a prompt: the agent wrote those words."""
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

    def what_followed(self, position: int) -> str:
        """Up to the next request: what was changed, and what the agent said of it."""
        following = self.steps[position + 1 : self.next_request(position)]
        files = changed_files(following)
        replies = [step.text for step in following if step.kind == "reply"]
        remarks = [step.text for step in following if step.kind == "remark"]
        said = max(replies, key=len) if replies else next(iter(remarks), "")
        sentences = []
        if files:
            sentences.append(f"Changed {excerpts.file_list(files, _MOST_FILES)}.")
        if said:
            sentences.append(f"The agent said: {_quote(said)}")
        return " ".join(sentences) or "Nothing further is recorded."

    def point(
        self, position: int, kind: str, weight: float, heading: str, words: str, cause: str
    ) -> TurningPoint:
        step = self.steps[position]
        fix = self.what_followed(position)
        return TurningPoint(kind, weight, step.at, step.turn, heading, words, cause, fix)


def _of_refusal(session: _Session, position: int) -> TurningPoint | None:
    step = session.steps[position]
    if step.kind == "plan":
        heading = "The user sent a plan back"
        cause = f"The agent proposed: {prose.line(excerpts.goal(step.text.strip(), 200))}"
    else:
        heading = f"The user declined {_call(step)}"
        remark = session.last_before(position, "remark", "prompt")
        has_reason = remark is not None and remark.kind == "remark"
        cause = f"The agent had said: {_quote(remark.text)}" if remark and has_reason else ""
    if step.detail:
        return session.point(position, "refusal", 90, heading, step.detail, cause)
    # Without a word at the time, the reason is in what they typed next.
    later = session.next_request(position)
    if later is None:
        return None
    return session.point(later, "refusal", 70, heading, session.steps[later].text, cause)


def _of_interruption(session: _Session, position: int) -> TurningPoint | None:
    later = session.next_request(position)
    call = session.last_before(position, *CALLS, "prompt")
    if later is None or call is None or call.kind == "prompt":
        return None
    heading = "The user stopped the agent"
    cause = f"Its last step was {_call(call)}."
    return session.point(later, "interruption", 60, heading, session.steps[later].text, cause)


def _of_prompt(session: _Session, position: int) -> TurningPoint | None:
    step = session.steps[position]
    said = session.last_before(position, "reply", "remark")
    if said is None or not requests.request_in(step.text):
        return None
    if requests.is_a_reversal(step.text):
        weight, heading = 75, "The user changed course"
    elif requests.is_a_complaint(step.text):
        weight, heading = 65, "The user found a fault"
    elif session.steps[position - 1].turn == step.turn:
        weight, heading = 45, "The user stepped in"
    else:
        return None
    cause = f"The agent had said: {_quote(said.text)}"
    return session.point(position, heading, weight, heading, step.text, cause)


def _of_questions(session: _Session, position: int) -> TurningPoint | None:
    """Those that were put together are one point, which stands at the last of them."""
    steps = session.steps
    if position + 1 < len(steps) and steps[position + 1].kind == "question":
        return None
    first = position
    while first and steps[first - 1].kind == "question":
        first -= 1
    # "Looks good, proceed" changes no course.
    asked = steps[first : position + 1]
    answered = [step for step in asked if not requests.is_assent(step.detail)]
    if not answered:
        return None
    main = max(answered, key=lambda step: len(step.detail))
    cause = f"The agent asked: {_quote(main.text)}"
    others = [labels.decision_line(step) for step in answered if step is not main]
    if others:
        cause += f" Also settled: {first_few(others, _MOST_OTHER_ANSWERS)}"
    heading = f"The user answered: {labels.decision_subject(main)}"
    return session.point(position, "question", 55, heading, main.detail, cause)


def _of_approval(session: _Session, position: int) -> TurningPoint:
    plan = session.steps[position]
    words = plan.detail or session.request_before(position)
    body = re.sub(r"\A#+ .*", "", plan.text.strip())
    cause = f"The plan said: {_quote(body)}" if body.strip() else ""
    return session.point(position, "plan", 40, labels.decision_subject(plan), words, cause)


def _of_undoing(session: _Session, position: int) -> TurningPoint:
    remark = session.last_before(position, "remark")
    heading = f"Work was taken back with {_call(session.steps[position])}"
    cause = f"The agent had said: {_quote(remark.text)}" if remark else ""
    return session.point(position, "undoing", 50, heading, session.request_before(position), cause)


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
        return _of_approval(session, position)
    if step.kind == "command" and step.status == "ok" and effects.takes_work_back(step.text):
        return _of_undoing(session, position)
    return None


def _of_dead_end(dead_end: DeadEnd, request: str) -> TurningPoint:
    first = dead_end.failures[0]
    failures = len(dead_end.failures)
    heading = f"{code(excerpts.headline(dead_end.subject.label, 80))} failed"
    if failures > 1:
        heading += f" {failures} times"
    line = evidence.cause(dead_end.answered.detail)[:_LONGEST_QUOTE]
    cause = code(line) if line else "No output is recorded."
    if dead_end.diagnosis:
        cause += f" The agent said: {_quote(dead_end.diagnosis)}"
    weight = 40 + 8 * min(failures - 1, 5) + 10 * bool(dead_end.changed)
    if dead_end.subject.purpose == "lint":
        weight -= 20
    fix = labels.how_it_ended(dead_end, _MOST_FILES)
    return TurningPoint("dead end", weight, first.at, first.turn, heading, request, cause, fix)


def _sessions(feature: Feature) -> list[_Session]:
    turns = sorted(feature.turns, key=lambda turn: turn.session)
    return [_Session(list(own)) for _, own in groupby(turns, key=lambda turn: turn.session)]


def _candidates(feature: Feature) -> Iterator[TurningPoint]:
    tracker = DeadEndTracker(overview.steps_of(feature))
    starting_at = {id(each.failures[0]): each for each in tracker.all if each.is_worth_telling}
    for session in _sessions(feature):
        for position, step in enumerate(session.steps):
            if id(step) in starting_at:
                yield _of_dead_end(starting_at[id(step)], session.request_before(position))
            elif point := _of_step(session, position):
                yield point


def ranked(feature: Feature) -> list[TurningPoint]:
    """The weightiest, in time order."""
    seen_of_kind: Counter[str] = Counter()
    faded: dict[tuple[int, int], TurningPoint] = {}
    for point in sorted(_candidates(feature), key=lambda point: -point.weight):
        # A declined call, the interruption that it is and the next prompt are one moment.
        if (point.turn, point.at) not in faded:
            weight = point.weight * _FADING ** seen_of_kind[point.kind]
            faded[point.turn, point.at] = point._replace(weight=weight)
            seen_of_kind[point.kind] += 1
    kept = sorted(faded.values(), key=lambda point: -point.weight)[:MOST]
    return sorted(kept, key=lambda point: point.at)
