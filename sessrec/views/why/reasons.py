"""What led to an edit: the failure that it answered, and what a bare "yes" agreed to."""

from typing import NamedTuple

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.shell.scope import covers
from sessrec.views.story.attempts import attempts_in
from sessrec.views.story.dead_ends import DeadEnd
from sessrec.views.story.requests import is_assent
from sessrec.views.story.steps import Step, as_step
from sessrec.views.story.turns import tracker_before

_FARTHEST_BACK = 10  # In turns.


class Failure(NamedTuple):
    command: str
    message: str


class Agreement(NamedTuple):
    request: str | None  # The last prompt that asked for something.
    proposal: str | None  # What the agent said just before the user agreed.


def _is_tried_again(dead_end: DeadEnd, later: list[Step]) -> bool:
    subjects = [attempt.subject for step in later for attempt in attempts_in(step)]
    return any(covers(subject, dead_end.subject) for subject in subjects)


def failure_answered_by(db: Journal, event: int) -> Failure | None:
    """The latest to have failed, of the checks and commands that have not passed since."""
    edit = journal.events.get(db, event)
    if edit is None:
        return None
    events = journal.events.of_turn(db, edit.turn)
    position = events.index(edit)
    tracker = tracker_before(db, edit.turn)
    for earlier in events[:position]:
        # Subagents that work side by side don't see each other's failures.
        if earlier.subagent == edit.subagent:
            tracker.feed(as_step(earlier))
    failures = []
    for dead_end in tracker.still_open():
        last = dead_end.failures[-1]
        # One from the turn before counts only if the agent went on to run it again.
        if last.turn == edit.turn or _is_tried_again(
            dead_end, list(map(as_step, events[position:]))
        ):
            failures.append(last)
    if not failures:
        return None
    latest = max(failures, key=lambda failure: failure.at)
    return Failure(latest.text, latest.error_message)


def _last_text(db: Journal, turn: int, kind: str) -> str | None:
    events = journal.events.of_kind(db, turn, kind)
    return events[-1].text if events else None


def agreement(db: Journal, turn: int) -> Agreement | None:
    """None unless the turn's prompt is only a "yes" or a "go on"."""
    prompts = journal.events.of_kind(db, turn, "prompt")
    earlier = journal.turns.before(db, journal.turns.get(db, turn))
    if earlier is None or not prompts or not is_assent(prompts[0].text):
        return None
    proposal = _last_text(db, earlier.id, "reply")
    for _ in range(_FARTHEST_BACK):
        for prompt in reversed(journal.events.of_kind(db, earlier.id, "prompt")):
            if not is_assent(prompt.text):
                return Agreement(prompt.text, proposal)
        earlier = journal.turns.before(db, earlier)
        if earlier is None:
            break
    return Agreement(None, proposal) if proposal else None
