"""A secret's name and its value as arguments: `define('DB_PASSWORD', 'x')`, `setPassword("x")`."""

from sessrec.redaction.assignments import assigned_span
from sessrec.redaction.labels import is_label
from sessrec.redaction.name_kinds import NameKind, kind_of, split_name, word_set
from sessrec.redaction.shapes import looks_like_password, looks_random
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import peek_value, regex

# The function whose argument is being read. Ruby needs no brackets.
_CALLEE = r"""(?x) (?<!\w) (\w{1,40}+) !? (?:[ ]?\(\s{0,40}+|[ ])
    (?: (?<=set\() ["'][\w.-]++["'],[ ]? )?  # A section, as in an INI file.
    (?:\\{0,7}["'`]|:) [\w.:/-]*+ \Z
"""
_HEADER_VALUE = r"(?i:bearer|basic|token) \S|[\w.-]++=\S"
_LOOK_BACK = 120
# Getters are here because their second argument is a default.
_STORING_VERBS = word_set(
    "define set setenv putenv setdefault put add append insert store with option config property "
    "env getenv get fetch header entry of const"
)


def _stores_its_arguments(text: str, name_start: int) -> bool:
    callee = regex(_CALLEE).search(text, max(name_start - _LOOK_BACK, 0), name_start)
    return callee is not None and not _STORING_VERBS.isdisjoint(split_name(callee[1]))


def _names_a_field(word: str) -> bool:
    """As in a list of names, where `oauth2_token` may follow `password`."""
    is_plain = bool(
        regex(r"[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++|[a-z]++\d?(?:_[a-z]++\d{0,3})++").fullmatch(word)
    )
    is_numbered = bool(
        regex(r"(?:password|address|line|sha|md|utf|base|u?int)-?\d{1,3}").fullmatch(word)
    )
    return is_plain or is_numbered


def next_argument_span(
    kind: NameKind, name: str, text: str, name_start: int, position: int
) -> Span | None:
    """The argument at `position`, which follows one that is a secret's name."""
    is_symbol = text.endswith((" :", "(:"), 0, name_start)
    if text[name_start + len(name)] in " ," and not is_symbol:
        return None  # A variable. Ruby's symbols are the only names without quotes.
    word = peek_value(text, position).preview
    if not word or word.startswith("-") or word in CODE_WORDS:
        return None
    if name.startswith("--"):
        return assigned_span(kind, name, "=", text, position)
    if is_label(word, is_field=not name.isupper()):
        return None

    if _stores_its_arguments(text, name_start):
        is_another_name = word.isidentifier() and word.isupper() and kind_of(word) is not None
        is_secret = not is_another_name
    elif kind in (NameKind.AUTHORIZATION, NameKind.COOKIE):
        is_secret = bool(regex(_HEADER_VALUE).match(word))
    else:
        # Anything else may be a list of names, so the value must speak for itself.
        could_be_password = kind in (NameKind.PASSWORD, NameKind.KEY) and looks_like_password(word)
        is_secret = looks_random(word) or (could_be_password and " " not in word)
        is_secret = is_secret and not _names_a_field(word)
    if not is_secret:
        return None
    return assigned_span(kind, name, "=", text, position)


def fallback_span(kind: NameKind, name: str, text: str, position: int) -> Span | None:
    """The default of an environment variable, as in `getenv('DB_PASSWORD') ?: 'x'`."""
    word = peek_value(text, position).preview
    if not name.isupper() or " " in word or word.lower() in CODE_WORDS:
        return None
    return assigned_span(kind, name, "=", text, position)


def only_argument_span(kind: NameKind, name: str, text: str, position: int) -> Span | None:
    """The argument of a function that is itself named after a secret."""
    value = peek_value(text, position)
    closing = value.start + len(value.preview) + len(value.quote)
    if not text.startswith(")", closing):
        return None
    is_setter = split_name(name)[0] in ("set", "with")
    is_builder = name.lower() in ("password", "apikey") and looks_like_password(value.preview)
    if not is_setter and not is_builder and not looks_random(value.preview):
        return None
    return assigned_span(kind, name, "=", text, position)
