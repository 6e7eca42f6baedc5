"""The user's own redaction patterns, run by RE2 because `re` can take exponential time."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from sessrec.base.text import decode, storable

REDACTED = "[REDACTED]"
Span = tuple[int, int]

# One RE2 search is linear, but each may read to the end of the text (`a(.*z)?` does), so only a
# limit on their number keeps the total linear.
MAX_MATCHES = 1000

_MARKER = REDACTED.encode()
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@functools.cache
def _compile(pattern: str) -> Any:
    # Imported here because most users have no patterns.
    import re2

    options = re2.Options()
    options.log_errors = False  # RE2 would print the pattern, which may spell out a secret.
    try:
        compiled = re2.compile(_encode(pattern), options)
    except re2.error as error:
        # RE2 says "reason: fragment of the pattern".
        message = storable(decode(error.args[0]))
        reason = message.partition(": ")[0]
        raise ValueError(
            f"not a valid RE2 regular expression ({reason}); "
            "lookahead, lookbehind and backreferences are not supported"
        ) from None
    if compiled.search(b""):
        raise ValueError("the pattern matches empty text; it must need at least one character")
    return compiled


def check_pattern(pattern: str) -> None:
    """Raise ValueError if `pattern` is unusable. The reason never quotes the pattern."""
    _compile(pattern)


def _byte_spans(compiled: Any, group: int, data: bytes) -> Iterator[Span]:
    position = 0
    searches = 0
    while position < len(data):
        match = compiled.search(data, position)
        if not match:
            return
        start, end = match.span(group)
        searches += 1
        if searches > MAX_MATCHES:
            yield match.start(), len(data)
            return
        # Look for a marker that `start` lies within.
        earliest = max(start - len(_MARKER) + 1, 0)
        marker = data.find(_MARKER, earliest, start + len(_MARKER))
        if start >= 0 and marker >= 0:
            # Patterns such as `[A-Z]{8}` would otherwise redact the marker again and again.
            position = marker + len(_MARKER)
            continue
        if start < end:
            yield start, end
        position = max(match.end(), match.start() + 1)


def _count_characters(data: bytes) -> int:
    # Counting the bytes that begin a character works even if `\C` matched half of one.
    return len(data.translate(None, _CONTINUATION_BYTES))


def _character_spans(data: bytes, byte_spans: Iterator[Span]) -> Iterator[Span]:
    bytes_read = 0
    end = 0
    for byte_start, byte_end in byte_spans:
        start = end + _count_characters(data[bytes_read:byte_start])
        end = start + _count_characters(data[byte_start:byte_end])
        bytes_read = byte_end
        if start < end:
            yield start, end


def compile_pattern(pattern: str) -> Callable[[str], Iterator[Span]]:
    """Return a finder of what `pattern` hides: its group `secret`, or else the whole match."""
    compiled = _compile(pattern)
    group = compiled.groupindex.get(b"secret", 0)

    def find(text: str) -> Iterator[Span]:
        data = _encode(text)
        spans = _byte_spans(compiled, group, data)
        if text.isascii():
            return spans
        return _character_spans(data, spans)

    return find
