"""What led to an edit: the failure that it answered, and what a bare "yes" agreed to."""

from typing import NamedTuple

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.views.story.checks import CheckHistory
from sessrec.views.story.requests import is_assent
from sessrec.views.story.steps import as_steps

_FARTHEST_BACK = 10  # In turns.


class Failure(NamedTuple):
    command: str
    message: str


class Agreement(NamedTuple):
    request: str | None  # The last prompt that asked for something.
    proposal: str | None  # What the agent said just before the user agreed.


def failure_answered_by(db: Journal, event: int) -> Failure | None:
    """Find the last failure before an edit, among the commands that had not passed since."""
    edit = journal.events.get(db, event)
    if edit is None:
        return None
    previous = journal.turns.before(db, journal.turns.get(db, edit.turn))
    before = journal.events.of_kind(db, previous.id, "command") if previous else []
    events = journal.events.of_turn(db, edit.turn)
    position = events.index(edit)
    # Subagents that work side by side don't see each other's failures.
    before += [each for each in events[:position] if each.subagent == edit.subagent]
    later = as_steps(events[position:])
    failures = []
    for dead_end in CheckHistory(as_steps(before)).unresolved:
        last = dead_end.failures[-1]
        # One from the turn before counts only if the agent went on to run it again.
        if last.turn == edit.turn or any(map(dead_end.is_repeated_by, later)):
            failures.append(last)
    if not failures:
        return None
    latest = max(failures, key=lambda failure: failure.at)
    return Failure(latest.text, latest.error_message)


def _last_text(db: Journal, turn: int, kind: str) -> str | None:
    events = journal.events.of_kind(db, turn, kind)
    return events[-1].text if events else None


def agreement(db: Journal, turn: int) -> Agreement | None:
    """Find what a turn agreed to, if its prompt is only a "yes" or a "go on"."""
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
