"""Finding the turn that a fact belongs to, whichever source reported it first."""

from typing import NamedTuple

from sessrec.agents.facts import RECORD_KEY, Fact, Kind
from sessrec.record.journal import HOOK, SECOND, TRANSCRIPT, Journal, first, run, value

_READ_AHEAD = 5 * SECOND


class Turn(NamedTuple):
    id: int
    session: int  # In a fork, the session that the turn was copied from.


def session_id(db: Journal, agent: str, name: str) -> int:
    query = "SELECT id FROM sessions WHERE agent = ? AND name = ?"
    known = value(db, query, agent, name)
    return int(
        known
        or run(db, "INSERT INTO sessions (agent, name) VALUES (?, ?)", agent, name).lastrowid
        or 0
    )


def running_at(db: Journal, session: int, at: int) -> int | None:
    query = "SELECT id FROM turns WHERE session = ? AND started <= ? ORDER BY started DESC, id DESC"
    turn: int | None = value(db, f"{query} LIMIT 1", session, at)
    return turn


class TurnFinder:
    """Finds the turns of one session."""

    def __init__(self, db: Journal, session: int, source: int) -> None:
        self._db, self._source = db, source
        self.session = session
        self._by_key: dict[str, Turn] = {}
        if source == HOOK:
            run(db, "UPDATE sessions SET hooked = 1 WHERE id = ? AND NOT hooked", session)
        self.hooked = bool(value(db, "SELECT hooked FROM sessions WHERE id = ?", session))

    def _lookup(self, key: str | None, any_session: bool = False) -> Turn | None:
        if key and key not in self._by_key:
            row = first(
                self._db,
                "SELECT t.id, t.session FROM turn_keys k JOIN turns t ON t.id = k.turn"
                " WHERE k.key = ?1 AND (?3 OR k.session = ?2) ORDER BY k.session != ?2",
                key,
                self.session,
                any_session,
            )
            if row:
                self._by_key[key] = Turn(*row)
        return self._by_key.get(key or "")

    def _remember(self, key: str | None, turn: Turn) -> Turn:
        if key:
            run(
                self._db,
                "INSERT OR IGNORE INTO turn_keys VALUES (?, ?, ?)",
                key,
                self.session,
                turn.id,
            )
            self._by_key.setdefault(key, turn)
        return turn

    def note_subagent(self, subagent: str, turn: Turn) -> None:
        self._remember(f"subagent:{subagent}", turn)

    def _own(self, turn: int | None) -> Turn | None:
        return Turn(turn, self.session) if turn else None

    def _twin(self, fact: Fact, prompt_key: str, at: int) -> Turn | None:
        """Where one source has no turn ids, the nth prompt with a text is the other's nth."""
        if not self.hooked:
            return None
        has_id = fact.turn is not None and not fact.turn.startswith(RECORD_KEY)
        return self._own(
            value(
                self._db,
                "SELECT turn FROM events e WHERE session = ?1 AND key > ?2 AND key < ?2 || 'z'"
                " AND NOT seen & ?3 AND at >= ?4 AND NOT (?5 AND EXISTS (SELECT 1 FROM turn_keys k"
                "  WHERE k.turn = e.turn AND k.key NOT LIKE '%:%')) ORDER BY at",
                self.session,
                prompt_key,
                self._source,
                at - _READ_AHEAD if self._source == HOOK else 0,
                has_id,
            )
        )

    def _unkeyed(self, fact: Fact, prompt_key: str, at: int) -> Turn | None:
        if fact.kind is Kind.PROMPT and fact.opens_turn is not False:
            return self._twin(fact, prompt_key, at)
        if fact.key and (fact.kind is Kind.RESUME or self.hooked):
            query = "SELECT turn FROM events WHERE session = ? AND key = ?"
            if turn := value(self._db, query, self.session, fact.key):
                return self._own(turn)
        if fact.kind is Kind.RESUME or fact.turn is None or fact.subagent:
            return self._own(running_at(self._db, self.session, at))
        return None

    def find(self, fact: Fact, prompt_key: str, at: int, create: bool) -> Turn | None:
        # A subagent can outlive its turn, and a forked session's file repeats its parent's turns.
        known = (fact.subagent and self._lookup(f"subagent:{fact.subagent}")) or self._lookup(
            fact.turn, any_session=self._source == TRANSCRIPT
        )
        if known:
            return known
        turn = self._unkeyed(fact, prompt_key, at)
        if turn is None and create:
            insert = "INSERT INTO turns (session, started, ended) VALUES (?1, ?2, ?2)"
            turn = self._own(run(self._db, insert, self.session, at).lastrowid)
        return self._remember(fact.turn, turn) if turn else None
