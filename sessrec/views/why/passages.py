"""Choosing the passage of a long text that speaks of some code, in any language.

People and agents write the names of files and of code as they are, whatever language is around
them. So a passage is judged by the names and words that it shares with the code.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

_LONGEST = 420  # A text up to this length is its own passage.
_SHORTEST = 50  # Less is only a heading or a lead-in.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han and Hangul.
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_TOKEN = re.compile(r"\w+(?:[.-]\w+)*")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[^\W_][_.-][^\W\d_]{2}")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[\u3002\uff01\uff1f])")
_HEADING = re.compile(r"#+ |\*\*[^*]+\*\*:?$")
_ITEM = re.compile(r"\||[-*+] |\d+[.)] ")
_SHORTEST_WORD = 4
_STEM = 5  # Words that agree in this many letters count as one.

# What a shared term is worth, if only one passage of the text has it.
_NAME_WEIGHT = 3.0
_WORD_WEIGHT = 1.0
_LIKELY = 2 * _WORD_WEIGHT
CONVINCING = _NAME_WEIGHT


class Terms(NamedTuple):
    names: frozenset[str]  # Such as `folderKey` and `prices.py`. They don't recur by chance.
    words: frozenset[str]


class Topic(NamedTuple):
    """Some code, as a text may speak of it."""

    file: frozenset[str]  # Its name, with and without the ending.
    terms: Terms


class Passage(NamedTuple):
    text: str
    score: float


class _Piece(NamedTuple):
    heading: str
    text: str
    terms: Terms  # With those of the code block under it.


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    """Collect a text's names and word stems. A script without spaces gives pairs of characters."""
    words = set()
    for run in _UNSPACED_RUN.findall(text):
        words |= {run[at : at + 2] for at in range(len(run) - 1)}
    names = set()
    for token in set(_TOKEN.findall(_UNSPACED_RUN.sub(" ", text))):
        names |= {name.casefold() for name in (token, *token.split(".")) if _COMPOUND.search(name)}
        parts = re.findall(r"[^\W\d_]+", _HUMP.sub(" ", token).casefold())
        words |= {part[:_STEM] for part in parts if len(part) >= _SHORTEST_WORD}
    return Terms(frozenset(names), frozenset(words))


def length_in_words(text: str) -> float:
    """Count a text's words. Two characters of a script without spaces make one."""
    unspaced = sum(map(len, _UNSPACED_RUN.findall(text)))
    return len(re.findall(r"\w[\w']*", _UNSPACED_RUN.sub(" ", text))) + unspaced / 2


def topic_of(path: str, code: Iterable[str] = ()) -> Topic:
    file = PurePosixPath(path)
    names = frozenset({file.name.casefold(), file.stem.casefold()})
    in_code = terms_of("\n".join(code))
    in_path = terms_of(f"{file.parent.name} {file.stem}")
    return Topic(names, Terms(in_code.names, in_code.words | in_path.words))


def _shared(terms: Terms, topic: Topic) -> dict[str, float]:
    """Give each term that a text has in common with the topic its weight."""
    weights = dict.fromkeys(terms.words & topic.terms.words, _WORD_WEIGHT)
    weights |= dict.fromkeys(terms.names & topic.terms.names, _NAME_WEIGHT)
    return weights | dict.fromkeys(terms.names & topic.file, _NAME_WEIGHT)


def _score(weights: dict[str, float]) -> float:
    """Add up shared terms. Plain words, however many, count for less than one name."""
    of_names = sum(weight for weight in weights.values() if weight > _WORD_WEIGHT)
    return of_names + min(sum(weights.values()) - of_names, _LIKELY)


def _sentences(line: str) -> list[str]:
    if len(line) <= _LONGEST:
        return [line]
    return [sentence for sentence in _SENTENCE_END.split(line) if sentence]


@lru_cache(maxsize=256)
def _pieces(text: str) -> list[_Piece]:
    """Split Markdown into its lines of prose. A code block speaks for the line above it."""
    found: list[tuple[str, str, list[str]]] = []
    heading = ""
    in_code = False
    for line in map(str.strip, text.split("\n")):
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif in_code and found:
            found[-1][2].append(line)
        elif _HEADING.match(line):
            heading = line.strip("#*: ")
            found.append((heading, "", [line]))
        elif length_in_words(line) > 1 or terms_of(line).names:
            found += [(heading, sentence, [sentence]) for sentence in _sentences(line)]
    return [_Piece(above, said, terms_of("\n".join(lines))) for above, said, lines in found]


def _joined(pieces: list[_Piece]) -> str:
    """Quote the first piece under its heading, with as much of its section as fits."""
    heading = pieces[0].heading
    lines = [pieces[0].text]
    for earlier, piece in pairwise(pieces):
        length = sum(map(len, lines))
        is_a_new_section = piece.heading != earlier.heading
        if length >= _SHORTEST and (is_a_new_section or length + len(piece.text) > _LONGEST):
            break
        lines.append(piece.heading if is_a_new_section else piece.text)
    return "\n".join(filter(None, [heading, *lines]))


def best(text: str, topic: Topic) -> Passage:
    """Find the passage that speaks most of the topic. With a score of 0 it is the text's start."""
    pieces = _pieces(text)
    if len(text) <= _LONGEST or not pieces:
        return Passage(text.strip(), _score(_shared(terms_of(text), topic)))
    shared = [_shared(piece.terms, topic) for piece in pieces]
    # A term that is all over the text says little about where to look.
    spread = Counter(term for weights in shared for term in weights)
    ranks = []
    for piece, weights in zip(pieces, shared, strict=True):
        in_context = _shared(terms_of(piece.heading), topic) | weights if weights else {}
        ranks.append(
            sum(weight / spread.get(term, 1) ** 0.5 for term, weight in in_context.items())
        )
    start = ranks.index(max(ranks))
    # The other rows or items of a list are about other things.
    is_one_of_many = bool(shared[start]) and bool(_ITEM.match(pieces[start].text))
    end = start + 1 if is_one_of_many else len(pieces)
    return Passage(_joined(pieces[start:end]), _score(shared[start]))


def about(text: str, topic: Topic) -> str | None:
    """Return the passage that speaks of the topic, if the text has one."""
    passage = best(text, topic)
    return passage.text if passage.score >= CONVINCING else None


def shortened(text: str, topic: Topic) -> str:
    """Return the passage that speaks of the topic, or else the start of the text."""
    passage = best(text, topic)
    return passage.text if passage.score >= _LIKELY else best(text, topic_of("")).text


def first_line(text: str) -> str:
    """Return a text's first line of prose, or the title that this line only announces."""
    pieces = _pieces(text)[:2]
    if len(pieces) == 2 and not pieces[1].text and pieces[0].text.endswith(":"):
        return pieces[1].heading
    return (pieces[0].text or pieces[0].heading) if pieces else ""
