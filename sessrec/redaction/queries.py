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

# A URL is often built from pieces, so a parameter needs no address before it.
_PARAMETER = r"{}(?:amp;)?([\w.-]{{1,60}}+)=([\w+/=.~%-]{{16,}}+)"
QUERY_SEPARATORS = (("?", r"\?"), ("&", "&"), ("\\u0026", r"\\u0026"))
# The same key before it is put into the URL, or in a URL that is itself a parameter.
APP_ID = r"""(?i)appid(?:%3D|\\?["']? ?[:=] ?\\?["']?)([0-9a-f]{32})(?![\w-])"""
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


def _follows_api_address(text: str, position: int) -> bool:
    before = text[max(position - 300, 0) : position]
    url = before.rpartition(" ")[2].rpartition("\n")[2]
    address = url.partition("?")[0]
    return bool(regex(_API_ADDRESS).search(address))


def find_query_keys(separator: str, text: str) -> Iterator[Span]:
    for parameter in regex(_PARAMETER.format(separator)).finditer(text):
        value = parameter[2].rstrip(".")
        is_api = _follows_api_address(text, parameter.start())
        if _carries_key(parameter[1], value, is_api):
            yield parameter.start(2), parameter.start(2) + len(value)
