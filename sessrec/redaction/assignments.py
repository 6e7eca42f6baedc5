"""Whether the value that follows a secret's name is a secret, and where it ends."""

from sessrec.redaction.headers import authorization_span, parameters_span
from sessrec.redaction.labels import is_label, repeats_its_name
from sessrec.redaction.name_kinds import NameKind, could_be_secret, names_a_secret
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
    peek_value,
    regex,
    value_span,
)
from sessrec.redaction.vocabulary import word_set

# A private key is left to its own rule, which keeps the BEGIN and END lines.
_YAML_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(?!-----)(\S[^\r\n]*+(?:\r?\n\1[^\r\n]++)*)"
_PROSE_CONTINUES = r" [A-Za-z]++(?![\w=:])"
_LITERALS = word_set("true false none null nil undefined yes no on off required optional")


def _is_candidate(kind: NameKind, name: str, separator: str, value: Value) -> bool:
    """Judged by the value alone, before what surrounds it."""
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
    if repeats_its_name(name, value, is_field):
        return True
    if name.isupper() or name.startswith("-"):  # A variable or a flag is given the real thing.
        return False
    is_type = is_field and value in ("string", "str")  # As in the example of an API's request.
    return is_type or is_label(value, is_field)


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


def assigned_span(
    kind: NameKind, name: str, separator: str, text: str, position: int
) -> Span | None:
    """The secret at `position`, if there is one after this name and separator."""
    if kind in (NameKind.PASSWORD, NameKind.KEY):
        block = regex(_YAML_BLOCK).match(text, position)
        if block:
            return block.span(2)

    value = peek_value(text, position)
    if closes_a_string(text, value):
        return None
    if kind in (NameKind.AUTHORIZATION, NameKind.COOKIE):
        span = authorization_span(text, value.start) or parameters_span(text, value.start)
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
