"""Mends what an earlier plugin stored of OpenCode 2's sessions, as their transcripts are read.

It kept the quotes that `opencode run` adds, and took each subagent for a session of its own.
"""

from sessrec.agents.facts import Fact, Kind
from sessrec.record import journal
from sessrec.record.intake.event_writer import EventWriter
from sessrec.record.journal import Journal
from sessrec.record.journal.turns import TurnRef

AGENT = "opencode"


def was_forgotten_as_a_session(db: Journal, fact: Fact) -> bool:
    """Tell whether this is the work of a subagent whose stray session the user has forgotten."""
    session = journal.sessions.find(db, AGENT, fact.subagent) if fact.subagent else None
    return session is not None and journal.turns.count_forgotten(db, session) > 0


def unquote_prompt(db: Journal, turn: TurnRef, key: str, text: str) -> None:
    """Give a turn's quoted prompt the key and text of the typed one, so that the two merge."""
    prompts = journal.events.of_kind(db, turn.id, Kind.PROMPT)
    if not prompts or journal.events.with_key(db, turn.session, key):
        return
    if journal.turns.get(db, turn.id).model:  # Only that plugin left it out.
        return
    stored = prompts[0]
    if stored.text.startswith('"') and stored.text.endswith('"'):
        mended = stored.text if journal.ERASED in stored.text else text
        journal.events.overwrite(db, stored._replace(key=key, text=mended))
        journal.changes.mark_turns(db, [turn.id])


def drop_stray_session(db: Journal, writer: EventWriter, subagent: str, turn: TurnRef) -> None:
    """Take down the turns that a subagent had to itself. The transcript gives its work again."""
    session = journal.sessions.find(db, AGENT, subagent)
    if session is None or session == turn.session or journal.turns.count_forgotten(db, session):
        return
    for stray in journal.turns.of_session(db, session):
        for event in journal.events.of_turn(db, stray):
            journal.events.delete(db, event.id)
        journal.usage.delete_of_turns(db, [stray])
        journal.changes.mark_turns(db, [stray])
        writer.merge_turns(TurnRef(stray, session), turn)
