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
_ITEM_LEAD = re.compile(r"(?:[-*+|] |\d+[.)] )?(\*\*.+?\*\*|`.+?`)")
_FILE = re.compile(r"(/?)([\w-]+)[\w.-]*(\.[a-z]{1,4})(?![\w/(]|\.\w)")
_TEST_AFFIX = re.compile(r"^test_|_(?:test|spec)$")
# What Claude Code appends to a plan that it hands to a new session.
_PLAN_FOOTER = re.compile(r"\nIf you need specific details from before exiting plan mode.*", re.S)
_SHORTEST_WORD = 4
_STEM = 5  # Words that agree in this many letters count as one.

# What a shared term is worth, if only one passage of the text has it.
_NAME_WEIGHT = 3.0
_WORD_WEIGHT = 1.0
LIKELY = 2 * _WORD_WEIGHT
CONVINCING = _NAME_WEIGHT


class Terms(NamedTuple):
    names: frozenset[str]  # Such as `folderKey` and `prices.py`. They don't recur by chance.
    words: frozenset[str]


class Topic(NamedTuple):
    """Some code, as a text may speak of it."""

    file: frozenset[str]  # Its name, with and without the ending, and that of what it tests.
    terms: Terms
    ending: str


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


def _root(name: str) -> str:
    """Reduce a file's name to the part that it has in common with its tests."""
    return _TEST_AFFIX.sub("", name.casefold().split(".")[0])


def topic_of(path: str, code: Iterable[str] = ()) -> Topic:
    file = PurePosixPath(path)
    root = _root(file.name)
    names = frozenset({file.name.casefold(), file.stem.casefold(), root, root + file.suffix})
    in_code = terms_of("\n".join(code))
    in_path = terms_of(f"{file.parent.name} {file.stem}")
    return Topic(names, Terms(in_code.names, in_code.words | in_path.words), file.suffix)


def _shared(terms: Terms, topic: Topic) -> dict[str, float]:
    """Give each term that a text has in common with the topic its weight."""
    weights = dict.fromkeys(terms.words & topic.terms.words, _WORD_WEIGHT)
    weights |= dict.fromkeys(terms.names & topic.terms.names, _NAME_WEIGHT)
    return weights | dict.fromkeys(terms.names & topic.file, _NAME_WEIGHT)


def _score(weights: dict[str, float]) -> float:
    """Add up shared terms. Plain words, however many, count for less than one name."""
    of_names = sum(weight for weight in weights.values() if weight > _WORD_WEIGHT)
    return of_names + min(sum(weights.values()) - of_names, LIKELY)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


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
            parts = [line] if len(line) <= _LONGEST else sentences(line)
            found += [(heading, part, [part]) for part in parts]
    return [_Piece(above, said, terms_of("\n".join(lines))) for above, said, lines in found]


def _joined(pieces: list[_Piece]) -> str:
    """Quote the first piece under its heading, with as much of its section as fits."""
    heading = pieces[0].heading
    lines = [pieces[0].text]
    for earlier, piece in pairwise(pieces):
        length = len(heading) + sum(map(len, lines))
        is_a_new_section = piece.heading != earlier.heading
        if length >= _SHORTEST and (is_a_new_section or length + len(piece.text) > _LONGEST):
            break
        lines.append(piece.heading if is_a_new_section else piece.text)
    return "\n".join(filter(None, [heading, *lines]))


def _is_about_another_file(piece: _Piece, topic: Topic) -> bool:
    """Tell whether a piece's lead-in, or else its heading, names files and none is the topic's."""
    if not topic.ending or piece.terms.names & topic.file:
        return False
    lead = _ITEM_LEAD.match(piece.text)
    for title in (lead[1] if lead else "", piece.heading):
        files = _FILE.findall(title)
        roots = {_root(name) for slash, name, ending in files if slash or ending == topic.ending}
        if roots:
            return not roots & topic.file
    return False


def best(text: str, topic: Topic) -> Passage:
    """Find the passage that speaks most of the topic. With a score of 0 it is the text's start."""
    text = _PLAN_FOOTER.sub("", text)
    pieces = _pieces(text)
    if len(text) <= _LONGEST or not pieces:
        return Passage(text.strip(), _score(_shared(terms_of(text), topic)))
    pieces = [piece for piece in pieces if not _is_about_another_file(piece, topic)]
    if not pieces:
        return Passage("", 0)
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
    """Return the passage that speaks of the topic, or else of its file, or else the start."""
    passage = best(text, topic)
    only_the_file = topic._replace(terms=terms_of(""))
    if passage.score >= LIKELY:
        return passage.text
    return best(text, only_the_file).text or first_line(text)


def first_line(text: str) -> str:
    """Return a text's first line of prose, or the title that this line only announces."""
    pieces = _pieces(text)[:2]
    if len(pieces) == 2 and not pieces[1].text and pieces[0].text.endswith(":"):
        return pieces[1].heading
    return (pieces[0].text or pieces[0].heading) if pieces else ""
