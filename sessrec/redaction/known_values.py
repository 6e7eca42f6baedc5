"""Finding a value that is known to be secret, however a program has escaped it."""

import functools
import html
import json
import re
from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import regex

_BACKSLASHES = r"\\{0,7}"
# What shells, SQL, forms and Compose files write for these characters.
_OTHER_SPELLINGS = {
    "'": ("'\\''", "'\"'\"'", "''", "&#39;"),
    " ": ("+",),
    "$": ("$$",),
    "\n": ("\r\n", "\\r\\n"),
}


@functools.cache
def _spellings(character: str) -> str:
    """Return a pattern for one character: plain, behind backslashes, or as an escape code."""
    if character.isascii() and character.isalnum():
        return character
    data = character.encode("utf-8", "surrogatepass")
    percent_code = "".join(f"%(?:25)?{byte:02x}" for byte in data)
    unicode_code = rf"\\u{ord(character):04x}"
    literals = {character, json.dumps(character)[1:-1], html.escape(character)}
    literals.update(_OTHER_SPELLINGS.get(character, ()))
    longest_first = sorted(literals, key=len, reverse=True)
    choices = "|".join([percent_code, unicode_code, *map(re.escape, longest_first)])
    return f"{_BACKSLASHES}(?i:{choices})"


@functools.cache
def _pattern(value: str) -> str:
    # A run of backslashes is one piece, or it could be divided among them in many ways.
    pieces = []
    for piece in regex(r"(?s)\\++|.").findall(value):
        is_backslashes = piece.startswith("\\")
        pieces.append(r"(?:\\|%(?:25)?5[Cc]){1,64}" if is_backslashes else _spellings(piece))
    return "".join(pieces)


@functools.cache
def _longest_plain_part(value: str) -> str:
    """Return the longest run of letters and digits, which no escaping changes."""
    parts: list[str] = regex(r"[A-Za-z0-9]++").findall(value)
    return max(parts, key=len, default="")


def find_known_value(value: str, text: str) -> Iterator[Span]:
    """Yield each place of `value` in `text`, also JSON-escaped, URL-encoded or shell-escaped."""
    if _longest_plain_part(value) in text:
        for match in regex(_pattern(value)).finditer(text):
            yield match.span()
