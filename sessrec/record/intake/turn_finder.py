"""Finding the turn that a fact belongs to, whichever source reported it first.

A `prompt_key` is the start of a prompt's key in the journal, and is made from its text.
"""

from sessrec.agents.facts import Fact, Kind
from sessrec.base.clock import FOREVER, SECOND
from sessrec.record import journal
from sessrec.record.intake import off_record
from sessrec.record.journal import Journal
from sessrec.record.journal.events import HOOK, TRANSCRIPT
from sessrec.record.journal.turns import TurnRef

_READ_AHEAD = 5 * SECOND
_HOOK_LEAD = 60 * SECOND  # A prompt is written once all of its hooks have run, slow ones too.


def turn_keys(fact: Fact) -> list[str]:
    """List the agent's ids that lead to the fact's turn.

    A subagent can outlive its turn, so the turn that launched it comes first.
    """
    return [key for key in (fact.subagent and subagent_key(fact.subagent), fact.turn) if key]


def subagent_key(subagent: str) -> str:
    return f"subagent:{subagent}"


def joins_running_turn(fact: Fact) -> bool:
    """Tell whether a fact with unknown ids belongs to the turn that was running at its time."""
    if fact.kind is Kind.PROMPT and fact.opens_turn is not False:
        return False
    return fact.kind is Kind.RESUME or fact.turn is None or bool(fact.subagent)


