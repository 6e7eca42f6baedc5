"""Choosing the few moments that tell some work, from its start to its end."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sessrec.shell.runners import Purpose
from sessrec.views.story import requests
from sessrec.views.story.checks import DeadEnd
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Step, changed_files
from sessrec.views.story.story import Story
from sessrec.views.story.turns import Turn

_MOST = 12
_STRETCHES = 6


class Change(Enum):
    """What a turning point is."""

    REFUSAL = auto()
    ANSWER = auto()
    PLAN = auto()
    WORK = auto()
    UNDOING = auto()
    TAKING_BACK = auto()
    DEAD_END = auto()


class TurningPoint(NamedTuple):
    kind: Change
    weight: int
    moment: Step  # Where it stands in the work.
    about: Step  # The call, plan or question that it concerns.
    words: str = ""  # The user's, as typed.
    said: str = ""  # By the agent, just before.
    changed: Sequence[str] = ()  # In the rest of its turn.
    commits: Sequence[RecordedCommit] = ()
    dead_end: DeadEnd | None = None
    taken_back_in: int | None = None  # The turn in which the user undid changes of this one.


def take_backs(story: Story) -> dict[int, Step]:
    """Map each turn whose changes the user undid to the later prompt that says so."""
    found = {}
    last_change: dict[str, int] = {}  # By session.
    for turn in story.turns:
        for prompt in turn.steps_of("prompt")[:1]:
            if turn.session in last_change and requests.undoes_changes(prompt.text):
                found[last_change.pop(turn.session)] = prompt
        if turn.edits:
            last_change[turn.session] = turn.id
    return found


def _of_steps(turn: Turn) -> Iterator[TurningPoint]:
    """Find a turn's decisions in words, its approved plans and the changes that it discarded."""
    for position, step in enumerate(turn.steps):
        if step.kind == "plan" and step.status == "approved":
            kind, weight = Change.PLAN, 80
        elif step.is_decided_in_words:
            kind, weight = (Change.REFUSAL, 100) if step.declined else (Change.ANSWER, 90)
        else:
            before = turn.steps[position - 1]
            if step.took_work_back and before.kind == "remark":
                yield TurningPoint(Change.UNDOING, 50, step, step, said=before.text)
            continue
        changed = changed_files(turn.steps[position + 1 :])
        yield TurningPoint(kind, weight, step, step, step.detail, changed=changed)


def _refusal_at_end(turn: Turn | None) -> Step | None:
    """Return the call or plan that ended a turn by being declined without a word."""
    steps = [step for step in turn.steps if step.kind != "end"] if turn else []
    if steps and steps[-1].declined and not steps[-1].detail and steps[-1].kind != "question":
        return steps[-1]
    return None


def _of_turn(
    turn: Turn, previous: Turn | None, commits: list[RecordedCommit]
) -> TurningPoint | None:
    """Make a point of a turn that follows a refusal, takes something back or is committed."""
    if not turn.steps:
        return None
    first = turn.steps[0]
    words = "\n\n".join(filter(requests.asks_for_something, turn.texts("prompt")))
    point = TurningPoint(Change.WORK, 60, first, first, words, "", turn.edits, commits)
    refusal = _refusal_at_end(previous)
    if refusal and words:
        return point._replace(kind=Change.REFUSAL, weight=70, about=refusal)
    if previous and turn.edits and requests.is_a_reversal(words):
        return point
    # Rounds of "it still fails" would crowd out the work itself.
    if not commits or requests.is_a_complaint(words):
        return None
    files = {file for commit in commits for file in commit.files}
    return point._replace(weight=30 + min(3 * len(files), 65), moment=turn.steps[-1])


def _of_dead_ends(story: Story) -> Iterator[TurningPoint]:
    """Find the tests, type checks and builds that failed, and passed after a change."""
    for dead_end in story.history.dead_ends:
        is_a_check = dead_end.subject.purpose not in (None, Purpose.LINT)
        if is_a_check and dead_end.passing and dead_end.changed:
            first = dead_end.failures[0]
            weight = 30 + 5 * min(len(dead_end.failures), 5)
            yield TurningPoint(Change.DEAD_END, weight, first, first, dead_end=dead_end)


def _candidates(story: Story) -> list[TurningPoint]:
    points = list(_of_dead_ends(story))
    own_commits = story.own_commits
    undone = take_backs(story)
    undoing = {prompt.turn: prompt for prompt in undone.values()}
    latest: dict[str, Turn] = {}  # By session.
    # A plan is approved in one session, and may be the prompt and the plan of the next as well.
    plans: dict[str, TurningPoint] = {}
    for turn in story.turns:
        for point in _of_steps(turn):
            if point.kind is Change.PLAN:
                plans[point.about.text.strip()] = point
            else:
                points.append(point)
        commits = [commit for commit in own_commits if commit.turn == turn.id]
        whole = _of_turn(turn, latest.get(turn.session), commits)
        if turn.id in undoing:
            prompt = undoing[turn.id]
            whole = TurningPoint(
                Change.TAKING_BACK, 110, prompt, prompt, prompt.text, changed=turn.edits
            )
        if whole:
            points.append(whole)
        latest[turn.session] = turn
    others = [each for each in points if not any(plan and plan in each.words for plan in plans)]
    return _with_take_backs([*others, *plans.values()], undone)


def _with_take_backs(points: list[TurningPoint], undone: dict[int, Step]) -> list[TurningPoint]:
    """Mark the points whose changes the user undid, and leave those changes out."""
    marked = []
    for point in points:
        prompt = undone.get(point.moment.turn)
        marked.append(point._replace(changed=(), taken_back_in=prompt.turn) if prompt else point)
    return marked


def _in_time_order(points: list[TurningPoint]) -> list[TurningPoint]:
    return sorted(points, key=lambda point: point.moment.at)


def chief_and_lesser(story: Story) -> tuple[list[TurningPoint], list[TurningPoint]]:
    """Return the few chief turning points and all the others, each in time order.

    The work is cut into stretches of equally many steps. Each gives its weightiest point before
    any gives a second, so that one busy hour doesn't take them all.
    """
    times = sorted(step.at for turn in story.turns for step in turn.steps)
    taken: Counter[int] = Counter()
    ranked = []
    for point in sorted(_candidates(story), key=lambda point: -point.weight):
        stretch = bisect_left(times, point.moment.at) * _STRETCHES // len(times)
        ranked.append((taken[stretch], point))
        taken[stretch] += 1
    ranked.sort(key=lambda entry: entry[0])
    points = [point for _, point in ranked]
    return _in_time_order(points[:_MOST]), _in_time_order(points[_MOST:])
