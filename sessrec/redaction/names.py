"""Finding values that are secret because of their name: assignments, fields, flags and headers."""

import re
from collections.abc import Iterator

from sessrec.redaction.name_kinds import (
    NameKind,
    could_be_secret,
    kind_in_context,
    kind_of,
    names_a_secret,
    split_name,
)
from sessrec.redaction.phrases import grouped_span, phrase_span
from sessrec.redaction.shapes import password_likeness
from sessrec.redaction.source_code import CODE_WORDS, is_code
from sessrec.redaction.user_patterns import REDACTED, Span
from sessrec.redaction.values import (
    PREVIEW,
    Value,
    closes_a_string,
    is_placeholder,
    looks_generated,
    lower_in_place,
    name_ending_at,
    peek_value,
    regex,
    text_before,
    value_span,
)
from sessrec.redaction.vocabulary import KEY, PASSWORD, mentions, word_set

_FORM_WORDS = word_set(
    "enter please must required invalid incorrect cannot characters match forgot confirm choose "
    "too wrong weak repeat retype"
)
_PUNCTUATION = ".,:;!?¿¡()*…"

_SCHEME = r"(?i)(?:bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|aws4\S{,20}) ++"
_PARAMETERS = r"""(?:[^\r\n\x00"'`\\=]++|=(?:\\?"[^"\s\\;]{1,200}+\\?")?)*+"""
_FIRST_PARAMETER = r"""[\w.%-]{1,100}+=(?!=)\\?"?([^\s;"']{0,200})(;?)"""

# A private key is left to its own rule, which keeps the BEGIN and END lines.
_YAML_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(?!-----)(\S[^\r\n]*+(?:\r?\n\1[^\r\n]++)*)"
_PROSE_CONTINUES = r" [A-Za-z]++(?![\w=:])"
_LITERALS = word_set("true false none null nil undefined yes no on off required optional")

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


def _words(value: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in re.split(r"[ ']", value.lower()) if word]


def _repeats_its_name(name: str, value: str, is_field: bool) -> bool:
    """Tell whether a value only repeats its name, as in `resetPassword: "Reset"`."""
    if value.islower() or not value.isascii() or not value.replace(" ", "").isalpha():
        return False
    if not is_field:
        return value == name and not name.isupper()
    if name.isupper():
        return split_name(value) == split_name(name)
    return set(split_name(value)) <= set(split_name(name))


def _is_form_text(value: str, is_field: bool) -> bool:
    """Tell whether a value is text from a form, such as "Forgot your password?".

    A lone "Password" counts only in a field of a mapping. In an assignment a lone word is a weak
    password, and so is one in lower case anywhere.
    """
    if any(character.isdigit() for character in value) and " " not in value:
        return False
    words = _words(value)
    has_noun = mentions(value.lower(), PASSWORD, KEY)
    has_form_word = not _FORM_WORDS.isdisjoint(words)
    if value[0].islower():
        return has_form_word and has_noun
    if len(words) == 1 and value.isascii():
        return is_field and any(regex(kind).fullmatch(words[0]) for kind in (PASSWORD, KEY))
    return has_form_word or (has_noun and not any(character.isdigit() for character in value))


def _parameters_span(text: str, start: int) -> Span | None:
    """Return the `a=1; b=2` of a Cookie header, or of an Authorization header's scheme."""
    first = regex(_FIRST_PARAMETER).match(text, start)
    if not first or (is_placeholder(first[1]) and not first[2]):
        return None
    parameters = regex(_PARAMETERS).match(text, start)
    return (start, start + len(parameters[0].rstrip())) if parameters else None


def _authorization_span(text: str, start: int) -> Span | None:
    """Return what follows the scheme, as in `Bearer x`."""
    scheme = regex(_SCHEME).match(text, start)
    if not scheme:
        return None
    credential = peek_value(text, scheme.end())
    word = credential.preview
    closes_the_header = credential.quote and not word[:1].isalnum()
    if closes_the_header or is_placeholder(word) or word in CODE_WORDS or names_a_secret(word):
        return None
    return _parameters_span(text, scheme.end()) or value_span(text, credential)


def _is_candidate(kind: NameKind, name: str, separator: str, value: Value) -> bool:
    """Tell whether a value could be a secret, judging by it alone and not its surroundings."""
    word = value.preview
    if is_placeholder(word) or word.lower() in _LITERALS or word.startswith("-----BEGIN"):
        return False
    if REDACTED in word and kind is not NameKind.PASSWORD:
        return False
    plainly_named = separator == "=" or (value.quote and name in ("token", "pass"))
    if kind is NameKind.TOKEN and plainly_named and len(word) >= 8 and " " not in word:
        return True
    return could_be_secret(kind, word)


def _is_label(name: str, separator: str, value: str) -> bool:
    is_field = ":" in separator or "=>" in separator or separator.startswith('" =')
    if _repeats_its_name(name, value, is_field):
        return True
    if name.isupper() or name.startswith("-"):  # A variable or a flag is given the real thing.
        return False
    is_type = is_field and value in ("string", "str")  # As in the example of an API's request.
    return is_type or _is_form_text(value, is_field)


def _quoted_span(kind: NameKind, name: str, separator: str, text: str, value: Value) -> Span | None:
    word = value.preview
    if _is_label(name, separator, word):
        return None
    # `API_KEY = "X-Api-Key"` holds a name; "my-secret" may be the real thing.
    written_as_name = word.isupper() or word.istitle() or word == name.lower()
    is_name = written_as_name and names_a_secret(word.replace("-", "_"))
    if is_name and kind is not NameKind.PASSWORD:
        return None
    return value_span(text, value)


