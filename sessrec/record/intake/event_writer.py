"""Storing each event once, whoever reports it, and marking the turns that changed."""

from sessrec.agents.facts import NO_ID, Fact, Kind, Status
from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.intake import merging
from sessrec.record.journal import Journal
from sessrec.record.journal.events import HOOK, SEALED, Event
from sessrec.record.journal.turns import TurnRef
from sessrec.record.journal.usage import ModelCall
from sessrec.views.costs import cost_table
from sessrec.views.filing import filing_table


class EventWriter:
    """Use inside a transaction, and call `finish` before it commits."""

    def __init__(self, db: Journal) -> None:
        self._db = db
        self._changed_turns: set[int] = set()
        self._turns_with_a_model: set[int] = set()
        self.erased: set[str] = set()  # Forgotten strings that were reported again.

    def count_tokens(self, turn: TurnRef, call: ModelCall) -> None:
        if journal.usage.count(self._db, turn, call):
            self._changed_turns.add(turn.id)

    def note_model(self, turn: TurnRef, model: str) -> None:
        if turn.id not in self._turns_with_a_model:
            self._turns_with_a_model.add(turn.id)
            if journal.turns.note_model(self._db, turn.id, model):
                self._changed_turns.add(turn.id)

    def _add(self, event: Event) -> int | None:
        added = journal.events.add(self._db, event)
        if added:
            self._changed_turns.add(event.turn)
        return added

    def _delete(self, event: Event) -> None:
        journal.events.delete(self._db, event.id)
        self._changed_turns.add(event.turn)

    def withdraw(self, session: int, key: str) -> None:
        """A call that was seen starting here has ended outside the managed repos."""
        event = journal.events.with_key(self._db, session, key)
        if event and event.status == Status.PENDING:
            self._delete(event)

    def drop_misread(self, session: int, first_turn_key: str) -> None:
        """1.0.0 took an old Codex rollout for one promptless turn. That becomes its first."""
        keyless = None
        if not journal.sessions.is_hooked(self._db, session):
            keyless = journal.turns.first_without_keys(self._db, session)
        for event in journal.events.read_without_a_turn(self._db, session, keyless):
            self._delete(event)
        if keyless:
            journal.turns.add_key(self._db, first_turn_key, session, keyless)

    def merge_turns(self, mistaken: TurnRef, turn: TurnRef) -> None:
        """Machine text began `mistaken`, so what was done in it belongs to `turn`."""
        journal.events.move_all_but_prompts(self._db, mistaken.id, turn.id)
        journal.usage.move(self._db, mistaken.id, turn.id)
        journal.commits.move_to_turn(self._db, mistaken.id, turn.id)
        journal.turns.merge_into(self._db, mistaken.id, turn.id)
        for prompt in journal.events.of_turn(self._db, mistaken.id):
            self._delete(prompt)
        self._changed_turns.add(turn.id)

    def _take_back_queued(self, opening: Event) -> bool:
        """A prompt typed late in a turn opens the next one, but its hook named the running one."""
        turn = TurnRef(opening.turn, opening.session)
        previous = journal.turns.other_running_at(self._db, turn, opening.at)
        if previous is None:
            return False
        lines = f"\n{opening.text.strip()}\n"
        taken = False
        for queued in journal.events.of_kind(self._db, previous, Kind.PROMPT)[1:]:
            if queued.seen == HOOK and f"\n{queued.text.strip()}\n" in lines:
                self._delete(queued)
                taken = True
        return taken

    def _under_another_key(self, fact: Fact, event: Event) -> Event | None:
        """The row that the other source wrote for this event."""
        if event.kind in merging.CALLS or fact.kind in (Kind.QUESTION, Kind.PLAN):
            # Without call ids, the nth run of a command is the other source's nth.
            has_id = not event.key.startswith(NO_ID) and fact.key is not None
            return journal.events.same_call(self._db, event, has_id)
        if fact.opens_turn and not self._take_back_queued(event):
            # The client rewords some prompts, such as those with pasted text.
            return journal.events.same_prompt(self._db, event, until=event.at + SECOND)
        return None

    def _store_event(self, fact: Fact, event: Event, session_is_hooked: bool) -> int | None:
        """Returns the row's id, unless there is nothing to keep."""
        is_result = fact.kind is Kind.RESULT
        # With one source, nearly every event is new, and an import is spared a look-up.
        if not session_is_hooked and not is_result:
            added = self._add(event)
            if added:
                return added
        old = journal.events.with_key(self._db, event.session, event.key)
        if old is None and session_is_hooked:
            old = self._under_another_key(fact, event)
        if old:
            if old.seen & SEALED:
                self.erased |= merging.erased_from(old, event)
            self._update(old, merging.merge(fact, old, event))
            return old.id
        if not is_result:
            return self._add(event)
        if fact.status in (Status.FAILED, Status.DECLINED):  # It wasn't worth keeping till now.
            return self._add(event._replace(kind=Kind.TOOL.value))
        return None

    def store(self, fact: Fact, event: Event, session_is_hooked: bool) -> None:
        stored = self._store_event(fact, event, session_is_hooked)
        if stored and fact.added_lines and journal.lines.add(self._db, stored, fact.added_lines):
            self._changed_turns.add(event.turn)

    def _update(self, old: Event, new: Event) -> None:
        if new == old:
            return
        journal.events.overwrite(self._db, new)
        if new._replace(key=old.key, seen=old.seen) != old:
            self._changed_turns.add(old.turn)

    def finish(self) -> None:
        """Leave the to-do marks for the turns that changed."""
        turns = list(self._changed_turns)
        self._changed_turns.clear()
        if not turns:
            return
        journal.turns.update_times(self._db, turns)
        cost_table.mark_unpriced(self._db, turns)
        filing_table.mark_unfiled_everywhere(self._db, turns)
        journal.commits.mark_dirty_during(self._db, turns)
        with_turns = filing_table.repos_with_unfiled(self._db)
        with_commits = journal.commits.repos_with_dirty(self._db)
        for repo in {*with_turns, *with_commits}:
            journal.repos.mark_pending(self._db, repo)
