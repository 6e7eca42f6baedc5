"""The full-text index. It holds no text of its own, only words that lead to `search_docs`.

An item is an event's id, or a commit's id negated.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.record.journal import commits, events, sql
from sessrec.record.journal.database import transaction
from sessrec.record.journal.events import Event
from sessrec.record.journal.sql import Journal

KINDS = ("prompt", "reply", "command", "error", "subagent", "commit", "remark", "decision")
_TALK = ("prompt", "reply", "remark", "question", "plan")
# These scripts put no spaces between words, so each character is a word and a word is a phrase.
_UNSPACED = (
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]"
)
_BATCH = 500
_QUERY = f"""
    SELECT m.rank, d.item, d.kind, f.repo, e.name, f.at, f.turn, f.checkpoint, c.sha, c.shown_turn
    FROM search m CROSS JOIN search_docs d ON d.id = m.rowid
    LEFT JOIN events v ON v.id = d.item
    LEFT JOIN commits c ON c.id = -d.item
    CROSS JOIN filings f ON f.turn = v.turn OR f.checkpoint = c.id
    CROSS JOIN features e ON e.id = f.feature
    LEFT JOIN sessions s ON s.id = coalesce(v.session, c.shown_session)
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
    """The text as it is indexed."""
    if text.isascii():
        return text
    return re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))


def _texts_of_event(event: Event) -> dict[str, str]:
    texts = {}
    if event.kind in ("prompt", "reply", "command", "remark"):
        texts[event.kind] = event.text
    if event.kind in ("question", "plan") or event.status == "declined":
        texts["decision"] = f"{event.text}\n{event.detail}".strip()
        texts["prompt"] = event.detail  # The user's own words.
    elif event.status == "failed":
        texts["error"] = event.detail
    elif event.kind in ("subagent", "report"):
        texts["subagent"] = f"{event.text}\n{event.detail}".strip()
    elif event.kind == "end":
        texts["error"] = event.text
    return texts


def _contents(db: Journal, item: int) -> tuple[dict[str, str], list[str]]:
    """The item's searchable texts by their kind, and the repos that it is found in."""
    if item < 0:
        commit = commits.get(db, -item)
        if commit is None:
            return {}, []
        return {"commit": commit.message.strip()}, [commit.repo]
    event = events.get(db, item)
    if event is None:
        return {}, []
    # Talk belongs to every repo that its turn worked in.
    if event.kind in _TALK:
        return _texts_of_event(event), events.repos_of_turn(db, event.turn)
    return _texts_of_event(event), [event.repo or ""]


def text_of(db: Journal, found: Found) -> str:
    texts, _ = _contents(db, found.item)
    return texts.get(found.kind, "")


def _index(db: Journal, item: int) -> None:
    # The words of a doc that is dropped stay in the index, and lead nowhere.
    sql.run(db, "DELETE FROM search_docs WHERE item = ?", item)
    texts, repos = _contents(db, item)
    for kind, text in texts.items():
        if text:
            doc = sql.insert(db, "INSERT INTO search_docs (item, kind) VALUES (?, ?)", item, kind)
            statement = "INSERT INTO search (rowid, words, repos) VALUES (?, ?, ?)"
            sql.run(db, statement, doc, spaced(text), ",".join(repos))


def is_behind(db: Journal) -> bool:
    return sql.exists(db, "SELECT 1 FROM unindexed")


def index_some(db: Journal) -> None:
    """Take one batch off the queue. Call with the drain lock held."""
    query = "SELECT rowid, item FROM unindexed ORDER BY rowid LIMIT ?"
    waiting = dict(db.execute(query, (_BATCH,)))
    if not waiting:
        return
    with transaction(db):
        for item in dict.fromkeys(waiting.values()):
            _index(db, item)
        sql.run(db, "DELETE FROM unindexed WHERE rowid <= ?", max(waiting))


def start_over(db: Journal) -> None:
    """Drop every word, which deleting rows does not, and queue what is left to be indexed again."""
    sql.run(db, "INSERT INTO search (search) VALUES ('delete-all')")
    sql.run(db, "DELETE FROM search_docs")
    sql.run(db, "DELETE FROM unindexed")
    everything = """
        INSERT INTO unindexed SELECT item FROM (
            SELECT id AS item, at FROM events
            UNION ALL SELECT -id, at FROM commits WHERE subject IS NOT NULL
        ) ORDER BY at"""
    sql.run(db, everything)


def _as_phrase(typed: str) -> str:
    """In quotes, nothing is query syntax. Only a star at the end keeps its meaning."""
    plain = re.sub('["\0]', " ", spaced(typed))
    star = "*" if plain.endswith("*") else ""
    return f'"{plain}"{star}'


def find(db: Journal, phrases: Sequence[str], filters: Filters, most: int | None) -> list[Found]:
    """The latest `most` items that have all the phrases, best first."""
    if not phrases:
        return []
    match = f"words: ({' '.join(map(_as_phrase, phrases))})"
    if filters.repo:
        match += f' AND repos: "{filters.repo}"'
    parameters = filters._asdict() | {"match": match, "most": most or -1}
    found = [Found(*row) for row in db.execute(_QUERY, parameters)]
    return sorted(found, key=lambda row: row.rank)
