"""What an edit did to its file, from the forms in which agents report that.

This text is file content. It never reaches the journal: only hashes of the new lines do.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Precision(IntEnum):
    """How well a change tells which lines are new. The journal stores these numbers."""

    WHOLE_FILE = 0  # The file was written whole, and what it held before is not known.
    FRAGMENTS = 1  # The old and the new text may start or end in the middle of a line.
    EXACT = 2


class TextChange(NamedTuple):
    before: str
    after: str
    precision: Precision


def of_file(before: str | None, after: str | None) -> TextChange | None:
    """A file written whole. `before` is empty for a new file, and None if it is not known."""
    if after is None:
        return None
    if before is None:
        return TextChange("", after, Precision.WHOLE_FILE)
    return TextChange(before, after, Precision.EXACT)


def of_replacements(pairs: Iterable[tuple[object, object]]) -> TextChange | None:
    """Pieces of text that were searched for, each with what took its place."""
    olds = []
    news = []
    for old, new in pairs:
        if isinstance(old, str) and isinstance(new, str):
            olds.append(old)
            news.append(new)
    if not news:
        return None
    return TextChange("\n".join(olds), "\n".join(news), Precision.FRAGMENTS)


def of_patch(lines: Iterable[object]) -> TextChange:
    """The lines of a diff's hunks, without the file's header."""
    before = []
    after = []
    # Context lines go to both sides, since they may show that a new line holds a secret.
    for line in lines:
        if not isinstance(line, str):
            continue
        if line.startswith(("-", " ")):
            before.append(line[1:])
        if line.startswith(("+", " ")):
            after.append(line[1:])
    return TextChange("\n".join(before), "\n".join(after), Precision.EXACT)
