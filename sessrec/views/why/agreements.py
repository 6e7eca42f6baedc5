"""Finding what a prompt answered, when it says nothing by itself.

That is told from the prompt's shape and from what is around it, so it holds in any language.
"""

import re
from functools import cache
from typing import NamedTuple

from sessrec.agents.facts import Kind
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.views.why.passages import length_in_words, terms_of

_FARTHEST_BACK = 10  # In turns.
_LONGEST_GRUNT = 8  # In bytes of letters: "continue", "go on", or two Han characters.
_LONGEST_NUDGE = 4  # In words, like the next.
_LONGEST_ANSWER = 12
_LONGEST_CHOICE = 40  # One that opens with the number of an option may go on to comment on it.
_CLOSING = 300  # The end of a reply, where it puts its question.
_QUESTION = re.compile(r"[?\uff1f\u061f](?!\w)")
_COUNT = re.compile(r"\b\d+ \w{4,}")  # Such as "11 issues".
_OPTION = re.compile(r"(?m)^\W*(?:\w+ )?(\d+)\b")  # A line of a list or a table.
_NUMBER = re.compile(r"\d+")


class Agreement(NamedTuple):
    request: str | None  # The last prompt that asked for something.
    proposal: str | None  # What the agent said just before the user answered.


def _proposal(events: list[Event]) -> str:
    said = [each for each in events if each.kind in (Kind.REPLY, Kind.PLAN) and not each.subagent]
    return said[-1].text if said else ""


def _all_said(events: list[Event]) -> str:
    kinds = (Kind.REMARK, Kind.REPLY, Kind.PLAN)
    return " ".join(event.text for event in events if event.kind in kinds)


def _brings_a_subject(prompt: str, before: list[Event], work: list[Event]) -> bool:
    """Tell whether the prompt has words of its own that the work then took up."""
    own = terms_of(prompt).words - terms_of(_all_said(before)).words
    in_files = " ".join(event.text for event in work if event.changed_a_file)
    in_words = _all_said(work)
    return bool(own & terms_of(in_files).words) or len(own & terms_of(in_words).words) > 1


def _leans_on(db: Journal, prompt: str, turn: int, earlier: int) -> bool:
    """Tell whether a turn's prompt needs the turn before it to be understood."""
    length = length_in_words(prompt)
    if length > _LONGEST_CHOICE or prompt.startswith(("/", "!")):
        return False
    if len(re.sub(r"\W", "", prompt).encode()) <= _LONGEST_GRUNT or length <= 1:
        return True
    before = journal.events.of_turn(db, earlier)
    proposal = _proposal(before)
    options = set(_OPTION.findall(proposal))
    choice = _NUMBER.match(prompt)
    if choice and choice[0] in options:
        return True
    if length > _LONGEST_ANSWER or terms_of(prompt).names - terms_of(proposal).names:
        return False
    if _brings_a_subject(prompt, before, journal.events.of_turn(db, turn)):
        return False
    was_asked = bool(_QUESTION.search(proposal[-_CLOSING:]))
    picks_an_item = bool(options & set(prompt.replace("#", " ").split()))
    repeats_a_count = bool(set(_COUNT.findall(prompt)) & set(_COUNT.findall(proposal)))
    was_cut_short = not proposal or any(each.kind == Kind.END and each.text for each in before)
    was_left_open = was_cut_short or not any(event.changed_a_file for event in before)
    is_a_nudge = was_left_open and length <= _LONGEST_NUDGE
    return was_asked or picks_an_item or repeats_a_count or is_a_nudge


class Agreements:
    """Finds what prompts answered. It judges each turn once, since a run of answers shares them."""

    def __init__(self, db: Journal) -> None:
        self._db = db
        self._answered = cache(self._find_answered)
        self.prompt = cache(self._first_prompt)

    def _first_prompt(self, turn: int) -> str:
        prompts = journal.events.of_kind(self._db, turn, Kind.PROMPT)
        return prompts[0].text if prompts else ""

    def _find_answered(self, turn: int) -> int | None:
        """Return the turn before this one, unless this one's prompt stands alone."""
        earlier = journal.turns.before(self._db, journal.turns.get(self._db, turn))
        if earlier is None:
            return None
        prompt = self.prompt(turn)
        return earlier.id if not prompt or _leans_on(self._db, prompt, turn, earlier.id) else None

    def _request(self, turn: int) -> str | None:
        """Find the latest prompt that stands alone, from this turn back."""
        for _ in range(_FARTHEST_BACK):
            earlier = self._answered(turn)
            if earlier is None:
                return self.prompt(turn) or None
            turn = earlier
        return None

    def of_turn(self, turn: int) -> Agreement | None:
        """Find what a turn's prompt answered, or None if the prompt stands alone."""
        earlier = self._answered(turn) if self.prompt(turn) else None
        if earlier is None:
            return None
        request = self._request(earlier)
        proposal = _proposal(journal.events.of_turn(self._db, earlier)) or None
        return Agreement(request, proposal) if request or proposal else None