def _flag_span(separator: str, text: str, value: Value) -> Span | None:
    word = value.preview
    if text.endswith("config set --secret ", 0, value.start):  # A switch, before a setting's name.
        return None
    if word.isupper() and names_a_secret(word):  # A usage line's `--token TOKEN`.
        return None
    is_something_else = word.lower().rstrip(".") in CODE_WORDS or word[0] in "-|<>"
    if is_something_else and separator != "=":
        return None
    return grouped_span(text, value.start) or value_span(text, value)


def _bare_span(kind: NameKind, name: str, separator: str, text: str, value: Value) -> Span | None:
    if separator.startswith(("= ", "=\t")) and separator.endswith(" "):
        return None  # `NAME= command` sets nothing.
    word = value.preview
    end = value.start + len(word)
    after = text[end : end + PREVIEW]
    rest_of_line = (word + after).partition("\n")[0].rstrip()
    is_plain_text = not regex(r"[=_{}]|: ").search(rest_of_line)
    if ":" in separator and is_plain_text and _is_label(name, separator, rest_of_line):
        first_word_is_secret = password_likeness(word) or looks_generated(word)
        if not first_word_is_secret:
            return None
    if after.startswith(" ") and (kind is not NameKind.TOKEN or name.isupper()):
        is_setting = kind is NameKind.PASSWORD or name.isupper()
        phrase = phrase_span(name, separator, text, value.start) if is_setting else None
        if spaced := phrase or grouped_span(text, value.start):
            return spaced
    if is_code(name, separator, word, after):
        return None

    may_be_prose = separator != "=" and word.isalpha() and not looks_generated(word)
    if may_be_prose and regex(_PROSE_CONTINUES).match(after):
        return None
    return value_span(text, value)


def _assigned_span(
    kind: NameKind, name: str, separator: str, text: str, position: int
) -> Span | None:
    """Return the secret at `position`, if there is one after this name and separator."""
    if kind in (NameKind.PASSWORD, NameKind.KEY):
        block = regex(_YAML_BLOCK).match(text, position)
        if block:
            return block.span(2)

    value = peek_value(text, position)
    if closes_a_string(text, value):
        return None
    if kind in (NameKind.AUTHORIZATION, NameKind.COOKIE):
        span = _authorization_span(text, value.start) or _parameters_span(text, value.start)
        if span:
            return span
        kind = NameKind.TOKEN

    if not _is_candidate(kind, name, separator, value):
        return None
    if value.quote:
        return _quoted_span(kind, name, separator, text, value)
    if name.startswith("-"):
        return _flag_span(separator, text, value)
    return _bare_span(kind, name, separator, text, value)


def _element_span(kind: NameKind, text: str, name_start: int, start: int) -> Span | None:
    """Return the secret in an element such as `<password>x</password>`."""
    if not text.endswith("<", 0, name_start):
        return None
    end = text.index("<", start)
    content = text[start:end]
    if is_placeholder(content) or not could_be_secret(kind, content):
        return None
    if " " in content and _is_form_text(content, is_field=True):
        return None
    return start, end


def _shell_default_span(kind: NameKind, text: str, name_end: int) -> Span | None:
    """Return the secret in a shell default such as `${PASSWORD:-x}`."""
    default = regex(r":?[-=]([^}\s]{1,200}+)\}").match(text, name_end)
    if not default or is_placeholder(default[1]) or not could_be_secret(kind, default[1]):
        return None
    return default.span(1)


def _is_defined(name: str, value: Value, text: str, match: re.Match[str]) -> bool:
    """Tell whether the words before a name, such as `#define`, give it this value."""
    word = value.preview
    is_plain_word = match["space"] and not value.quote and not regex(r"\d").search(word)
    is_sentence = is_plain_word and (word.isupper() or not name.isupper())
    if is_sentence or match["loose"] == "(":
        return False
    before = text_before(text, match.start("name_end") - len(name), 80)
    return bool(regex(_DEFINITION).search(before))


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
    is_setter = match["loose"] == "(" and name.startswith(("set", "with"))
    is_header = kind in (NameKind.AUTHORIZATION, NameKind.COOKIE) and " " in word
    is_defined = _is_defined(name, value, text, match)
    if not (is_setter or is_header or is_defined or name.startswith("--")) or word == "not set":
        return None
    if _is_form_text(word, is_field=not name.isupper()):
        return None
    return _assigned_span(kind, name, "=", text, match.end())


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
    return _assigned_span(kind, name, separator, text, match.end())


def _starts_of(hints: set[str], lowered: str) -> list[int]:
    """List where the hints occur, in order. That is much quicker than a search for the pattern."""
    starts = []
    for hint in hints:
        start = lowered.find(hint)
        while start >= 0:
            starts.append(start)
            start = lowered.find(hint, start + 1)
    return sorted(starts)


def find_named_secrets(text: str, hints: set[str]) -> Iterator[Span]:
    """Yield the values that follow a secret's name, given the `hints` that the text has."""
    hints = hints.intersection(NAME_HINTS)
    if not hints:
        return
    lowered = lower_in_place(text)
    names = regex(_NAME_AND_SEPARATOR)
    position = 0
    for start in _starts_of(hints, lowered):
        match = names.match(lowered, start) if start >= position else None
        if not match:
            continue
        position = match.start("name_end")
        name = name_ending_at(text, position)
        kind = kind_in_context(name, text, position - len(name))
        if kind is None:
            continue
        span = _secret_after(kind, name, text, match)
        if span and span[0] < span[1]:
            yield span
            position = span[1]
