"""Finding an edit's lines again after a formatter has split or joined them.

Line breaks are ignored: the words of the unmatched lines are read as one stream, and that stream is
cut into pieces that are each a whole line of some edit.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from sessrec.record.intake.line_hashes import LAYOUT, SHORTEST_DISTINCTIVE
from sessrec.record.journal.lines import HashedEdit
from sessrec.views.links.hunks import Hunk, Line, Writer

_WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\x80-\xff" + re.escape(LAYOUT) + rb"]")
_MOST_WORDS = 80  # In one line of an edit.
_SHORTEST_FRAGMENT = 2

Candidates = Callable[[int], list[HashedEdit]]


class _Piece(NamedTuple):
    end: int  # The position after its last word.
    edit: HashedEdit


def _longest_piece(words: list[bytes], start: int, candidates: Candidates) -> _Piece | None:
    longest = None
    running_hash = 0
    for end, word in enumerate(words[start : start + _MOST_WORDS], start + 1):
        running_hash = zlib.crc32(word, running_hash)
        edits = candidates(running_hash)
        if edits:
            longest = _Piece(end, max(edits, key=lambda edit: edit.at))
    return longest


def _cut_into_pieces(
    words: list[bytes], start: int, line_ends: dict[int, int], candidates: Candidates
) -> list[_Piece]:
    """From the start of a line to the end of it or of a later one. Empty if it can't be done."""
    pieces = []
    position = start
    while True:
        piece = _longest_piece(words, position, candidates)
        if piece is None:
            return []
        pieces.append(piece)
        position = piece.end
        if position in line_ends:
            return pieces


def _match_run(lines: list[Line], candidates: Candidates) -> None:
    words: list[bytes] = []
    line_ends = {}  # From a position in `words` to the number of lines before it.
    for number, line in enumerate(lines, 1):
        words += _WORD.findall(line.text)
        line_ends[len(words)] = number
    covered = 0
    for start in (0, *line_ends):
        if start < covered:
            continue
        first_line = line_ends.get(start, 0)
        pieces = _cut_into_pieces(words, start, line_ends, candidates)
        if pieces and sum(map(len, words[start : pieces[-1].end])) >= SHORTEST_DISTINCTIVE:
            covered = pieces[-1].end
            for line in lines[first_line : line_ends[covered]]:
                line.writer = Writer(pieces[0].edit, inferred=True)


def match(hunk: Hunk, candidates: Candidates) -> None:
    telling = [line for line in hunk if line.hash is not None]
    for is_unmatched, run in groupby(telling, key=lambda line: line.writer is None):
        if is_unmatched:
            _match_run(list(run), candidates)


def hashes_of_parts(text: bytes) -> Iterator[int]:
    """Of every run of words in the line."""
    words = _WORD.findall(text)[:_MOST_WORDS]
    for start in range(len(words)):
        running_hash = 0
        length = 0
        for word in words[start:]:
            running_hash = zlib.crc32(word, running_hash)
            length += len(word)
            if length >= _SHORTEST_FRAGMENT:
                yield running_hash
