"""Lines that came into a file together, and what has been found out about each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base.text import decode, encode, storable
from sessrec.record.intake.line_hashes import SHORTEST_DISTINCTIVE, gist, hash_of
from sessrec.record.journal.lines import HashedEdit


class Writer(NamedTuple):
    edit: HashedEdit
    inferred: bool


@dataclass(slots=True)
class Line:
    text: bytes
    hash: int | None  # None for a line that is blank or only punctuation.
    is_distinctive: bool
    writer: Writer | None = None

    @classmethod
    def of(cls, text: bytes) -> "Line":
        line_gist = gist(text)
        line_hash = hash_of(line_gist) if line_gist else None
        return cls(text, line_hash, len(line_gist) >= SHORTEST_DISTINCTIVE)

    def hash_as_redacted(self, redact: Callable[[str], str]) -> None:
        """An edit's lines were redacted before they were hashed."""
        text = storable(decode(self.text))
        redacted = redact(text)
        if redacted != text:
            self.hash = hash_of(gist(encode(redacted)))


Hunk = list[Line]  # Next to each other in the file.


@dataclass(frozen=True)
class Arrival:
    """The commit that brought some lines into a file, or the work tree if none has yet."""

    sha: str | None
    parent: str | None  # None if it is not known.
    paths: frozenset[str]  # The names that the file has had.
    authored: int
    committed: int
    branch: str | None  # None if it is not known.
    creates_the_file: bool


def without_writer(hunks: list[Hunk]) -> Iterator[Line]:
    for hunk in hunks:
        for line in hunk:
            if line.writer is None and line.hash is not None:
                yield line


def nearby_hashes(hunk: Hunk, position: int, reach: int = 4) -> list[int]:
    nearby = hunk[max(position - reach, 0) : position + reach + 1]
    return [line.hash for line in nearby if line.hash is not None]
