"""The secret part of an Authorization or Cookie header, which can be several words long."""

from sessrec.redaction.name_kinds import names_a_secret
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, looks_generated, peek_value, regex, value_span

_AUTH_SCHEME = (
    r"(?i)(?:bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|aws4\S{,20})"
)
_HEADER_REST = r"""(?:[^\r\n\x00"'`\\=]++|=(?:\\?"[^"\s\\;]{1,200}+\\?")?)*"""
_OTHER_SCHEME = r"[A-Za-z][\w-]{0,30}+ "
_PARAMETER = r"\w{1,40}+=[^=\s]"
_FIRST_COOKIE = r"""[\w.%-]{1,100}+=\\?"?([^\s;"']{0,200})"""


def _rest_of_header(text: str, start: int) -> Span | None:
    rest = regex(_HEADER_REST).match(text, start)
    if not rest:
        return None
    return start, start + len(rest[0].rstrip())


def cookie_span(text: str, start: int) -> Span | None:
    cookie = regex(_FIRST_COOKIE).match(text, start)
    if not cookie:
        return None
    more_follow = text.startswith(";", cookie.end())
    if is_placeholder(cookie[1]) and not more_follow:
        return None
    return _rest_of_header(text, start)


def _credential_span(text: str, start: int) -> Span | None:
    """What follows a scheme that we know."""
    if regex(_PARAMETER).match(text, start):  # Digest and AWS send parameters.
        return _rest_of_header(text, start)
    credential = peek_value(text, start)
    closes_the_header = credential.quote and not regex(r"\w").match(credential.preview)
    if closes_the_header or is_placeholder(credential.preview):
        return None
    if credential.preview.lower() in CODE_WORDS or names_a_secret(credential.preview):
        return None
    return value_span(text, credential)


def authorization_span(text: str, start: int) -> Span | None:
    scheme = regex(rf"{_AUTH_SCHEME} {{1,40}}+").match(text, start)
    if scheme:
        return _credential_span(text, scheme.end())

    scheme = regex(_OTHER_SCHEME).match(text, start)
    if not scheme:
        return None
    credential = peek_value(text, scheme.end())
    if not looks_generated(credential.preview):
        return None
    return value_span(text, credential)
