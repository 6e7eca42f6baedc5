"""Values that are secret because of their name: assignments, fields, flags and headers."""

import re
from collections.abc import Iterator

from sessrec.redaction.assignments import assigned_span, span_after_space
from sessrec.redaction.name_kinds import NameKind, could_be_secret, kind_of
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, peek_value, regex

NAME_HINTS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie", "sess", "sig")

_NAME_AND_SEPARATOR = rf"""(?x)
    (?:{"|".join(NAME_HINTS)}) [\w-]{{0,40}}+ (?P<name_end>)
    (?: \\{{0,7}}["']? ,? \s{{1,40}}+ \\?["']?value\\?["']? (?P<paired>[:=])     # name: X, value: Y
      | (?:\\{{0,7}}["']\]?|\*\*|`)? [ \t]{{0,40}}+
        (?: :[ ]?&?[a-z][\w\[\]| ]{{1,30}}?[ ]=(?=[ ]["'])                      # name: str = "Y"
          | (?P<operator>:=|=>|[?+]=|=(?![=~])|:(?!:)(?:\*\*(?=[ ]))?) )
      | (?P<tag>>) (?=[^<\n]{{1,200}}+</)
      | (?P<space>[ \t]{{1,40}}+(?:(?:is|provided):?[ ]|\\\r?\n)?)
      | (?P<argument>["'],[ ]?)(?=["'])
    ) [ \t]{{0,40}}+
"""
# Stops short of the letter in an escape such as `\n`.
_NAME_BACKWARDS = r"(?:[\w-](?!\\)|[^nrt\W])*"
_LONGEST_NAME = 80
_KEYS_IN_WORDS = ("api key", "secret key", "access key")


def _name_ending_at(text: str, end: int) -> str:
    # Matched backwards from its end, since a name may begin well before its hint.
    start = max(end - _LONGEST_NAME, 0)
    backwards = regex(_NAME_BACKWARDS).match(text[start:end][::-1])
    if not backwards:
        return ""
    return backwards[0][::-1]


def _element_span(kind: NameKind, text: str, name_start: int, start: int) -> Span | None:
    """As in `<password>x</password>`."""
    if not text.endswith("<", 0, name_start):
        return None
    end = text.index("<", start)
    content = text[start:end]
    if is_placeholder(content) or not could_be_secret(kind, content):
        return None
    return start, end


def _shell_default_span(kind: NameKind, text: str, name_end: int) -> Span | None:
    """As in `${PASSWORD:-x}`."""
    default = regex(r":?[-=]([^}\s]{1,200}+)\}").match(text, name_end)
    if not default or is_placeholder(default[1]) or not could_be_secret(kind, default[1]):
        return None
    return default.span(1)


def _argument_span(kind: NameKind, name: str, text: str, match: re.Match[str]) -> Span | None:
    """As in ["--password", "x"] and getenv("DB_PASSWORD", "x"), but not a list of names."""
    lowered = match.string
    name_start = match.start("name_end") - len(name)
    is_call = regex(r"(?:env|get|default)\(.$").search(lowered, max(name_start - 10, 0), name_start)
    if not is_call and not name.startswith("--"):
        return None
    if peek_value(text, match.end()).preview.startswith("-"):
        return None
    return assigned_span(kind, name, "=", text, match.end())


def _secret_after(kind: NameKind, name: str, text: str, match: re.Match[str]) -> Span | None:
    name_end = match.start("name_end")
    name_start = name_end - len(name)
    separator = text[name_end : match.end()]
    if separator.startswith(":") and (name == "PASS" or text.endswith("/", 0, name_start)):
        return None  # A test's verdict, or a file name as in `/etc/passwd:12:` from grep.
    if match["tag"]:
        return _element_span(kind, text, name_start, match.end())
    if text.endswith("${", 0, name_start):
        return _shell_default_span(kind, text, name_end)
    if match["argument"]:
        return _argument_span(kind, name, text, match)
    if match["space"] and not name.startswith("-"):
        return span_after_space(kind, name, text, match.end())
    return assigned_span(kind, name, separator, text, match.end())


def find_named_secrets(text: str) -> Iterator[Span]:
    # U+0130 is the one character that lower() makes longer, which would shift the offsets.
    lowered = text.replace("\u0130", "?").lower()
    names = regex(_NAME_AND_SEPARATOR)
    position = 0
    while True:
        match = names.search(lowered, position)
        if not match:
            return
        position = match.start("name_end")
        name = _name_ending_at(text, position)
        kind = kind_of(name)
        if lowered.endswith(_KEYS_IN_WORDS, 0, position):
            kind = NameKind.KEY
        if kind is None:
            continue
        span = _secret_after(kind, name, text, match)
        if span and span[0] < span[1]:
            yield span
            position = span[1]
