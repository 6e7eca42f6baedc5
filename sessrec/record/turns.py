"""Finding the turn that a fact belongs to, whichever source reported it first."""

from collections.abc import Collection
from typing import NamedTuple

from sessrec.agents.facts import RECORD_KEY, Fact, Kind
from sessrec.base.clock import SECOND
from sessrec.base.errors import SessrecError, suggest
from sessrec.record.journal import HOOK, TRANSCRIPT, Journal, first, rows, run, value

_READ_AHEAD = 5 * SECOND
_HOOK_LEAD = 60 * SECOND  # A prompt is written once all of its hooks have run, slow ones too.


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


def session_starting(prefix: str, names: Collection[str]) -> str:
    """The one session that the user means by an id, or by the start of one."""
    matches = [prefix] if prefix in names else [n for n in names if prefix and n.startswith(prefix)]
    if len(matches) != 1:
        trouble = "several sessions start" if matches else "no session starts"
        raise SessrecError(
            f"{trouble} with {prefix!r}. {suggest(prefix, matches or names)}",
            "`sessrec show FEATURE` gives each turn's session.",
        )
    return matches[0]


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
        self._forgotten: dict[int, bool] = {}
        if source == HOOK:
            run(db, "UPDATE sessions SET hooked = 1 WHERE id = ? AND NOT hooked", session)
        self.hooked = bool(value(db, "SELECT hooked FROM sessions WHERE id = ?", session))

    def _lookup(self, key: str | None) -> Turn | None:
        if key and key not in self._by_key:
            row = first(
                self._db,
                "SELECT t.id, t.session FROM turn_keys k JOIN turns t ON t.id = k.turn"
                " WHERE k.key = ?1 AND (?3 OR k.session = ?2) ORDER BY k.session != ?2",
                key,
                self.session,
                key.startswith(RECORD_KEY),
            )
            if row:
                self._by_key[key] = Turn(*row)
        return self._by_key.get(key or "")

    def _remember(self, key: str | None, turn: Turn) -> None:
        if key:
            insert = "INSERT OR IGNORE INTO turn_keys VALUES (?, ?, ?)"
            run(self._db, insert, key, self.session, turn.id)

    def note_subagent(self, subagent: str, turn: Turn) -> None:
        self._remember(f"subagent:{subagent}", turn)

    def take_back(self, prompt_key: str, turn: Turn, at: int) -> Turn | None:
        """Machine text continued `turn`. Returns the turn that its hook began by mistake."""
        mistaken = value(
            self._db,
            "SELECT turn FROM events WHERE session = ?1 AND key > ?2 AND key < ?2 || 'z'"
            " AND seen = ?3 AND turn != ?4 AND at BETWEEN ?5 AND ?6 ORDER BY at",
            *(self.session, prompt_key, HOOK, turn.id, at - _HOOK_LEAD, at),
        )
        self._remember(f"machine:{prompt_key}{at}", turn)  # Its hook may still be in the spool.
        return self._own(mistaken)

    def was_machine_text(self, prompt_key: str, at: int) -> bool:
        """Whether the transcript, read first, has said that this hook's prompt is none."""
        query = "SELECT 1 FROM turn_keys WHERE key BETWEEN ? AND ? AND session = ?"
        first_key, last_key = (f"machine:{prompt_key}{one}" for one in (at, at + _HOOK_LEAD))
        return bool(value(self._db, query, first_key, last_key, self.session))

    def _own(self, turn: int | None) -> Turn | None:
        return Turn(turn, self.session) if turn else None

    def _twin(self, fact: Fact, prompt_key: str, at: int) -> Turn | None:
        """Where one source has no turn ids, the nth prompt with a text is the other's nth."""
        if not self.hooked:
            return None
        has_id = bool(fact.turn if self._source == HOOK else fact.hook_turn)
        return self._own(
            value(
                self._db,
                "SELECT turn FROM events e WHERE session = ?1 AND key > ?2 AND key < ?2 || 'z'"
                " AND NOT seen & ?3 AND at >= ?4 AND NOT (?5 AND EXISTS (SELECT 1 FROM turn_keys k"
                " WHERE k.turn = e.turn AND k.key NOT LIKE '%:%' AND k.key IS NOT ?6)) ORDER BY at",
                self.session,
                prompt_key,
                self._source,
                at - _READ_AHEAD if self._source == HOOK else 0,
                has_id,
                fact.hook_turn,
            )
        )

    def _hooks_turn(self, fact: Fact, at: int) -> Turn | None:
        """The turn that hooks reported for this transcript record."""
        turn = self._lookup(fact.hook_turn) if self.hooked else None
        if turn is None or fact.kind is Kind.RESUME:
            return turn
        # An older client gives a fork's copied prompts the id of the fork's own first turn.
        query = (
            "SELECT (SELECT count(*) FROM turn_keys WHERE turn = ?1 AND key LIKE ?2 || '%'),"
            " (SELECT min(at) FROM events WHERE turn = ?1 AND kind = 'prompt')"
        )
        [(matched, prompted)] = rows(self._db, query, turn.id, RECORD_KEY)
        return None if matched or (prompted or 0) > at + SECOND else turn

    def _holder(self, key: str) -> Turn | None:
        """The turn that has this call or message. A fork may copy one without its prompt."""
        row = first(
            self._db,
            "SELECT turn, session FROM events WHERE key = ?1 AND (?3 OR session = ?2)"
            " UNION ALL SELECT turn, session FROM usage WHERE message = ?1"
            " AND (?3 OR session = ?2)",
            key,
            self.session,
            self._source == TRANSCRIPT,
        )
        return Turn(*row) if row else None

    def is_forgotten(self, turn: Turn) -> bool:
        if turn.id not in self._forgotten:
            query = "SELECT forgotten FROM turns WHERE id = ?"
            self._forgotten[turn.id] = bool(value(self._db, query, turn.id))
        return self._forgotten[turn.id]

    def _buried_at(self, at: int) -> Turn | None:
        """A turn that was forgotten before its transcript was read has only its time left."""
        query = (
            "SELECT id FROM turns WHERE session = ? AND forgotten AND ? BETWEEN started - ?"
            " AND ended"
        )
        return (
            self._own(value(self._db, query, self.session, at, SECOND // 2))
            if self.hooked
            else None
        )

    def _unkeyed(self, fact: Fact, prompt_key: str, at: int) -> Turn | None:
        if turn := self._hooks_turn(fact, at):
            return turn
        if fact.kind is Kind.PROMPT and fact.opens_turn is not False:
            return self._twin(fact, prompt_key, at) or self._buried_at(at)
        if fact.key and (turn := self._holder(fact.key)):
            return turn
        if fact.kind is Kind.RESUME or fact.turn is None or fact.subagent:
            return self._own(running_at(self._db, self.session, at))
        return None

    def find(self, fact: Fact, prompt_key: str, at: int, create: bool) -> Turn | None:
        # A subagent can outlive its turn.
        launcher = self._lookup(f"subagent:{fact.subagent}") if fact.subagent else None
        if known := launcher or self._lookup(fact.turn):
            return known
        turn = self._unkeyed(fact, prompt_key, at)
        if turn is None and create:
            insert = "INSERT INTO turns (session, started, ended) VALUES (?1, ?2, ?2)"
            turn = self._own(run(self._db, insert, self.session, at).lastrowid)
        if turn:
            self._remember(fact.turn, turn)
            self._remember(fact.hook_turn, turn)
        return turn
