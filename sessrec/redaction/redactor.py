"""Replace the secrets in a text and leave everything around them as it was."""

import functools
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from sessrec.redaction.rules import find_secrets
from sessrec.redaction.user_patterns import REDACTED, Span, compile_pattern
from sessrec.redaction.values import regex

_BACKSLASHES = r"\\{0,7}"
# What shells, SQL, forms and Compose files write for these characters.
_OTHER_SPELLINGS = {
    "'": ("'\\''", "'\"'\"'", "''", "&#39;"),
    " ": ("+",),
    "$": ("$$",),
    "\n": ("\r\n", "\\r\\n"),
}

_COLOUR_CODE = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033)(?:\[[0-9;:]{0,64}+[mK]|\(B)"
_MAX_PASSES = 8


@functools.cache
def _spellings(character: str) -> str:
    """Return a pattern for one character: plain, behind backslashes, or as an escape code."""
    if character.isascii() and character.isalnum():
        return character
    import html  # Late, since it is slow and most secrets have only letters and digits.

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


def _find_known_value(value: str, text: str) -> Iterator[Span]:
    """Yield each place of `value` in `text`, also JSON-escaped, URL-encoded or shell-escaped."""
    if _longest_plain_part(value) in text:
        for match in regex(_pattern(value)).finditer(text):
            yield match.span()


def _find_through_colours(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """Search the text as a terminal shows it: `grep --color` puts codes inside names and keys."""
    pieces = []
    code_positions = []  # in the plain text
    removed = [0]  # removed[n] is the length of the first n codes
    position = 0
    for code in regex(_COLOUR_CODE).finditer(text):
        pieces.append(text[position : code.start()])
        code_positions.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))
        position = code.end()
    pieces.append(text[position:])

    spans = []
    for start, end in find("".join(pieces)):
        codes_before_start = bisect_right(code_positions, start)
        codes_before_end = bisect_left(code_positions, end)
        spans.append((start + removed[codes_before_start], end + removed[codes_before_end]))
    return spans


def _has_colours(text: str) -> bool:
    if "\x1b" in text:
        return True
    return "\\" in text and regex(_COLOUR_CODE).search(text) is not None


def _replace(text: str, spans: list[Span]) -> str:
    # Earlier markers join in, so that a span which overlaps one can't leave half of it behind.
    markers = [marker.span() for marker in regex(r"\[REDACTED\]").finditer(text)]
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans + markers):
        if start > position or not pieces:
            pieces.append(text[position:start])
            pieces.append(REDACTED)
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)


def make_redactor(
    patterns: Sequence[str] = (), known: Collection[str] = ()
) -> Callable[[str], str]:
    """Return a function that masks what the rules and `patterns` find, and each `known` value.

    Raises ValueError for a pattern that `check_pattern` refuses.
    """
    finders = [compile_pattern(pattern) for pattern in patterns]
    finders += [partial(_find_known_value, value) for value in known if value]

    def find(text: str) -> list[Span]:
        spans = find_secrets(text)
        for finder in finders:
            spans += finder(text)
        return spans

    def redact(text: str) -> str:
        # A replacement changes the context of its neighbours. Returning only text that a further
        # pass leaves alone is what makes redacting twice the same as redacting once.
        for _ in range(_MAX_PASSES):
            spans = _find_through_colours(text, find) if _has_colours(text) else find(text)
            if not spans:
                return text
            redacted = _replace(text, spans)
            if redacted == text:
                return text
            text = redacted
        return REDACTED  # Input built never to settle is dropped; more passes would be quadratic.

    return redact
