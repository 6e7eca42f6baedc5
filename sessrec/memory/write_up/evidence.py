"""Choosing what a model is told of a Story, so that a fixed size covers the whole of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import zip_longest
from typing import NamedTuple

from sessrec.base.text import visible
from sessrec.memory.recent import step_in_brief
from sessrec.render import excerpts
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Result, Step
from sessrec.views.story.story import Story
from sessrec.views.story.turns import Turn

Redact = Callable[[str], str]
_GOLDEN_RATIO = 0.618034  # Its multiples, less their whole part, fall evenly between 0 and 1.
_SHORTEST_REMARK = 80  # Below this it is "Now the tests", and gives no reason.
_ROOM_FOR_A_HEADING = 30
_CUT_SIGN = " [...] "
# Rules, frames and the marks of headings and emphasis, which take room and say nothing.
_DECORATION = re.compile(r"(?m)[\u2500-\u259f]+|^[ |:=-]{3,}$|^#+ |\*\*(?=[\w`])|(?<=[\w`.:)])\*\*")
_TRAILERS = re.compile(r"(?m)^[A-Z]\w*(?:-\w+)+: .*$")


class _Kind(Enum):
    """A kind of note, with a rank and a length for its short form, and the same for its long form.

    Lower ranks get room first. Lengths are in characters.
    """

    PROMPT = (0, 400, 1, 2000)
    DECISION = (0, 500, 1.5, 1500)
    COMMIT = (0.5, 120, 1.2, 600)
    REPLY = (0.5, 400, 1.6, 1500)
    FAILED_CHECK = (0.8, 400, 4, 800)
    LEAD_UP = (0.5, 400, 1.3, 1400)  # What the agent said before it asked the user to decide.
    REMARK = (1.8, 350, 3, 900)
    FILES = (2.5, 200, 4, 600)
    REPORT = (2.6, 800, 4, 2000)
    OTHER_FAILURE = (2.7, 400, 4.5, 800)  # Mostly slips with git or the shell.


class _Note(NamedTuple):
    turn: int | None  # None for a commit that none of the turns made.
    kind: _Kind
    text: str


class _Claim(NamedTuple):
    """A note's claim to be sent at some length."""

    rank: float
    scatter: float  # Orders claims of one rank so that any first part of them spans the work.
    note: int
    length: int


def _describe(step: Step) -> str:
    """Put a step into words. The user's answer comes first, where no cut can take it."""
    if step.kind == "remark":
        return f"Agent, on the way: {step.text}"
    if step.decision is None:
        return step_in_brief(step)
    kind, text, answer = step.decision
    if kind == "question":
        return f"User answered: {answer or '(nothing)'} | To the question: {text}"
    if kind == "plan":
        return f"User, on a plan: {answer or '(nothing)'} | The plan: {text}"
    return step_in_brief(step)


def _kind_of(step: Step, following: Step | None) -> _Kind | None:
    """Return the kind of note that a step makes, if it is worth one."""
    if step.decision:
        return _Kind.DECISION
    if step.attempts and (step.failed or step.result is Result.FIXED):
        is_a_check = any(attempt.subject.purpose for attempt in step.attempts)
        return _Kind.FAILED_CHECK if is_a_check else _Kind.OTHER_FAILURE
    if step.kind == "remark" and len(step.text) >= _SHORTEST_REMARK:
        return _Kind.LEAD_UP if following and following.decision else _Kind.REMARK
    return {"prompt": _Kind.PROMPT, "reply": _Kind.REPLY, "report": _Kind.REPORT}.get(step.kind)


def _turn_notes(turn: Turn, redact: Redact) -> Iterator[_Note]:
    causes = set()
    for step, following in zip_longest(turn.steps, turn.steps[1:]):
        kind = _kind_of(step, following)
        if kind is None or (kind is _Kind.REPLY and step.text not in turn.replies):
            continue
        if step.failed:
            if step.cause in causes:
                continue
            causes.add(step.cause)
        # Before any cut, which could leave too little of a secret to know it by.
        step = step._replace(text=redact(step.text), detail=redact(step.detail))
        yield _Note(turn.id, kind, _describe(step))
    if turn.edits:
        yield _Note(turn.id, _Kind.FILES, redact(f"Changed: {excerpts.file_list(turn.edits, 6)}"))


def _commit_note(commit: RecordedCommit, turns: set[int], redact: Redact) -> _Note:
    turn = commit.turn if commit.is_by_agent and commit.turn in turns else None
    message = redact(f"{commit.subject}\n{commit.body}")
    return _Note(turn, _Kind.COMMIT, _TRAILERS.sub("", f"Commit: {message}"))


def _flattened(text: str) -> str:
    return visible(" ".join(_DECORATION.sub("", text).split()))


def _notes(story: Story, redact: Redact) -> list[_Note]:
    """List all that could be sent, each on one line so that none can pass for a heading."""
    turns = {turn.id for turn in story.turns}
    notes = [note for turn in story.turns for note in _turn_notes(turn, redact)]
    notes += [_commit_note(each, turns, redact) for each in story.commits if not each.is_merge]
    return list(dict.fromkeys(note._replace(text=_flattened(note.text)) for note in notes))


def _claims(notes: list[_Note]) -> list[_Claim]:
    """Rank the notes. Within a turn, each further note of a kind ranks lower, longest first."""
    groups = defaultdict(list)
    for position, note in enumerate(notes):
        groups[note.turn, note.kind].append(position)
    claims = []
    for number, ((_, kind), positions) in enumerate(groups.items()):
        short_rank, short, long_rank, long = kind.value
        scatter = number * _GOLDEN_RATIO % 1
        positions.sort(key=lambda position: -len(notes[position].text))
        for place, position in enumerate(positions):
            delay = place / len(positions)
            claims.append(_Claim(short_rank + delay, scatter, position, short))
            claims.append(_Claim(long_rank + delay, scatter, position, long))
    return sorted(claims)


def _cut(text: str, length: int) -> str:
    """Shorten text to its start and its end, where a request or a verdict often stands."""
    if len(text) <= length:
        return text
    room = length - len(_CUT_SIGN)
    end = room // 4 if room > 200 else 0
    return text[: room - end] + _CUT_SIGN + text[len(text) - end :]


def choose(story: Story, budget: int, redact: Redact) -> dict[int | None, str]:
    """Return the evidence of each turn that gets room, and under None the other commits."""
    notes = _notes(story, redact)
    kept: dict[int, str] = {}
    opened = set()
    for claim in _claims(notes):
        note = notes[claim.note]
        line = _cut(note.text, claim.length) + "\n"
        cost = len(line) - len(kept.get(claim.note, ""))
        if note.turn not in opened:
            cost += _ROOM_FOR_A_HEADING
        if cost <= budget:
            budget -= cost
            kept[claim.note] = line
            opened.add(note.turn)
    in_order = [*(turn.id for turn in story.turns), None]
    evidence = {turn: "" for turn in in_order if turn in opened}
    for position, line in sorted(kept.items()):
        evidence[notes[position].turn] += line
    return evidence