class TurnFinder:
    """Finds the turns of one session."""

    def __init__(self, db: Journal, session: int, source: int) -> None:
        self._db = db
        self._session = session
        self._source = source
        self._by_key: dict[str, TurnRef] = {}
        self._begun: set[int] = set()
        self._recorded_until: dict[int, int] = {}  # By turn.
        self._times_off = journal.sessions.times_off_record(db, session) if source != HOOK else []
        if source == HOOK:
            journal.sessions.mark_hooked(db, session)
        self.hooked = journal.sessions.is_hooked(db, session)
        self._has_a_forgotten_turn = journal.turns.any_forgotten_without_keys(db, session)

    def _with_key(self, key: str | None) -> TurnRef | None:
        if not key:
            return None
        if key not in self._by_key:
            found = journal.turns.with_key(self._db, key, self._session)
            if found is None:
                return None
            if found.session != self._session:
                self._add_key(key, found)  # So that it is known which turns this fork began with.
            self._by_key[key] = found
        return self._by_key[key]

    def _add_key(self, key: str | None, turn: TurnRef) -> None:
        if key:
            journal.turns.add_key(self._db, key, self._session, turn.id)

    def _in_this_session(self, turn: int | None) -> TurnRef | None:
        return TurnRef(turn, self._session) if turn else None

    def note_subagent(self, subagent: str, turn: TurnRef) -> None:
        self._add_key(subagent_key(subagent), turn)

    def note_machine_text(self, prompt_key: str, turn: TurnRef, at: int) -> TurnRef | None:
        """Note that machine text continued `turn`. Return the turn that its hook wrongly began."""
        self._add_key(f"machine:{prompt_key}{at}", turn)  # Its hook may still be in the spool.
        candidates = journal.events.turns_with_hooked_prompt(
            self._db, self._session, prompt_key, at - _HOOK_LEAD, at
        )
        for candidate in candidates:
            if candidate != turn.id:
                return self._in_this_session(candidate)
        return None

    def was_machine_text(self, prompt_key: str, at: int) -> bool:
        """Tell whether the transcript, read first, has said that this hook's prompt is none."""
        earliest = f"machine:{prompt_key}{at}"
        latest = f"machine:{prompt_key}{at + _HOOK_LEAD}"
        return journal.turns.has_key_between(self._db, self._session, earliest, latest)

    def has_begun(self, turn: TurnRef) -> bool:
        """Tell whether this finder made the turn, so that no earlier reading stored any of it."""
        return turn.id in self._begun

    def is_off_record(self, turn: TurnRef, at: int) -> bool:
        """Tell whether the turn is forgotten, or a private prompt had broken into it by then."""
        if turn.id not in self._recorded_until:
            self.look_again_at(turn)
        return at >= self._recorded_until[turn.id]

    def look_again_at(self, turn: TurnRef) -> None:
        end = journal.events.with_key(self._db, turn.session, off_record.end_key(turn.id))
        until = end.at if end else FOREVER
        self._recorded_until[turn.id] = (
            0 if journal.turns.is_forgotten(self._db, turn.id) else until
        )

    def _was_disabled(self, fact: Fact, at: int) -> bool:
        """Tell whether the session ran with SESSREC_DISABLE then. A fact with no time may have."""
        for since, until in self._times_off:
            if fact.at is None or since - _READ_AHEAD <= at < (until or FOREVER):
                return True
        return False

    def _is_another_time(self, fact: Fact, turn: int, at: int) -> bool:
        """Tell whether a prompt typed off the record only happens to have that turn's words."""
        if fact.at is None or not self._was_disabled(fact, at):
            return False
        return abs(journal.turns.get(self._db, turn).started - at) > SECOND

    def _with_same_prompt(self, fact: Fact, prompt_key: str, at: int) -> TurnRef | None:
        """Find the turn in which the other source reported these words.

        Where one source has no turn ids, the nth prompt with a text is the other's nth.
        """
        if self._source == HOOK:
            hooks_id, since = fact.turn, at - _READ_AHEAD
        else:
            hooks_id, since = fact.hook_turn, 0
        candidates = journal.events.turns_with_unmatched_prompt(
            self._db, self._session, prompt_key, self._source, since
        )
        for candidate in candidates:
            if self._is_another_time(fact, candidate, at):
                continue
            # Two different ids from hooks are two different turns.
            if not hooks_id or journal.turns.hook_keys(self._db, candidate) <= {fact.hook_turn}:
                return self._in_this_session(candidate)
        return None

    def _with_same_calls(self, prompt: Fact) -> TurnRef | None:
        """Find the first turn for which hooks reported one of this prompt's calls, but not it."""
        if not prompt.calls:
            return None
        for event in journal.events.of_unprompted_turns(self._db, self._session):
            if any(call == event.text or call.endswith(f"/{event.text}") for call in prompt.calls):
                return self._in_this_session(event.turn)
        return None

    def _reported_by_hooks(self, fact: Fact, at: int) -> TurnRef | None:
        """Find the turn that hooks reported for this transcript record."""
        if not self.hooked:
            return None
        turn = self._with_key(fact.hook_turn)
        if turn is None or fact.kind is Kind.RESUME:
            return turn
        # An older client gives a fork's copied prompts the id of the fork's own first turn.
        if journal.turns.is_in_a_transcript(self._db, turn.id):
            return None
        prompts = journal.events.of_kind(self._db, turn.id, Kind.PROMPT)
        if prompts and prompts[0].at > at + SECOND:
            return None
        return turn

    def _of_opening_prompt(self, fact: Fact, prompt_key: str, at: int) -> TurnRef | None:
        if self.hooked:
            turn = self._with_same_prompt(fact, prompt_key, at) or self._with_same_calls(fact)
            if turn:
                return turn
        elif not self._has_a_forgotten_turn or fact.at is None:
            return None
        # A turn that was forgotten before its transcript was read has only its time left.
        forgotten = journal.turns.forgotten_at(self._db, self._session, at, lead=SECOND // 2)
        return self._in_this_session(forgotten)

    def _without_key(self, fact: Fact, prompt_key: str, at: int) -> TurnRef | None:
        turn = self._reported_by_hooks(fact, at)
        if turn:
            return turn
        if fact.kind is Kind.PROMPT and fact.opens_turn is not False:
            return self._of_opening_prompt(fact, prompt_key, at)
        if fact.key:
            # A fork may copy a call or a message without its prompt.
            anywhere = self._source == TRANSCRIPT
            turn = journal.turns.with_call_or_message(self._db, fact.key, self._session, anywhere)
        if turn is None and joins_running_turn(fact):
            turn = self._in_this_session(journal.turns.running_at(self._db, self._session, at))
        return turn

    def find(self, fact: Fact, prompt_key: str, at: int, create: bool) -> TurnRef | None:
        for key in turn_keys(fact):
            if turn := self._with_key(key):
                return turn
        turn = self._without_key(fact, prompt_key, at)
        if turn is None and create:
            turn = TurnRef(journal.turns.add(self._db, self._session, at), self._session)
            self._begun.add(turn.id)
            if self._was_disabled(fact, at):
                journal.turns.mark_forgotten(self._db, [turn.id])
        if turn:
            self._add_key(fact.turn, turn)
            self._add_key(fact.hook_turn, turn)
        return turn
