"""Keys in a URL's query, where services give them names that say little: `appid`, `k`, `code`."""

from collections.abc import Iterator

from sessrec.redaction.name_kinds import (
    NameKind,
    describes_a_value,
    is_harmless,
    kind_of,
    split_name,
    word_set,
)
from sessrec.redaction.shapes import is_identifier, is_typed_id, looks_random
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import regex

_QUERY = r"""\?(?=[\w.\[\]-]{1,60}+=)(?:[^\s\x00"'`<>\\)]|\\u0026|\\(?=&))*+"""
_PARAMETER = r"(?:[?&#]|\\u0026)(?:amp;)?([\w.-]{1,60}+)=([\w+/=.~%-]{16,}+)"
# Compared with the name in lower case and without its separators.
_CREDENTIAL_NAME = (
    r".*(?:appid|applicationid|apiid|appcode|authcode|accesscode|accessid|licen[sc]e|signature)"
    r"|k|ak|sk|tk|api|app|access|code|sig|sign|hmac|jwt|otp|ticket|sid|pat|creds?"
)
_API_ADDRESS = r"\bapis?[./-]|apis\.|/v\d++[/.]"
_PUBLIC_WORDS = word_set(
    "v ver version rev ref q query search filter cursor after before since until from to next "
    "start end offset marker page state nonce challenge slug user account project session thread "
    "conversation trace request utm base head tag branch cb t ts"
)


def _says_credential(name: str) -> bool:
    joined = regex(r"[^a-z]").sub("", name.lower())
    return bool(regex(_CREDENTIAL_NAME).fullmatch(joined))


def _is_public(name: str) -> bool:
    words = split_name(name)
    if not words or describes_a_value(words[-1]) or words[-1].endswith("id"):
        return True
    return not _PUBLIC_WORDS.isdisjoint(words)


def _carries_key(name: str, value: str, is_api: bool) -> bool:
    if not looks_random(value) or is_typed_id(value):
        return False
    if _says_credential(name):
        return True
    if name.lower().endswith(("key", "token")):
        return not is_harmless(name) and kind_of(name) is not NameKind.LOOKUP
    return is_api and not _is_public(name) and not is_identifier(value)


def find_query_keys(text: str) -> Iterator[Span]:
    for query in regex(_QUERY).finditer(text):
        before = text[max(query.start() - 200, 0) : query.start()]
        address = before.rpartition(" ")[2].rpartition("\n")[2]
        is_api = bool(regex(_API_ADDRESS).search(address))
        for parameter in regex(_PARAMETER).finditer(text, query.start(), query.end()):
            value = parameter[2].rstrip(".")
            if _carries_key(parameter[1], value, is_api):
                yield parameter.start(2), parameter.start(2) + len(value)
