"""What an edit did to its file, from the forms in which agents report that.

This text is file content. It never reaches the journal: only hashes of the new lines do.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple


class Precision(IntEnum):
    """How well a change tells which lines are new. The journal stores these numbers."""

    SEEN = -1  # No edit: all that the file held just after a command had written it.
    WHOLE_FILE = 0  # The file was written whole, and what it held before is not known.
    FRAGMENTS = 1  # The old and the new text may start or end in the middle of a line.
    EXACT = 2


class TextChange(NamedTuple):
    before: str
    after: str
    precision: Precision


# For a file that was deleted or moved away. With no change at all, its turn would be guessed
# to have written any line of it.
NO_LINES = TextChange("", "", Precision.EXACT)


def of_file(before: object, after: object) -> TextChange | None:
    """Describe a file that was written whole.

    `before` is empty for a new file, and no string if it is not known.
    """
    if not isinstance(after, str):
        return None
    if not isinstance(before, str):
        return TextChange("", after, Precision.WHOLE_FILE)
    return TextChange(before, after, Precision.EXACT)


def of_replacements(arguments: dict[str, Any], old_key: str, new_key: str) -> TextChange | None:
    """Describe an edit whose arguments have an old and a new text, or a list of such `edits`."""
    listed = arguments.get("edits")
    edits = [edit for edit in listed if isinstance(edit, dict)] if isinstance(listed, list) else []
    olds = []
    news = []
    for edit in edits or [arguments]:
        if isinstance(edit.get(old_key), str) and isinstance(edit.get(new_key), str):
            olds.append(edit[old_key])
            news.append(edit[new_key])
    if not news:
        return None
    return TextChange("\n".join(olds), "\n".join(news), Precision.FRAGMENTS)


def of_patch(lines: Iterable[object]) -> TextChange:
    """Describe an edit that is given as the lines of a diff's hunks, without the header."""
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


def of_unified_diff(diff: object) -> TextChange | None:
    """Describe an edit that is given as one or more diffs of a file. None if there is no hunk."""
    if not isinstance(diff, str):
        return None
    lines = []
    in_hunk = False
    # Only its place tells a header's `+++ name` from an added line that starts with `++`.
    for line in diff.split("\n"):
        if line.startswith("@@"):
            in_hunk = True
        elif line.startswith(("diff ", "Index: ")):
            in_hunk = False
        elif in_hunk:
            lines.append(line)
    if not lines:
        return None
    return of_patch(lines)


def joined(parts: list[TextChange]) -> TextChange:
    """Join the changes that one call made to one file."""
    before = "\n".join(part.before for part in parts)
    after = "\n".join(part.after for part in parts)
    return TextChange(before, after, min(part.precision for part in parts))
