"""Ranked search. Whatever is typed is taken as words, never as query syntax."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal
from sessrec.views.results import ReadResult, Time
from sessrec.views.search import search_index
from sessrec.views.search.search_index import Filters, Found
from sessrec.views.story.features import load_work

RANKED = 1000  # Of the matches, this many of the latest are ranked. Ranking all is too slow.
_SNIPPET = 160


@dataclass(frozen=True)
class Hit:
    repo: str
    feature: str
    kind: str
    text: str  # A snippet.
    marks: list[tuple[int, int]]  # The parts of it that matched.
    turn: int | None
    commit: str | None
    at: Time


@dataclass
class SearchResult(ReadResult):
    hits: list[Hit]


def _phrases(typed: str) -> list[str]:
    """Split a query into phrases.

    What stands in double quotes is one, and so is `a.b()` or a path.
    """
    phrases = []
    for quoted, word in re.findall(r'"([^"]*)"|(\S+)', storable(typed)):
        if re.search(r"[^\W_]", quoted or word):
            phrases.append(quoted or word)
    return phrases


def _folded(text: str) -> str:
    """Take case and accents out of a text, and keep its length."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFKD", character)[0].lower()[0] for character in text)


def _pattern(phrases: Sequence[str]) -> re.Pattern[str]:
    """Make a pattern that finds in folded text what the index took for a match."""
    alternatives = []
    for phrase in phrases:
        words = re.findall(r"[^\W_]+", _folded(search_index.spaced(phrase)))
        if words:
            word_start = r"(?<![a-z0-9])" if words[0].isascii() else ""
            alternatives.append(word_start + r"[\W_]*".join(words))
    return re.compile("|".join(alternatives))


def _snippet(text: str, pattern: re.Pattern[str]) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    found = pattern.search(_folded(text))
    match_start, match_end = found.span() if found else (0, 0)
    start = max(min(match_start - _SNIPPET // 4, len(text) - _SNIPPET), 0)
    end = max(start + _SNIPPET, match_end)
    snippet = text[start:end]
    if start > 0:
        snippet = f"...{snippet}"
    if end < len(text):
        snippet = f"{snippet}..."
    return snippet


def _hit(db: Journal, repo: Repo, found: Found, pattern: re.Pattern[str]) -> Hit:
    snippet = _snippet(search_index.text_of(db, found), pattern)
    return Hit(
        repo=repo.name,
        feature=found.feature,
        kind=found.kind,
        text=snippet,
        marks=[mark.span() for mark in pattern.finditer(_folded(snippet))],
        turn=found.turn or found.committing_turn,
        commit=found.sha,
        at=Time(found.at),
    )


def search(
    db: Journal,
    repos: dict[str, Repo],
    typed: str,
    filters: Filters,
    project: str | None,
    limit: int,
) -> SearchResult:
    # A project is checked afterwards, so it needs every match.
    most = None if project else RANKED
    phrases = _phrases(typed)
    matches = search_index.find(db, phrases, filters, most)
    if not matches and "AND" in phrases:
        # It was meant as an operator after all, and every word is required anyway.
        phrases = [phrase for phrase in phrases if phrase != "AND"]
        matches = search_index.find(db, phrases, filters, most)
    pattern = _pattern(phrases)
    kinds_found = {(found.item, found.kind) for found in matches}
    hits: list[Hit] = []
    for found in matches:
        repo = repos.get(found.repo)
        if repo is None:
            continue
        if project and project not in load_work(db, repo, found.turn, found.commit).projects:
            continue
        if found.kind == "decision" and (found.item, "prompt") in kinds_found:
            continue  # The user's answer matched, and is a hit of its own.
        hits.append(_hit(db, repo, found, pattern))
        if len(hits) == limit:
            break
    return SearchResult(hits)
