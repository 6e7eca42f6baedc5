"""Matching lines that are no longer exactly as an edit wrote them. Only `why` and `blame` do this.

To find lines that a formatter has split or joined, line breaks are ignored: the words of the
unmatched lines are read as one stream, which is cut into pieces that are each a line of some edit.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from sessrec.agents.changes import Precision
from sessrec.base.text import decode, encode, storable
from sessrec.record.commits.matching import FileMatcher, Hunk, Line, Writer
from sessrec.record.intake.line_hashes import LAYOUT, SHORTEST_DISTINCTIVE
from sessrec.record.journal.lines import HashedEdit

_WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\x80-\xff" + re.escape(LAYOUT) + rb"]")
_MOST_WORDS = 80  # In one line of an edit.
_SHORTEST_FRAGMENT = 2


class _Piece(NamedTuple):
    end: int  # The position after its last word.
    edit: HashedEdit


def _without_writer(hunks: list[Hunk]) -> list[Line]:
    return [line for hunk in hunks for line in hunk if line.hash is not None and not line.writer]


def _hash_as_redacted(lines: list[Line], redact: Callable[[str], str]) -> None:
    """Hash the lines as an edit's were, with their secrets masked."""
    texts = [storable(decode(line.text)) for line in lines]
    together = "\n".join(texts)
    masked = redact(together).split("\n")
    if len(masked) != len(texts):  # A secret spans lines.
        masked = list(map(redact, texts))
    for line, text, masked_text in zip(lines, texts, masked, strict=True):
        if masked_text != text:
            line.hash = Line.of(encode(masked_text)).hash


def _longest_piece(words: list[bytes], start: int, matcher: FileMatcher) -> _Piece | None:
    longest = None
    running_hash = 0
    for end, word in enumerate(words[start : start + _MOST_WORDS], start + 1):
        running_hash = zlib.crc32(word, running_hash)
        edits = matcher.candidates(running_hash)
        if edits:
            longest = _Piece(end, max(edits, key=lambda edit: edit.at))
    return longest


def _cut_into_pieces(
    words: list[bytes], start: int, line_ends: dict[int, int], matcher: FileMatcher
) -> list[_Piece]:
    """Cut from the start of a line to the end of it or of a later one. Empty if that fails."""
    pieces = []
    position = start
    while True:
        piece = _longest_piece(words, position, matcher)
        if piece is None:
            return []
        pieces.append(piece)
        position = piece.end
        if position in line_ends:
            return pieces


def _match_rewrapped(lines: list[Line], matcher: FileMatcher) -> None:
    words: list[bytes] = []
    line_ends = {}  # From a position in `words` to the number of lines before it.
    for number, line in enumerate(lines, 1):
        words += _WORD.findall(line.text)
        line_ends[len(words)] = number
    covered = 0
    for start in (0, *line_ends):
        pieces = _cut_into_pieces(words, start, line_ends, matcher) if start >= covered else []
        if not pieces:
            continue
        end = pieces[-1].end
        its_lines = lines[line_ends.get(start, 0) : line_ends[end]]
        was_rewrapped = len(pieces) > 1 or len(its_lines) > 1
        if was_rewrapped and sum(map(len, words[start:end])) >= SHORTEST_DISTINCTIVE:
            covered = end
            for line in its_lines:
                line.writer = Writer(pieces[0].edit, inferred=True)


def _hashes_of_parts(text: bytes) -> Iterator[int]:
    """Hash every run of words in the line."""
    words = _WORD.findall(text)[:_MOST_WORDS]
    for start in range(len(words)):
        running_hash = 0
        length = 0
        for word in words[start:]:
            running_hash = zlib.crc32(word, running_hash)
            length += len(word)
            if length >= _SHORTEST_FRAGMENT:
                yield running_hash


def _match_fragments(lines: list[Line], matcher: FileMatcher) -> None:
    """Match lines to edits for which the agent reported only the few words that it replaced."""
    fragments = set()
    for path in matcher.paths:
        for line_hash, edits in matcher.pool.of_file(path).items():
            if any(edit.precision == Precision.FRAGMENTS for edit in edits):
                fragments.add(line_hash)
    for line in lines if fragments else ():
        for part in filter(fragments.__contains__, _hashes_of_parts(line.text)):
            edits = matcher.candidates(part)
            edits = [edit for edit in edits if edit.precision == Precision.FRAGMENTS]
            if edits:
                line.writer = Writer(max(edits, key=lambda edit: edit.at), inferred=True)
                matcher.pool.use(line.writer.edit, part)
                break


def _follow_neighbours(hunk: Hunk) -> None:
    """Give a blank line or a bracket to the line before it or, at the hunk's start, after it."""
    previous = next((line for line in hunk if line.hash is not None), None)
    for line in hunk:
        if line.hash is not None:
            previous = line
        elif previous and previous.writer:
            line.writer = Writer(previous.writer.edit, inferred=True)


def match(matcher: FileMatcher, hunks: list[Hunk], redact: Callable[[str], str]) -> None:
    """Set `writer` on each line that has one, by its exact hash or else by a near match."""
    matcher.match_distinctive(hunks)
    _hash_as_redacted(_without_writer(hunks), redact)
    matcher.match_distinctive(hunks)
    if not any(map(matcher.pool.of_file, matcher.paths)):
        return
    for hunk in hunks:
        with_hashes = [line for line in hunk if line.hash is not None]
        for is_unmatched, run in groupby(with_hashes, key=lambda line: line.writer is None):
            if is_unmatched:
                _match_rewrapped(list(run), matcher)
    matcher.match_by_neighbours(hunks)
    unmatched = _without_writer(hunks)
    if unmatched:
        _match_fragments(unmatched, matcher)
    for hunk in hunks:
        _follow_neighbours(hunk)
