"""Turning bytes into text, making that text harmless, and small helpers for sentences.

This is the only module that knows about encodings and byte order marks.
"""

import re
from collections.abc import Iterable, Sequence

from sessrec.base.patterns import lazy_pattern

_BYTE_ORDER_MARK = "\ufeff"
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
# Control characters but for tab and newline, line separators, direction overrides and surrogates.
_UNSAFE = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_SAFE_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))
_CUT_SIGN = " [...]"


def decode_exactly(data: bytes) -> str:
    """Decode text so that `encode` gives the same bytes back.

    A byte that isn't UTF-8 becomes a lone surrogate.
    """
    return data.decode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    """Decode text that is only read, dropping any byte order mark."""
    return decode_exactly(data).removeprefix(_BYTE_ORDER_MARK)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_mark(text: str) -> tuple[str, str]:
    """Split text into its byte order mark, or an empty string, and the rest."""
    if text.startswith(_BYTE_ORDER_MARK):
        return _BYTE_ORDER_MARK, text[1:]
    return "", text


def line_of_stray_byte(text: str) -> int | None:
    """Return the number of the first line that was not UTF-8, if there is one."""
    stray = _SURROGATE.search(text)
    if stray is None:
        return None
    return text.count("\n", 0, stray.start()) + 1


def storable(text: str) -> str:
    """Replace lone surrogates, which SQLite cannot take, with replacement characters."""
    if text.isascii():
        return text
    return _SURROGATE.sub("\ufffd", text)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _picture(found: re.Match[str]) -> str:
    code = ord(found[0])
    if code < 0x20:
        return chr(0x2400 + code)
    return f"\\u{code:04x}"


def visible(text: str) -> str:
    """Replace control and direction characters with harmless pictures of them."""
    if text.isascii() and not text.encode().translate(None, _SAFE_ASCII):  # Far quicker.
        return text
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def inert(text: str) -> str:
    """Escape recorded text, so that it can't close the agent's wrapper around context."""
    return re.sub(r"(?i)<(?=\s*/?\s*system)", "&lt;", visible(text))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\u240a")


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    kept = max(limit - len(_CUT_SIGN), 0)
    return text[:kept] + _CUT_SIGN


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {re.sub(r'(?<![aeiou])y$', 'ie', noun)}s"


def consecutive_runs(numbers: Iterable[int]) -> list[list[int]]:
    """Group consecutive numbers: 1, 2, 5 gives [1, 2] and [5]."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def first_few(names: Sequence[str], most: int) -> str:
    listing = ", ".join(names[:most])
    if len(names) > most:
        listing += f", and {len(names) - most:,} more"
    return listing
