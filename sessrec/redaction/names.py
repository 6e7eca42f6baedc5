"""Values that are secret because of their name: assignments, fields, flags and headers."""

import re
from collections.abc import Iterator

from sessrec.redaction.assignments import assigned_span
from sessrec.redaction.labels import is_label
from sessrec.redaction.name_kinds import NameKind, could_be_secret, kind_in_context, kind_of
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import (
    is_placeholder,
    lower_in_place,
    name_ending_at,
    peek_value,
    regex,
    text_before,
)

NAME_HINTS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "sess"),
    *("salt", "phrase", "mnemonic"),
)

_NAME_AND_SEPARATOR = rf"""(?x)
    (?:{"|".join(NAME_HINTS)}) [\w-]{{0,40}}+ (?P<name_end>)
    (?: \\{{0,7}}["']? ,? \s{{1,40}}+ \\?["']?value\\?["']? (?P<paired>[:=])     # name: X, value: Y
      | (?:\\{{0,7}}["']\]?|\*\*|`)? [ \t]{{0,40}}+
        (?: :[ ]?&?[a-z][\w\[\]| ]{{1,30}}?[ ]=(?=[ ]["'])                      # name: str = "Y"
          | (?P<operator>:=|=>|[?+]=|=(?![=~])|:(?!:)(?:\*\*(?=[ ]))?) )
      | (?P<tag>>) (?=[^<\n]{{1,200}}+</)
      | (?P<loose> (?:\\{{0,7}}["'`][)\]]?)? (?:[ ]?,\s{{0,40}}+|[ ](?:\|\||\?[?:]|or)[ ]) | \( )
        (?=[bu@]?\\{{0,7}}["'`])                                                # 'X', 'Y'
      | (?P<space>[ \t]{{1,40}}+(?!,)(?:\\\r?\n)?)
    ) [ \t]{{0,40}}+
"""
# What comes before a name whose value follows after a mere space or comma.
_DEFINITION = r"""(?x)
    (?: \#define | \bENV | \bsetx | \bset[ ]-[gUl]?x
      | (?i:config(?:ure)?|env|variable) [ :] (?:set|--global) ) [ ] [\w./:-]*+ \Z
  | (?i:with|encrypted|login[ ]\S++) [ ] \Z
  | (?i:\b(?:define|set|put|getenv|env|fetch|with)[a-z]*+) (?:[ ]?\(\s*+|[ ]:)
    (?:["']\w++["'],[ ])? \\*+["'`]? [\w.]*+ \Z
  | \benv\. \Z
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


def _defined_span(kind: NameKind, name: str, text: str, match: re.Match[str]) -> Span | None:
    """Return the value in a definition with no `=`, as in `define('DB_PASSWORD', 'x')`."""
    value = peek_value(text, match.end())
    word = value.preview
    if (
        not word
        or word.lower() in CODE_WORDS
        or word[0] == "-"
        or (kind_of(word) and word.isupper())
    ):
        return None
    before = text_before(text, match.start("name_end") - len(name), 80)
    is_setter = match["loose"] == "(" and name.startswith(("set", "with"))
    is_header = kind in (NameKind.AUTHORIZATION, NameKind.COOKIE) and " " in word
    is_defined = match["loose"] != "(" and regex(_DEFINITION).search(before)
    if match["space"] and not value.quote and not regex(r"\d").search(word):
        is_defined = is_defined and name.isupper() and not word.isupper()  # Else it is a sentence.
    if not (is_setter or is_header or is_defined or name.startswith("--")) or word == "not set":
        return None
    if is_label(word, is_field=not name.isupper()):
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
    if match["loose"] or (match["space"] and not name.startswith("-")):
        return _defined_span(kind, name, text, match)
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
