"""What was typed, as terms to search for. None of it is ever taken as query syntax."""

import re
from typing import NamedTuple

from sessrec.base.text import storable
from sessrec.record.journal import stemming
from sessrec.record.journal.sql import Journal
from sessrec.views.search import words

# Words that make a sentence of a question, and say nothing of its subject.
_FILLER = frozenset(
    """a about again am an and any anything are as at be because been being but by can could did
    didn't do does doesn't doing for from had has have how i i'd i'm i've if in into is isn't it
    it's its me my of on or our should so some something than that the their them then there these
    they this those to us was wasn't we we'd we're we've were what what's when where whether which
    who why will with would you your""".split()
)
_PUNCTUATION = "?!.,;:"


class Term(NamedTuple):
    """A word, a prefix, or a phrase such as `"two words"`, `a.b()` or a path."""

    match: str  # As an FTS5 query.
    pattern: re.Pattern[str]  # Finds it in folded text.
    is_prefix: bool


def _quoted(text: str) -> str:
    plain = re.sub('["\0]', " ", words.spaced(text))
    return f'"{plain}"'


def _as_prefix(db: Journal, typed: str, parts: list[str], stem: str) -> str:
    """Make the query for a prefix.

    The index has only stems, and `migrati` is no prefix of `migrat`. So words such as
    `migration` are asked for by name.
    """
    *before, prefix = parts
    is_its_own_stem = stem == prefix
    choices = [_quoted(typed) + ("*" if is_its_own_stem else "")]
    for its_stem, word in words.one_for_each_stem(db, prefix).items():
        if its_stem != stem and not (is_its_own_stem and its_stem.startswith(prefix)):
            choices.append(_quoted(" ".join([*before, word])))
    return f"({' OR '.join(choices)})"


def _term(db: Journal, typed: str, parts: list[str], stems: dict[str, str]) -> Term:
    forms = []
    for part in parts:
        written = {part, *words.with_stem(db, stems[part])}
        forms.append("|".join(sorted(written, key=len, reverse=True)))
    match = _quoted(typed)
    is_prefix = typed.endswith("*")
    if is_prefix:
        forms[-1] = f"{parts[-1]}[a-z0-9]*|{forms[-1]}"
        match = _as_prefix(db, typed, parts, stems[parts[-1]])
    return Term(match, re.compile(r"[\W_]*".join(f"(?:{each})" for each in forms)), is_prefix)


def _is_filler(piece: str) -> bool:
    return piece.lower().replace("\u2019", "'").strip(_PUNCTUATION) in _FILLER


def _parts(piece: str) -> list[str]:
    """Split a piece into its words, as the index does."""
    return words.WORD.findall(words.folded(words.spaced(piece)))


def _pieces(typed: str) -> list[str]:
    return [each for each in re.findall(r'"[^"]*"|\S+', storable(typed)) if _parts(each)]


def is_a_sentence(typed: str) -> bool:
    return any(map(_is_filler, _pieces(typed)))


def read(db: Journal, typed: str) -> list[Term]:
    """Split what was typed into terms. Filler is left out, unless it is quoted or all there is."""
    pieces = _pieces(typed)
    telling = [piece for piece in pieces if not _is_filler(piece)] or pieces
    parts = {piece.strip('"'): _parts(piece) for piece in telling}
    stems = stemming.stems([part for each in parts.values() for part in each])
    return [_term(db, piece, its_parts, stems) for piece, its_parts in parts.items()]


def as_one_phrase(typed: str) -> str:
    """Make the query for all that was typed, in that order."""
    return _quoted(storable(typed))
