"""Making outside text harmless to a terminal, and small helpers for sentences."""

import re
from collections.abc import Sequence

# Control characters but for tab and newline, line separators, direction overrides and surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_SAFE_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))


def _picture(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(0x2400 + code) if code < 0x20 else f"\\u{code:04x}"


def visible(text: str) -> str:
    """`text` with each character that could act rather than show replaced by a picture of it."""
    if text.isascii() and not text.encode().translate(None, _SAFE_ASCII):  # Far quicker.
        return text
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\u240a")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
