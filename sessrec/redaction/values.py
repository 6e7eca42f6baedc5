"""Where a value ends, and whether it looks like a secret or only stands for one."""

import functools
import re
from typing import NamedTuple

from sessrec.redaction.user_patterns import REDACTED, Span

# A value is judged by this many characters and read in full only if it is then redacted. Reading
# every rejected value to its end would be quadratic on `token=token=token=...`.
PREVIEW = 200

_OPENING_QUOTE = r"""(?:[bfru$@](?=["']))?("{3}(?!")|'{3}(?!')|\\{0,7}["']|`)"""
# A backslash ends a bare value only as an escaped line break or quote, and a quote only if it
# closes the string around the value.
_BARE = (
    r"""(?:[^\s\x00"'`\\&;,]++|\\++(?![nrt"'\r\n]) ?"""
    r"""|["'`](?=\w)|[&;,](?![\w.-]{1,40}+=|amp;)(?=[^\s\x00&;"'\\]))*"""
)
_PLACEHOLDER = r"""(?x)
    \$(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|[0-9@*])(?![\w!#%^*]) | \$[{(] | \#\{
  | \{\{ | \{[\w.!:\[\]'"()]*+\}$ | %(?:\(\w++\))?[srv]$ | %\w++%$ | <[\w .:/|-]++> | <[a-zA-Z-]++$
  | [^\w\x80-\U0010ffff]{1,3}$ | [*xX.\u2022\u2026]++$ | [\w-]{1,12}(?:\.\.\.|\u2026)$
  | (?i:(?:your|insert)[-_ ][a-z_ -]++$)
  | (?:~|\.\.?)/ | /[a-z0-9_.-]++(?:/[\w.-]*+)+$ | /Users/ | [A-Z]:\\
"""


@functools.cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most runs of the worker need few of the rules, or none."""
    return re.compile(pattern, re.ASCII)


class Value(NamedTuple):
    start: int
    quote: str
    preview: str


def _value_end(text: str, start: int, quote: str, limit: int) -> int:
    if not quote:
        body = _BARE
    elif len(quote) == 1:
        body = rf"(?:[^{quote}\\\r\n\x00]++|\\.|{quote}{quote}(?=\w))*"
    elif quote[0] == "\\":
        # Inside JSON, a quote that belongs to the value has more backslashes than its delimiter.
        closing = rf"\\{{0,{len(quote) - 1}}}{quote[-1]}"
        body = rf"(?:[^{quote[-1]}\\\r\n\x00]++|(?!{closing})\\++.)*"
    else:
        body = rf"(?:[^{quote[0]}]++|(?!{quote}).)*"
    match = regex(body).match(text, start, limit)
    end = match.end() if match else start
    if not quote and end < limit:
        # Closing brackets with no opening one belong to the code around the value.
        value = text[start:end]
        if not any(bracket in value for bracket in "([{"):
            end = start + len(value.rstrip(")]}"))
    return end


def peek_value(text: str, position: int) -> Value:
    opening = regex(_OPENING_QUOTE).match(text, position)
    start, quote = (opening.end(), opening[1]) if opening else (position, "")
    return Value(start, quote, text[start : _value_end(text, start, quote, start + PREVIEW)])


def value_span(text: str, value: Value) -> Span:
    """The whole value, without its quotes. One whose quote never closes ends with the line."""
    return value.start, _value_end(text, value.start, value.quote, len(text) + 1)


def is_placeholder(value: str) -> bool:
    """True for variables, templates, masks and paths, which only point at a secret."""
    value = value[:PREVIEW].strip()
    return not value or value.startswith(REDACTED) or bool(regex(_PLACEHOLDER).match(value))


def has_letter_and_digit(value: str) -> bool:
    return bool(regex(r"\d").search(value) and regex(r"[A-Za-z]").search(value))


def looks_generated(value: str) -> bool:
    """True if a long value switches between digits and cases more often than words do."""
    value = value[:PREVIEW]
    if len(value) < 16 or not regex(r"[\w+/=.~%:|-]++$").match(value):
        return False
    switches = regex(r"[a-z](?=[A-Z0-9])|[0-9](?=[A-Za-z])|[A-Z](?=[0-9]|[A-Z][a-z])")
    return len(switches.findall(value)) * 5 > len(value)


def is_hash_or_uuid(value: str) -> bool:
    pattern = r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    return bool(regex(pattern).fullmatch(value))
