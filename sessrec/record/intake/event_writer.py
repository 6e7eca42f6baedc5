"""The one door: storing each event once, whoever reports it, and marking what changed."""

from sessrec.agents.facts import MADE_KEY, NO_ID, AddedLines, Fact, Kind, Status
from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.intake import merging
from sessrec.record.journal import Journal
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.events import CHANGED, HOOK, Event
from sessrec.record.journal.turns import TurnRef
from sessrec.record.journal.usage import ModelCall


def _with_call(result: Event, call: Event) -> Event:
    """Complete a result, which says how a call ended, with what the call was."""
    has_own_detail = result.status != Status.OK or call.kind in (Kind.COMMAND, Kind.QUESTION)
    return result._replace(
        kind=call.kind,
        text=call.text,
        tool=call.tool,
        repo=call.repo,
        worktree=call.worktree,
        detail=result.detail if has_own_detail else call.detail,
        duration=result.at - call.at + (call.duration or 0),  # It may have run before it was left.
    )


def _as_typed(fact: Fact, old: Event, new: Event) -> str | None:
    """Return the user's words, where a hook gives a prompt as the client expanded it."""
    if fact.kind is not Kind.PROMPT or old.key != new.key or journal.ERASED in old.text:
        return None
    if fact.hook_text:
        return new.text
    # The keys are equal, so texts that differ are a transcript's and its `hook_text`.
    if new.seen == HOOK and old.text.split() != new.text.split():
        return old.text
    return None


def _merged_with_report(old: Event, fact: Fact, new: Event) -> Event:
    """Merge a stored event with one that has just been made of `fact`."""
    if fact.kind is Kind.RESULT:
        new = _with_call(new, old)
    # A key that a reader made stays, or its next reading would take the call for a new one.
    has_own_key = (fact.key or fact.kind is Kind.PROMPT) and not old.key.startswith(MADE_KEY)
    event = merging.merged(old, new)._replace(key=new.key if has_own_key else old.key)
    return event._replace(text=_as_typed(fact, old, new) or event.text)


class EventWriter:
    """Stores events. Use inside a transaction, and call `finish` before it commits."""

    def __init__(self, db: Journal) -> None:
        self._db = db
        self._changed_turns: set[int] = set()
        self._changed_events: dict[tuple[Subject, str], list[int]] = {}  # By kind and repo.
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

    def _note_change(self, event: Event) -> None:
        self._changed_turns.add(event.turn)
        if event.kind == CHANGED and event.repo:
            self._changed_events.setdefault((Subject.EDIT, event.repo), []).append(event.id)
        if event.kind == Kind.COMMAND and event.status != Status.PENDING and event.repo:
            self._changed_events.setdefault((Subject.COMMAND, event.repo), []).append(event.id)

    def _add(self, event: Event) -> int | None:
        added = journal.events.add(self._db, event)
        if added:
            self._note_change(event._replace(id=added))
        return added

    def _delete(self, event: Event) -> None:
        journal.events.delete(self._db, event.id)
        self._changed_turns.add(event.turn)

    def withdraw(self, session: int, key: str) -> None:
        """Delete a call that was seen starting here and has ended outside the managed repos."""
        event = journal.events.with_key(self._db, session, key)
        if event and event.status == Status.PENDING:
            self._delete(event)

    def drop_misread(self, session: int, first_turn_key: str) -> None:
        """Delete what an earlier reading of a transcript stored under no turn of the agent's.

        The turn that held it becomes the transcript's first.
        """
        keyless = None
        if not journal.sessions.is_hooked(self._db, session):
            keyless = journal.turns.first_without_keys(self._db, session)
        for event in journal.events.read_without_a_turn(self._db, session, keyless):
            self._delete(event)
        if keyless:
            journal.turns.add_key(self._db, first_turn_key, session, keyless)

    def merge_turns(self, mistaken: TurnRef, turn: TurnRef) -> None:
        """Move the work of a turn that machine text began by mistake into the right turn."""
        journal.events.move_all_but_prompts(self._db, mistaken.id, turn.id)
        journal.usage.move(self._db, mistaken.id, turn.id)
        journal.commits.move_to_turn(self._db, mistaken.id, turn.id)
        journal.turns.merge_into(self._db, mistaken.id, turn.id)
        for prompt in journal.events.of_turn(self._db, mistaken.id):
            self._delete(prompt)
        self._changed_turns.add(turn.id)

    def _take_back_queued(self, opening: Event) -> bool:
        """Delete a hook's copy of this prompt from the turn before. Return whether it had one.

        A prompt typed late in a turn opens the next one, but its hook names the running one.
        """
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
        """Find the row that the other source wrote for this event."""
        if event.kind in merging.CALLS or fact.kind in (Kind.QUESTION, Kind.PLAN):
            # Without call ids, the nth run of a command is the other source's nth.
            has_id = not event.key.startswith(NO_ID) and fact.key is not None
            return journal.events.same_call(self._db, event, has_id)
        if fact.opens_turn and not self._take_back_queued(event):
            # The client rewords some prompts, such as those with pasted text.
            return journal.events.same_prompt(self._db, event, until=event.at + SECOND)
        return None

    def _store_event(self, fact: Fact, event: Event, session_is_hooked: bool) -> int | None:
        """Add or merge the event, and return its id unless there is nothing to keep."""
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
            self.erased |= merging.erased_from(old, event)
            self._update(old, _merged_with_report(old, fact, event))
            return old.id
        if not is_result:
            return self._add(event)
        if fact.status in (Status.FAILED, Status.DECLINED):  # It wasn't worth keeping till now.
            return self._add(event._replace(kind=Kind.TOOL.value))
        return None

    def store(self, fact: Fact, event: Event, session_is_hooked: bool) -> int | None:
        """Store an event that has just been made of a fact, and return its id if it is kept."""
        stored = self._store_event(fact, event, session_is_hooked)
        self._add_lines(stored, event, fact.added_lines)
        return stored

    def store_copy(self, event: Event, lines: AddedLines | None) -> None:
        """Store an event that no fact reports: another journal's, or a command's write."""
        stored = self._add(event)
        old = None if stored else journal.events.with_key(self._db, event.session, event.key)
        if old:
            stored = old.id
            if old.repo:  # The other machine has names of its own for these.
                event = event._replace(repo=old.repo, worktree=old.worktree)
            self._update(old, merging.merged(old, event))
        self._add_lines(stored, event, lines)

    def _add_lines(self, stored: int | None, event: Event, lines: AddedLines | None) -> None:
        if stored and lines and journal.lines.add(self._db, stored, lines) and event.repo:
            self._changed_turns.add(event.turn)
            self._changed_events.setdefault((Subject.EDIT, event.repo), []).append(stored)

    def _update(self, old: Event, new: Event) -> None:
        new = new._replace(id=old.id, turn=old.turn)
        if new == old:
            return
        journal.events.overwrite(self._db, new)
        if new._replace(key=old.key, seen=old.seen) != old or new.hooked != old.hooked:
            self._note_change(new)

    def finish(self) -> None:
        """Mark what has changed."""
        turns = sorted(self._changed_turns)
        journal.turns.update_times(self._db, turns)
        journal.changes.mark_turns(self._db, turns)
        for (kind, repo), events in self._changed_events.items():
            journal.changes.mark(self._db, kind, repo, events)
        self._changed_turns.clear()
        self._changed_events.clear()
