"""Ranked search. Whatever is typed is taken as words, never as query syntax."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sessrec.base.clock import FOREVER
from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.record import search_index, story
from sessrec.record.journal import Journal, Row, rows

RANKED = 1000  # Of the matches, this many of the latest are ranked. Ranking all is too slow.
_SNIPPET = 160
_QUERY = """
SELECT m.rank, d.item, d.kind, f.repo, f.turn, f.checkpoint, f.at, e.name AS feature, c.sha
FROM search m CROSS JOIN search_docs d ON d.id = m.rowid
LEFT JOIN events v ON v.id = d.item LEFT JOIN commits c ON c.id = -d.item
CROSS JOIN filings f ON f.turn = v.turn OR f.checkpoint = c.id
CROSS JOIN features e ON e.id = f.feature
LEFT JOIN sessions s ON s.id = coalesce(v.session, c.shown_session)
WHERE search MATCH :match AND m.rank MATCH 'bm25(1, 0)'
AND (v.id IS NULL OR v.repo = f.repo OR d.kind IN ('prompt', 'reply'))
AND (:repo IS NULL OR +f.repo = :repo) AND (:feature IS NULL OR e.name = :feature)
AND (:kind IS NULL OR d.kind = :kind) AND (:agent IS NULL OR s.agent = :agent)
AND coalesce(v.at, f.at) BETWEEN :since AND :until
ORDER BY m.rowid DESC LIMIT :most
"""


@dataclass(frozen=True)
class Filters:
    repo: str | None = None
    feature: str | None = None
    project: str | None = None
    agent: str | None = None
    kind: str | None = None
    since: int = 0
    until: int = FOREVER


@dataclass(frozen=True)
class Hit:
    repo: str
    feature: str
    kind: str
    text: str  # A snippet.
    marks: list[tuple[int, int]]  # The parts of it that matched.
    turn: int | None
    commit: str | None
    at: int


def _phrases(typed: str) -> list[str]:
    """What stands in double quotes is one phrase, and so is `a.b()` or a path."""
    found = (quoted or word for quoted, word in re.findall(r'"([^"]*)"|(\S+)', storable(typed)))
    return [phrase for phrase in found if re.search(r"[^\W_]", phrase)]


def _match(phrases: Sequence[str], repo: str | None) -> str:
    plain = (re.sub('["\0]', " ", search_index.spaced(phrase)) for phrase in phrases)
    words = " ".join(f'"{phrase}"' + ("*" if phrase.endswith("*") else "") for phrase in plain)
    return f"words: ({words})" + (f' AND repos: "{repo}"' if repo else "")


def _folded(text: str) -> str:
    """Without case or accents, and of the same length."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFKD", character)[0].lower()[0] for character in text)


def _snippet(text: str, phrases: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    tokens = (re.findall(r"[^\W_]+", _folded(search_index.spaced(phrase))) for phrase in phrases)
    pattern = re.compile(
        "|".join(
            (r"(?<![a-z0-9])" if t[0].isascii() else "") + r"[\W_]*".join(t) for t in tokens if t
        )
    )
    found = pattern.search(_folded(text))
    start = max(min((found.start() if found else 0) - _SNIPPET // 4, len(text) - _SNIPPET), 0)
    end = max(start + _SNIPPET, found.end() if found else 0)
    text = ("..." if start > 0 else "") + text[start:end] + ("..." if end < len(text) else "")
    return text, [mark.span() for mark in pattern.finditer(_folded(text))]


def _matches(db: Journal, phrases: Sequence[str], filters: Filters) -> list[Row]:
    # A project is checked afterwards, so it needs every match.
    values = vars(filters) | {
        "match": _match(phrases, filters.repo),
        "most": -1 if filters.project else RANKED,
    }
    return sorted(db.execute(_QUERY, values), key=lambda row: row["rank"]) if phrases else []


def hits(db: Journal, repos: dict[str, Repo], typed: str, filters: Filters) -> Iterator[Hit]:
    phrases = _phrases(typed)
    found = _matches(db, phrases, filters)
    if not found and "AND" in phrases:
        # It was meant as an operator after all, and every word is required anyway.
        phrases = [phrase for phrase in phrases if phrase != "AND"]
        found = _matches(db, phrases, filters)
    for match in found:
        repo, row = repos.get(match["repo"]), search_index.item_row(db, match["item"])
        if (
            repo
            and row
            and (
                not filters.project
                or filters.project in story.load_filing(db, repo, match).projects
            )
        ):
            snippet = _snippet(dict(search_index.texts_of(row)).get(match["kind"], ""), phrases)
            turn = row["shown_turn"] if match["sha"] else match["turn"]
            yield Hit(
                repo.name,
                match["feature"],
                match["kind"],
                *snippet,
                turn,
                match["sha"],
                match["at"],
            )


def agents(db: Journal) -> list[str]:
    return [row["agent"] for row in rows(db, "SELECT DISTINCT agent FROM sessions")]
