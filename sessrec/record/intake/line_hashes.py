"""Hashing lines, so that a commit's lines can be matched to an edit's without storing either.

A line is hashed without the characters that formatters add, remove and swap: white space, quotes,
commas, semicolons, brackets and backslashes. What is left of it is called its gist here.
"""

import zlib
from collections import Counter
from collections.abc import Callable

from sessrec.agents.changes import TextChange
from sessrec.agents.facts import AddedLines
from sessrec.base.text import encode, storable
from sessrec.redaction.user_patterns import REDACTED

LARGEST_FILE = 1 << 20  # In bytes. A larger file or edit is taken for generated.
LONGEST_LINE = 2000  # A longer one is data, or minified.
# A shorter gist, such as that of `return nil`, says too little to be matched by itself.
SHORTEST_DISTINCTIVE = 12
_WHITE_SPACE = b" \t\r\f\v"
LAYOUT = _WHITE_SPACE + b"'\"`,;()[]{}\\"
_GENERATED = (".lock", "-lock.json", "-lock.yaml", "/go.sum", ".min.js", ".min.css", ".map")


def is_generated(path: str) -> bool:
    return f"/{path}".endswith(_GENERATED)


def gist(line: bytes) -> bytes:
    if len(line) > LONGEST_LINE:
        return b""
    return line.translate(None, LAYOUT)


def hash_of(line_gist: bytes) -> int:
    """Hash a line's gist. 32 bits are enough beside a path and a time, and tell little of it."""
    return zlib.crc32(line_gist)


def hashes_in(text: bytes) -> list[int]:
    """Hash each line of the text that has a gist."""
    lines = [line for line in text.split(b"\n") if len(line) <= LONGEST_LINE]
    gists = b"\n".join(lines).translate(None, LAYOUT).split(b"\n")
    return list(map(hash_of, filter(None, gists)))


_ONLY_A_SECRET = gist(encode(REDACTED))


def _lines(text: str) -> list[bytes]:
    return encode(storable(text)).split(b"\n")


def added_by(change: TextChange, redact: Callable[[str], str]) -> AddedLines | None:
    """Hash the lines that an edit added. Return None for a binary or huge file.

    A line that the edit only moved or indented is not new.
    """
    if (
        len(change.after) > LARGEST_FILE
        or len(change.before) > LARGEST_FILE
        or "\0" in change.after
    ):
        return None
    after = redact(change.after)
    # Where the new text holds no secret, neither do the old lines that it repeats.
    before = change.before if after == change.after else redact(change.before)
    old_lines = Counter(line.translate(None, _WHITE_SPACE) for line in _lines(before))
    hashes = []
    distinctive = []
    for line in _lines(after):
        unspaced = line.translate(None, _WHITE_SPACE)
        if old_lines.get(unspaced):
            old_lines[unspaced] -= 1
            continue
        line_gist = gist(line)
        if line_gist and line_gist != _ONLY_A_SECRET:
            hashes.append(hash_of(line_gist))
            if len(line_gist) >= SHORTEST_DISTINCTIVE:
                distinctive.append(hashes[-1])
    return AddedLines(change.precision, hashes, distinctive)
