"""Words: how text is prepared for the index, and which written words share a stem."""

import re
import unicodedata
from collections.abc import Iterable

from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal
from sessrec.record.journal.stemming import stems

WORD = re.compile(r"[^\W_]+")
# These scripts put no spaces between words, so each character is a word and a word is a phrase.
_UNSPACED = (
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]"
)
# The place between two parts of a name, as in `reWrapKey` or `IPNSRecord`.
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST = 64  # SQLite stems no longer word.


def spaced(text: str) -> str:
    """Put spaces around the characters of scripts that have none."""
    if text.isascii():
        return text
    return re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))


def _without_accent(character: re.Match[str]) -> str:
    return unicodedata.normalize("NFKD", character[0])[0].lower()[0]


def folded(text: str) -> str:
    """Take case and accents out of a text, and keep its length."""
    if text.isascii():
        return text.lower()
    return re.sub(r"[^\0-\x7f\uac00-\ud7af]", _without_accent, text).lower()


def as_indexed(text: str) -> str:
    """Return the text, followed by the parts of its camelCase names.

    The names also stay whole and in place, so that a pasted line is still found as a phrase.
    """
    names = []
    with_capitals = [piece for piece in text.split() if not piece[1:].islower()]
    for word in dict.fromkeys(WORD.findall(" ".join(with_capitals))):
        if len(word) <= _LONGEST and HUMP.search(word):
            names.append(HUMP.sub(" ", word))
    return spaced(" ".join([text, *names]))


def remember(db: Journal, texts: Iterable[str]) -> None:
    """Store the words of indexed texts, each with its stem."""
    pieces = {piece for text in texts for piece in text.split()}
    words = {word for word in WORD.findall(folded(" ".join(pieces))) if len(word) <= _LONGEST}
    query = f"SELECT word FROM search_words WHERE word IN {LISTED}"
    new = words.difference(sql.values(db, query, sql.listed(words)))
    if new:
        db.executemany("INSERT INTO search_words VALUES (?, ?)", stems(list(new)).items())


def with_stem(db: Journal, stem: str) -> list[str]:
    return sql.values(db, "SELECT word FROM search_words WHERE stem = ?", stem)


def one_for_each_stem(db: Journal, prefix: str) -> dict[str, str]:
    """Map the stems of the words that have this prefix to one such word each."""
    query = "SELECT stem, word FROM search_words WHERE word >= ?1 AND word < ?1 || char(0x10ffff)"
    return dict(db.execute(query, (prefix,)))
