"""What led to an edit: the failure that it answered, and what a bare "yes" agreed to."""

import re
from typing import NamedTuple

from sessrec import journal
from sessrec.ingest import shell
from sessrec.journal import Journal
from sessrec.journal.events import Event
from sessrec.query.turns import error_message

_ASSENT = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great perfect right correct agreed approved lgtm
    go on ahead for with continue proceed resume next retry try again do it that this them both all
    so please pls plz thanks thank you sounds looks lets let s make apply implement fix the plan
    option first second third one a b c and then now
    oui ja si sí sim da 好 好的 是 继续 はい 네 да""".split()
)
_LONGEST_ASSENT = 7  # In words.
_FARTHEST_BACK = 10  # In turns.


class Failure(NamedTuple):
    command: str
    message: str


class Agreement(NamedTuple):
    request: str | None  # The last prompt that asked for something.
    proposal: str | None  # What the agent said just before the user agreed.


def _is_a_check(event: Event) -> bool:
    """A search that finds nothing, or a call that the user declined, is no failure to answer."""
    if event.kind != "command" or shell.is_look_around(event.text):
        return False
    return not event.detail.startswith("Stopped by the user")


def _still_failing(events: list[Event]) -> Event | None:
    """The latest command to fail, of those that have not passed since."""
    failing: dict[str, Event] = {}
    for event in filter(_is_a_check, events):
        failing.pop(event.text, None)
        if event.status == "failed":
            failing[event.text] = event
    return next(reversed(failing.values()), None)


def _left_by_previous_turn(db: Journal, edit: Event, later: list[Event]) -> Event | None:
    """It counts only if the agent went on to run that command again."""
    previous = journal.turns.before(db, journal.turns.get(db, edit.turn))
    if previous is None:
        return None
    failure = _still_failing(journal.events.of_turn(db, previous.id))
    if failure and any(event.text == failure.text for event in later):
        return failure
    return None


def failure_answered_by(db: Journal, event: int) -> Failure | None:
    edit = journal.events.get(db, event)
    if edit is None:
        return None
    events = journal.events.of_turn(db, edit.turn)
    position = events.index(edit)
    # Subagents that work side by side don't see each other's failures.
    earlier = [other for other in events[:position] if other.subagent == edit.subagent]
    failure = _still_failing(earlier)
    if failure is None:
        failure = _left_by_previous_turn(db, edit, events[position:])
        if failure and any(other.text == failure.text for other in earlier):
            return None  # It has passed since.
    if failure is None:
        return None
    return Failure(failure.text, error_message(failure.exit_code, failure.detail))


def is_assent(prompt: str) -> bool:
    words = re.findall(r"[^\W\d_]+", prompt.lower())
    return len(words) <= _LONGEST_ASSENT and _ASSENT.issuperset(words)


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
