"""Where a value ends, and whether it looks like a secret or only stands for one."""

import functools
import re
from typing import NamedTuple

from sessrec.redaction.user_patterns import REDACTED, Span

# A value is judged by this many characters and read in full only if it is then redacted. Reading
# every rejected value to its end would be quadratic on `token=token=token=...`.
PREVIEW = 200

_LONGEST_NAME = 80
# Stops short of the letter in an escape such as `\n`.
_NAME_BACKWARDS = r"(?:[\w-](?!\\)|[^nrt\W])*"
_OPENING_QUOTE = r"""(?:[bfru$@](?=["']))?("{3}(?!")|'{3}(?!')|\\{0,7}["']|`)"""
# A backslash ends a bare value only as an escaped line break or quote, and a quote only if it
# closes the string around the value.
_BARE = (
    r"""(?:[^\s\x00"'`\\&;,]++|\\++(?![nrt"'\r\n]) ?"""
    r"""|["'`](?=\w)|[&;,](?![\w.-]{1,40}+=|amp;)(?=[^\s\x00&;"'\\]))*"""
)
_AFTER_A_STRING = r"[,;)\]}](?:[\s,;:.)\]]|$)| ++[-+%,)|]|\\n"
_PLACEHOLDER = r"""(?x)
    \$(?:[A-Z_][A-Z0-9_]*+|[a-z_][A-Za-z_]*+|[0-9@*])(?![\w!#%^*]) | \$[{(] | \#\{
  | \{\{ | \{[\w.!:\[\]'"()]*+\}$ | %(?:\(\w++\))?[srv]$ | <[\w .:/|-]++> | <[a-zA-Z-]++$
  | %\w++%(?:%~?\d)?$
  | (?:(?=[\x00-\x7f])\W){1,3}$ | [*xX.\u2022\u2026]++$ | [\w-]{1,12}(?:\.\.\.|\u2026)$
  | (?i:(?:your|insert)[-_ ][a-z_ -]++$) | [\w-]{1,12}[_-][xX]{4,}+$ | fileb?://
  | (?:~|\.\.?)/ | /[a-z0-9_.-]++(?:/[\w.-]*+)+$ | /Users/ | [A-Z]:\\
  | \(?(?:\.[*+]|\[\^|\[\w-\w|\\++[SswdK|(1]|\(\?) | \|[\w|=]*+\)?$  # a search's pattern
"""


@functools.cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, since most runs of the worker need few rules or none."""
    return re.compile(pattern, re.ASCII)


class Value(NamedTuple):
    start: int
    quote: str
    preview: str


@functools.cache
def _body_pattern(quote: str) -> str:
    """Return the pattern for the contents of a value that opens with this quote."""
    if not quote:
        return _BARE
    if len(quote) == 1:
        return rf"(?:[^{quote}\\\r\n\x00]++|\\.|{quote}{quote}(?=\w))*"
    if quote[0] == "\\":
        # Inside JSON, a quote that belongs to the value has more backslashes than its delimiter.
        closing = rf"\\{{0,{len(quote) - 1}}}{quote[-1]}"
        return rf"(?:[^{quote[-1]}\\\r\n\x00]++|(?!{closing})\\++.)*"
    return rf"(?:[^{quote[0]}]++|(?!{quote}).)*"


def _value_end(text: str, start: int, quote: str, limit: int) -> int:
    body = regex(_body_pattern(quote)).match(text, start, limit)
    if not body:
        return start
    if quote or body.end() >= limit:
        return body.end()
    value = body[0]
    if "(" in value or "[" in value or "{" in value:
        return body.end()
    # Closing brackets with no opening one belong to the code around the value.
    return start + len(value.rstrip(")]}"))


def peek_value(text: str, position: int) -> Value:
    """Read the start of the value at `position`, and its opening quote if it has one."""
    start = position
    quote = ""
    opening = regex(_OPENING_QUOTE).match(text, position)
    if opening:
        start = opening.end()
        quote = opening[1]
    end = _value_end(text, start, quote, start + PREVIEW)
    return Value(start, quote, text[start:end])


def value_span(text: str, value: Value) -> Span:
    """Return the whole value, without its quotes. An unclosed one ends with the line."""
    return value.start, _value_end(text, value.start, value.quote, len(text) + 1)


def is_placeholder(value: str) -> bool:
    """Tell whether a value only points at a secret, as a variable, a template or a path does."""
    value = value[:PREVIEW].strip()
    if not value or value.startswith(REDACTED):
        return True
    return bool(regex(_PLACEHOLDER).match(value))


def has_letter_and_digit(value: str) -> bool:
    return bool(regex(r"\d").search(value) and regex(r"[A-Za-z]").search(value))


def looks_generated(value: str) -> bool:
    """Tell whether a long value switches between digits and cases more often than words do."""
    value = value[:PREVIEW]
    if len(value) < 16 or not regex(r"[\w+/=.~%:|-]++$").match(value):
        return False
    switches = regex(r"[a-z](?=[A-Z0-9])|[0-9](?=[A-Za-z])|[A-Z](?=[0-9]|[A-Z][a-z])")
    return len(switches.findall(value)) * 5 > len(value)


@functools.cache
def _class_table(marked: str, plain: str) -> bytes:
    table = bytearray(b" " * 256)
    for pattern, code in ((plain, "a"), (marked, "1")):
        for character in re.findall(pattern, "".join(map(chr, range(256))), re.ASCII):
            table[ord(character)] = ord(code)
    return bytes(table)


def character_classes(text: str, marked: str, plain: str) -> bytes:
    """Return a byte for each character: `1` if it is `marked`, `a` if `plain`, or else a space.

    A search for a literal in these bytes is many times faster than one for a class in the text.
    """
    # Characters beyond Latin-1 become "?", so a real one is given another code first.
    data = text.replace("?", "~").encode("latin-1", "replace").replace(b"?", b" ")
    return data.translate(_class_table(marked, plain))


def text_before(text: str, position: int, length: int) -> str:
    """Return up to `length` characters before `position`, with escaped line breaks as real ones."""
    return text[max(position - length, 0) : position].replace("\\n", "\n")


def closes_a_string(text: str, value: Value) -> bool:
    """Tell whether the value's quote ends an earlier string, as in `grep 'password=' src`."""
    if not value.quote or value.preview[:1].isalnum():
        return False
    line = text_before(text, value.start - len(value.quote), PREVIEW).rpartition("\n")[2]
    _, quote, inside = line.rpartition(value.quote[-1])
    follows_a_closed_string = regex(r"[\s,:;=)\]}]|(?:s|t|ll|re|ve) ").match(inside)
    if quote and not follows_a_closed_string:
        return True
    return bool(regex(_AFTER_A_STRING).match(value.preview))


def lower_in_place(text: str) -> str:
    # U+0130 is the one character that lower() makes longer, which would shift the offsets.
    return text.replace("\u0130", "?").lower()


def name_ending_at(text: str, end: int) -> str:
    """Return the name that ends at this position."""
    # Matched backwards from its end, since a name may begin well before its hint.
    start = max(end - _LONGEST_NAME, 0)
    backwards = regex(_NAME_BACKWARDS).match(text[start:end][::-1])
    if not backwards:
        return ""
    return backwards[0][::-1]
