"""The full-text index. It holds no text of its own, only words that lead to `search_docs`.

An item is an event's id, or a commit's id negated.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.record.journal import commits, events, sql, turns
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.database import transaction
from sessrec.record.journal.events import Event
from sessrec.record.journal.sql import Journal
from sessrec.views.story.steps import as_step, worth_telling

KINDS = ("prompt", "reply", "command", "error", "subagent", "commit", "remark", "decision", "name")
_TALK = ("prompt", "reply", "remark", "question", "plan", "name")
# These scripts put no spaces between words, so each character is a word and a word is a phrase.
_UNSPACED = (
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]"
)
_BATCH = 50
_TURNS = Reader("search", Subject.TURN)
_COMMITS = Reader("search", Subject.COMMIT)
_QUERY = f"""
    SELECT m.rank, d.item, d.kind, f.repo, e.name, f.at, f.turn, f.checkpoint, c.sha, l.turn
    FROM search m CROSS JOIN search_docs d ON d.id = m.rowid
    LEFT JOIN events v ON v.id = d.item
    LEFT JOIN commits c ON c.id = -d.item
    LEFT JOIN links l ON l.commit_id = c.id AND l.place = 1
    CROSS JOIN filings f ON f.turn = v.turn OR f.checkpoint = c.id
    CROSS JOIN features e ON e.id = f.feature
    LEFT JOIN sessions s ON s.id = coalesce(v.session, l.session)
    WHERE search MATCH :match AND m.rank MATCH 'bm25(1, 0)'
    AND (v.id IS NULL OR v.repo = f.repo OR v.kind IN {_TALK})
    AND (:repo IS NULL OR +f.repo = :repo)
    AND (:feature IS NULL OR e.name = :feature)
    AND (:kind IS NULL OR d.kind = :kind)
    AND (:agent IS NULL OR s.agent = :agent)
    AND coalesce(v.at, f.at) BETWEEN :since AND :until
    ORDER BY m.rowid DESC LIMIT :most"""


class Filters(NamedTuple):
    repo: str | None
    feature: str | None
    agent: str | None
    kind: str | None
    since: int
    until: int


class Found(NamedTuple):
    rank: float  # Lower is better.
    item: int
    kind: str
    repo: str
    feature: str
    at: int
    turn: int | None  # None for a commit. The rest is None for a turn.
    commit: int | None
    sha: str | None
    committing_turn: int | None


def spaced(text: str) -> str:
    """Return the text as it is indexed."""
    if text.isascii():
        return text
    return re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))


def _texts_of_event(event: Event) -> dict[str, str]:
    texts = {}
    if event.kind in ("prompt", "reply", "command", "remark", "name"):
        texts[event.kind] = event.text
    if event.kind in ("question", "plan") or event.status == "declined":
        texts["decision"] = f"{event.text}\n{event.detail}".strip()
        texts["prompt"] = event.detail  # The user's own words.
    elif as_step(event).failed:
        texts["error"] = event.detail
    elif event.kind in ("subagent", "report"):
        texts["subagent"] = f"{event.text}\n{event.detail}".strip()
    elif event.kind == "end":
        texts["error"] = event.text
    return texts


def _texts_of_commit(db: Journal, commit: int) -> dict[str, str]:
    row = commits.get(db, commit)
    return {"commit": row.message.strip()} if row else {}


def text_of(db: Journal, found: Found) -> str:
    if found.item < 0:
        return _texts_of_commit(db, -found.item).get(found.kind, "")
    event = events.get(db, found.item)
    return _texts_of_event(event).get(found.kind, "") if event else ""


class _Doc(NamedTuple):
    item: int
    kind: str
    words: str
    repos: str

    @property
    def key(self) -> tuple[int, str, int]:
        return self.item, self.kind, zlib.crc32(f"{self.repos} {self.words}".encode())


def _replace_docs(db: Journal, turn: int | None, item: int | None, docs: list[_Doc]) -> None:
    """Index the docs of a turn or of a commit, and leave alone those that are as they were."""
    query = """
        SELECT item, kind, checksum, id FROM search_docs
        WHERE turn IS ?1 AND item BETWEEN coalesce(?2, 0) AND coalesce(?2, 1 << 62)"""
    stored = {row[:3]: row[3] for row in db.execute(query, (turn, item))}
    for doc in docs:
        if doc.words and stored.pop(doc.key, None) is None:
            statement = "INSERT INTO search_docs (turn, item, kind, checksum) VALUES (?, ?, ?, ?)"
            number = sql.insert(db, statement, turn, *doc.key)
            statement = "INSERT INTO search (rowid, words, repos) VALUES (?, ?, ?)"
            sql.run(db, statement, number, spaced(doc.words), doc.repos)
    # The words of a doc that is dropped stay in the index, and lead nowhere.
    db.executemany("DELETE FROM search_docs WHERE id = ?", zip(stored.values()))


def _index_turn(db: Journal, turn: int) -> None:
    if turns.is_forgotten(db, turn) and sql.exists(
        db, "SELECT 1 FROM search_docs WHERE turn = ?", turn
    ):
        start_over(db)
    its_events = events.of_turn(db, turn)
    every_repo = ",".join(sorted({event.repo for event in its_events if event.repo}))
    docs = []
    names = [event for event in its_events if event.kind == "name"]
    for event in worth_telling(its_events) + names:
        # Talk belongs to every repo that its turn worked in.
        repos = every_repo if event.kind in _TALK else event.repo or ""
        docs += [_Doc(event.id, *each, repos) for each in _texts_of_event(event).items()]
    _replace_docs(db, turn, None, docs)


def _index_commit(db: Journal, commit: int) -> None:
    row = commits.get(db, commit)
    docs = [_Doc(-commit, "commit", row.message.strip(), row.repo)] if row else []
    _replace_docs(db, None, -commit, docs)


def is_behind(db: Journal) -> bool:
    return _TURNS.is_behind(db) or _COMMITS.is_behind(db)


def index_some(db: Journal) -> None:
    """Index one batch of the changed turns and commits. Call with the drain lock held."""
    if not is_behind(db):
        return
    with transaction(db):
        for turn in _TURNS.take(db, most=_BATCH):
            _index_turn(db, turn)
        for commit in _COMMITS.take(db, most=_BATCH):
            _index_commit(db, commit)


def start_over(db: Journal) -> None:
    """Drop every word, which deleting a doc does not, so that all is indexed again."""
    sql.run(db, "INSERT INTO search (search) VALUES ('delete-all')")
    sql.run(db, "DELETE FROM search_docs")
    _TURNS.start_over(db)
    _COMMITS.start_over(db)


def _as_phrase(typed: str) -> str:
    """Quote a phrase, so that nothing in it is query syntax but a star at its end."""
    plain = re.sub('["\0]', " ", spaced(typed))
    star = "*" if plain.endswith("*") else ""
    return f'"{plain}"{star}'


def find(db: Journal, phrases: Sequence[str], filters: Filters, most: int | None) -> list[Found]:
    """Find the latest `most` items that have all the phrases, best first."""
    if not phrases:
        return []
    match = f"words: ({' '.join(map(_as_phrase, phrases))})"
    if filters.repo:
        match += f' AND repos: "{filters.repo}"'
    parameters = filters._asdict() | {"match": match, "most": most or -1}
    found = [Found(*row) for row in db.execute(_QUERY, parameters)]
    return sorted(found, key=lambda row: (row.rank, -row.at))
