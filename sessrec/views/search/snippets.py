"""Choosing the passage that shows best why something was found, and marking the words in it."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.views.search import words
from sessrec.views.search.passages import KINDS, Passage
from sessrec.views.search.terms import Term

_LENGTH = 160
_LEAD = 40  # How much is shown before the first match.
_MOST_FORMS = 20


class _Match(NamedTuple):
    start: int
    end: int
    term: int


class Snippet(NamedTuple):
    passage: Passage
    text: str
    marks: list[tuple[int, int]]
    forms: list[str]  # How the terms are written, here and in the passages that were passed over.


def _is_a_word_edge(text: str, place: int) -> bool:
    pair = text[max(place - 1, 0) : place + 1]
    is_within_a_word = len(pair) == 2 and pair.isascii() and pair.isalnum()
    return not is_within_a_word or bool(words.HUMP.match(text, place))


def _matches(text: str, terms: Sequence[Term]) -> list[_Match]:
    plain = words.folded(text)
    matches = []
    for number, term in enumerate(terms):
        for found in term.pattern.finditer(plain):
            if _is_a_word_edge(text, found.start()) and _is_a_word_edge(text, found.end()):
                matches.append(_Match(*found.span(), number))
    return sorted(matches)


def _densest(matches: list[_Match]) -> tuple[int, _Match]:
    """Find the match after which a snippet has the most terms, and return their number too."""
    most, first = 0, _Match(0, 0, 0)
    for position, match in enumerate(matches):
        following = matches[position : position + _LEAD]
        shown = {each.term for each in following if each.start < match.start + _LENGTH - _LEAD}
        if len(shown) > most:
            most, first = len(shown), match
    return most, first


def _cut_around(text: str, match: _Match) -> str:
    start = max(min(match.start - _LEAD, len(text) - _LENGTH), 0)
    end = max(start + _LENGTH, match.end)
    before = "..." if start > 0 else ""
    after = "..." if end < len(text) else ""
    return f"{before}{text[start:end]}{after}"


def _marks(text: str, terms: Sequence[Term]) -> list[tuple[int, int]]:
    marks: list[tuple[int, int]] = []
    for start, end, _ in _matches(text, terms):
        if marks and start < marks[-1][1]:
            start, earlier_end = marks.pop()
            end = max(end, earlier_end)
        marks.append((start, end))
    return marks


def best(passages: Sequence[Passage], terms: Sequence[Term]) -> Snippet:
    """Choose the snippet with the most terms. Among equals, the user's words come first."""
    most, chosen, snippet = -1, passages[0], ""
    elsewhere = []
    for passage in sorted(passages, key=lambda each: KINDS.index(each.kind)):
        text = " ".join(unicodedata.normalize("NFC", passage.text).split())
        matches = _matches(text, terms)
        elsewhere += [text[start:end] for start, end, _ in matches]
        shown, first = _densest(matches)
        if shown > most:
            most, chosen, snippet = shown, passage, _cut_around(text, first)
        if most == len(terms):
            break
    marks = _marks(snippet, terms)
    written = [snippet[start:end] for start, end in marks] + elsewhere
    forms = list(dict.fromkeys(form.lower().replace("|", " ") for form in written))[:_MOST_FORMS]
    return Snippet(chosen, snippet, marks, sorted(forms, key=len, reverse=True))
