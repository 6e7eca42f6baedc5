"""Values that are secret because of their name: assignments, fields, flags and headers."""

import re
from collections.abc import Iterator

from sessrec.redaction.assignments import assigned_span, span_after_space
from sessrec.redaction.calls import fallback_span, next_argument_span, only_argument_span
from sessrec.redaction.labels import is_label
from sessrec.redaction.name_kinds import NameKind, could_be_secret, kind_in_context
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, lower_in_place, name_ending_at, regex

NAME_HINTS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "sess", "sig"),
    *("salt", "phrase", "mnemonic"),
)

_NAME_AND_SEPARATOR = rf"""(?x)
    (?:{"|".join(NAME_HINTS)}) [\w-]{{0,40}}+ (?P<name_end>)
    (?: \\{{0,7}}["']? ,? \s{{1,40}}+ \\?["']?value\\?["']? (?P<paired>[:=])     # name: X, value: Y
      | (?:\\{{0,7}}["']\]?|\*\*|`)? [ \t]{{0,40}}+
        (?: :[ ]?&?[a-z][\w\[\]| ]{{1,30}}?[ ]=(?=[ ]["'])                      # name: str = "Y"
          | (?P<operator>:=|=>|[?+]=|=(?![=~])|:(?!:)(?:\*\*(?=[ ]))?) )
      | (?P<fallback>(?:\\{{0,7}}["'][)\]])?[ ](?:\|\||\?[?:]|or)[ ]) (?=\\{{0,7}}["'])
      | (?P<tag>>) (?=[^<\n]{{1,200}}+</)
      | (?P<space>[ \t]{{1,40}}+(?!,)(?:(?:is|provided):?[ ]|\\\r?\n)?)
      | (?P<argument>(?:\\{{0,7}}["'`])?[ ]?,\s{{0,40}}+) (?=[bu@]?\\{{0,7}}["'`])
      | (?P<call>\() (?=\\{{0,7}}["'`])
    ) [ \t]{{0,40}}+
"""


def _element_span(kind: NameKind, text: str, name_start: int, start: int) -> Span | None:
    """As in `<password>x</password>`."""
    if not text.endswith("<", 0, name_start):
        return None
    end = text.index("<", start)
    content = text[start:end]
    if is_placeholder(content) or not could_be_secret(kind, content):
        return None
    if " " in content and is_label(content, is_field=True):
        return None
    return start, end


def _shell_default_span(kind: NameKind, text: str, name_end: int) -> Span | None:
    """As in `${PASSWORD:-x}`."""
    default = regex(r":?[-=]([^}\s]{1,200}+)\}").match(text, name_end)
    if not default or is_placeholder(default[1]) or not could_be_secret(kind, default[1]):
        return None
    return default.span(1)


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
        return next_argument_span(kind, name, text, name_start, match.end())
    if match["fallback"]:
        return fallback_span(kind, name, text, match.end())
    if match["call"]:
        return only_argument_span(kind, name, text, match.end())
    if match["space"] and not name.startswith("-"):
        return span_after_space(kind, name, text, match.end())
    return assigned_span(kind, name, separator, text, match.end())


def find_named_secrets(text: str) -> Iterator[Span]:
    lowered = lower_in_place(text)
    names = regex(_NAME_AND_SEPARATOR)
    position = 0
    while True:
        match = names.search(lowered, position)
        if not match:
            return
        position = match.start("name_end")
        name = name_ending_at(text, position)
        kind = kind_in_context(name, text, position - len(name))
        if kind is None:
            continue
        span = _secret_after(kind, name, text, match)
        if span and span[0] < span[1]:
            yield span
            position = span[1]
