"""Whether the value that follows a secret's name is a secret, and where it ends."""

from sessrec.redaction.headers import authorization_span, cookie_span
from sessrec.redaction.name_kinds import NameKind, could_be_secret, names_a_secret, word_set
from sessrec.redaction.source_code import CODE_WORDS, is_code
from sessrec.redaction.user_patterns import REDACTED, Span
from sessrec.redaction.values import (
    PREVIEW,
    Value,
    has_letter_and_digit,
    is_placeholder,
    looks_generated,
    peek_value,
    regex,
    value_span,
)

# A private key is left to its own rule, which keeps the BEGIN and END lines.
_YAML_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(?!-----)(\S[^\r\n]*+(?:\r?\n\1[^\r\n]++)*)"
_PROSE_CONTINUES = r" [A-Za-z]++(?![\w=:])"
_PHRASE = r"(?m)[^\s.]{1,40}+(?: [^\s.#]{1,40}+){1,11}(?=\r?$| #)"
_AFTER_A_STRING = r"[,;)\]}](?:[\s,;:.)\]]|$)| ++[-+%,)]|\\n"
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


def _quoted_span(kind: NameKind, name: str, text: str, value: Value) -> Span | None:
    word = value.preview
    # In `input("Password: ") or ""` the quote closes a string; it doesn't open one.
    if regex(_AFTER_A_STRING).match(word):
        return None
    # `API_KEY = "X-Api-Key"` holds a name; "my-secret" may be the real thing.
    written_as_name = word.isupper() or word.istitle() or word == name.lower()
    is_name = written_as_name and names_a_secret(word.replace("-", "_"))
    if is_name and kind is not NameKind.PASSWORD:
        return None
    return value_span(text, value)


def _flag_span(separator: str, text: str, value: Value) -> Span | None:
    word = value.preview
    if word.isupper() and names_a_secret(word):  # A usage line's `--token TOKEN`.
        return None
    is_something_else = word.lower().rstrip(".") in CODE_WORDS or word[0] in "-|<>"
    if is_something_else and separator != "=":
        return None
    return value_span(text, value)


def _passphrase_span(text: str, position: int, label: str) -> Span | None:
    """Several words after an indented YAML key, unless they read like a parameter's description."""
    phrase = regex(_PHRASE).match(text, position)
    if not phrase or not text.endswith(f"  {label}", 0, position):
        return None
    for word in phrase[0].lower().split():
        if word in CODE_WORDS or names_a_secret(word):
            return None
    return phrase.span()


def _bare_span(kind: NameKind, name: str, separator: str, text: str, value: Value) -> Span | None:
    if separator.startswith(("= ", "=\t")) and separator.endswith(" "):
        return None  # `NAME= command` sets nothing.
    word = value.preview
    end = value.start + len(word)
    after = text[end : end + PREVIEW]
    if is_code(name, separator, word, after):
        return None

    may_be_prose = separator != "=" and word.isalpha() and not looks_generated(word)
    if may_be_prose and kind is NameKind.PASSWORD:
        phrase = _passphrase_span(text, value.start, name + separator)
        if phrase:
            return phrase
    if may_be_prose and regex(_PROSE_CONTINUES).match(after):
        return None
    return value_span(text, value)


def _header_span(kind: NameKind, text: str, value: Value) -> Span | None:
    if kind is NameKind.COOKIE:
        return cookie_span(text, value.start)
    return authorization_span(text, value.start)


def assigned_span(
    kind: NameKind, name: str, separator: str, text: str, position: int
) -> Span | None:
    """The secret at `position`, if there is one after this name and separator."""
    if kind in (NameKind.PASSWORD, NameKind.KEY):
        block = regex(_YAML_BLOCK).match(text, position)
        if block:
            return block.span(2)

    value = peek_value(text, position)
    if kind in (NameKind.AUTHORIZATION, NameKind.COOKIE):
        span = _header_span(kind, text, value)
        if span:
            return span
        kind = NameKind.TOKEN

    if not _is_candidate(kind, name, separator, value):
        return None
    if value.quote:
        return _quoted_span(kind, name, text, value)
    if name.startswith("-"):
        return _flag_span(separator, text, value)
    return _bare_span(kind, name, separator, text, value)


def _looks_like_password(word: str) -> bool:
    return len(word) >= 6 and has_letter_and_digit(word) and not regex(r"[(\[=/]").search(word)


def span_after_space(kind: NameKind, name: str, text: str, position: int) -> Span | None:
    """After a mere space, as in .netrc, SQL, `ENV NAME x` and "my password is x"."""
    if kind is NameKind.VAGUE:
        return None
    value = peek_value(text, position)
    word = value.preview
    if is_placeholder(word) or " " in word or REDACTED in word:
        return None
    if kind is NameKind.PASSWORD:
        is_sql = name == "PASSWORD" and value.quote == "'"
        if is_sql or _looks_like_password(word):
            return value_span(text, value)
    if could_be_secret(NameKind.VAGUE, word):
        return value_span(text, value)
    return None
