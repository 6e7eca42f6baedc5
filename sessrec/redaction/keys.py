"""Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off at either end."""

import re
from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import looks_generated, regex

_BOUNDARY = r"---{1,3} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_NOT_KEY_DATA = r"(?<!\\)\\++[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
# How many words of a line number, diff mark or log prefix may stand between two lines of a key.
_MAX_PREFIX_WORDS = 12


def _is_key_data(word: str) -> bool:
    is_full_line = len(word) >= 40 and not word.islower()
    return is_full_line or looks_generated(word)


def _is_short_last_line(text: str, key_end: int, word: re.Match[str]) -> bool:
    """Tell whether a word stands alone on the line straight after the key so far."""
    if not regex(r"""[ \t]{0,8}(?:[\r\n"']|\Z)""").match(text, word.end()):
        return False
    return bool(regex(r"\s++[+>]?").fullmatch(text, key_end, word.start()))


def _key_length(text: str) -> int:
    """Return how far from the start of `text` the lines of a key reach."""
    end = 0
    skipped = 0
    for word in regex(r"[A-Za-z0-9+/=]++").finditer(text):
        if _is_key_data(word[0]) or (not skipped and _is_short_last_line(text, end, word)):
            end = word.end()
            skipped = 0
        else:
            skipped += 1
        if skipped > _MAX_PREFIX_WORDS:
            break
    return end


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    part = text[start:end]
    if part.strip():
        yield end - len(part.lstrip()), start + len(part.rstrip())


def _keys_between(data: str, start: int, end: int, opened: bool, closed: bool) -> Iterator[Span]:
    """Yield the key data in a part of the text that has no BEGIN or END line.

    `opened` says that a BEGIN line comes before it, and `closed` that an END line follows.
    """
    stretch = data[start:end]
    # Code that merely names a boundary has no key data next to it.
    head = _key_length(stretch) if opened else 0
    tail = _key_length(stretch[::-1]) if closed else 0
    if head and tail:
        yield from _trimmed(data, start, end)
    else:
        yield from _trimmed(data, start, start + head)
        yield from _trimmed(data, end - tail, end)


def find_pem_keys(text: str) -> Iterator[Span]:
    boundaries = list(regex(_BOUNDARY).finditer(text))
    if not boundaries:
        return
    # Same length as the text, so that offsets carry over.
    data = regex(_NOT_KEY_DATA).sub(lambda match: "\n" * len(match[0]), text)
    start = 0
    opened = False
    for boundary in boundaries:
        closed = boundary[1] == "END"
        yield from _keys_between(data, start, boundary.start(), opened, closed)
        start = boundary.end()
        opened = not closed
    yield from _keys_between(data, start, len(text), opened, closed=False)


def find_putty_keys(text: str) -> Iterator[Span]:
    line_break = r"(?:\s|\\[nr]){1,40}"
    line = r"[A-Za-z0-9+/=]++(?!-)"
    pattern = rf"Private-Lines: \d++{line_break}({line}(?:{line_break}{line})*)"
    for match in regex(pattern).finditer(text):
        yield match.span(1)
