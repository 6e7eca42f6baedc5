"""The secret part of an Authorization or Cookie header, which can be several words long."""

from sessrec.redaction.name_kinds import names_a_secret
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, peek_value, regex, value_span

_SCHEME = r"(?i)(?:bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|aws4\S{,20}) ++"
_PARAMETERS = r"""(?:[^\r\n\x00"'`\\=]++|=(?:\\?"[^"\s\\;]{1,200}+\\?")?)*+"""
_FIRST_PARAMETER = r"""[\w.%-]{1,100}+=(?!=)\\?"?([^\s;"']{0,200})(;?)"""


def parameters_span(text: str, start: int) -> Span | None:
    """Return the `a=1; b=2` of a Cookie header, or of an Authorization header's scheme."""
    first = regex(_FIRST_PARAMETER).match(text, start)
    if not first or (is_placeholder(first[1]) and not first[2]):
        return None
    parameters = regex(_PARAMETERS).match(text, start)
    return (start, start + len(parameters[0].rstrip())) if parameters else None


def authorization_span(text: str, start: int) -> Span | None:
    """Return what follows the scheme, as in `Bearer x`."""
    scheme = regex(_SCHEME).match(text, start)
    if not scheme:
        return None
    credential = peek_value(text, scheme.end())
    word = credential.preview
    closes_the_header = credential.quote and not word[:1].isalnum()
    if closes_the_header or is_placeholder(word) or word in CODE_WORDS or names_a_secret(word):
        return None
    return parameters_span(text, scheme.end()) or value_span(text, credential)
