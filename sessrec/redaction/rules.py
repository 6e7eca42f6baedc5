"""The built-in rules, in two ranks: those that read a syntax, and those that judge by shape.

A rule is compiled and run only where a literal hint of it occurs. To stay linear, a repeat in a
pattern is bounded, or can't be entered twice from different starts, or is followed by nothing that
can fail.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from sessrec.redaction.commands import COMMAND_HINTS, find_command_passwords
from sessrec.redaction.keys import find_pem_keys, find_putty_keys
from sessrec.redaction.kubernetes import find_kubernetes_values
from sessrec.redaction.names import NAME_HINTS, find_named_secrets
from sessrec.redaction.passwords import find_passwords, find_stated_passwords
from sessrec.redaction.tokens import find_provider_tokens, find_random_tokens, long_runs
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, regex

_URL_CREDENTIALS = r"""(?x)
    :(?://|\\/\\/) (?P<user>[^\s\x00/:"'<>\[]*+) :
    (?: # A raw slash belongs to the password unless it follows a port or something like a host.
        (?!\d{1,5}\W|[${%<\\/])
        (?P<slashed> [^\s\x00"'@/]{1,100}+ (?:@\w{1,3}+)? / [^\s\x00"'@]{0,100}+ (?<!/) )
        @ (?!sha256:|\W)
      | (?!\d{1,5}[?\#,]) (?P<password> (?:[^\s\x00/"']|["'](?=[\w@]))+ ) @ )
"""
_PIPED = r"""(?:echo|printf) (?:-n |'%s' )?["']?([^\s"'|]{1,2000}+)["']? ?\| ?[^\n|;]{0,200}?"""
_STORE = r"secret(?:s?[ :](?:set|put|create|versions)|(?<=--secret))"
# A hint, and a pattern whose last group is a secret whatever it looks like.
_PLACES = (
    ("://", _URL_CREDENTIALS),
    ("://", r"://([0-9a-f]{32,}+)(?::[\w-]*+)?@"),  # A token in place of the user.
    ("@tcp(", r"(?<=\w):([^\s:]{1,200})@tcp\("),
    ("identified ", r"(?i)identified (?:with \w++ )?by ++\\?'([^'\n]++)'"),
    ("bearer ", r"[Bb]earer ++(?=[\w.-]{0,200}?\d)([\w.~+/=|-]{8,})"),
    ("sudo -s", f"{_PIPED}sudo -S"),
    ("-stdin", f"{_PIPED}--password-stdin"),
    ("secret", _PIPED + _STORE),
    ("secret", rf"""{_STORE} [^\n<]{{1,200}}+<<-? ?["']?\w++["']?\r?\n(\S++)"""),
    ("secret", rf"""{_STORE} \w[\w:.-]{{0,80}}+ ["']?(?=\w*?\d)(\w[^\s"']*+)"""),
)
_FINDERS = (
    (("private key",), find_pem_keys),
    (("private-lines",), find_putty_keys),
    (("secret",), find_kubernetes_values),
    (("passw", "passphrase", "recovery key"), find_stated_passwords),
)
_HINTS = {
    *(hint for hint, _ in _PLACES),
    *(hint for hints, _ in _FINDERS for hint in hints),
    *NAME_HINTS,
    *COMMAND_HINTS,
}


def _find_by_syntax(text: str) -> Iterator[Span]:
    lowered = text.lower()
    present = {hint for hint in _HINTS if hint in lowered}
    if not present:
        return
    for hint, pattern in _PLACES:
        if hint in present:
            for match in regex(pattern).finditer(text):
                if match.lastindex and not is_placeholder(match[match.lastindex]):
                    yield match.span(match.lastindex)
    for hints, finder in _FINDERS:
        if not present.isdisjoint(hints):
            yield from finder(text)
    yield from find_named_secrets(text, present)
    yield from find_command_passwords(text, present)


def _outside(spans: list[Span], guesses: list[Span]) -> Iterator[Span]:
    """Yield the guesses that overlap no span, since a syntax knows better where a value ends."""
    ordered = sorted(spans)
    furthest_ends = list(accumulate((end for _, end in ordered), max))
    for start, end in guesses:
        earlier = bisect_left(ordered, (end, 0))
        if not earlier or furthest_ends[earlier - 1] <= start:
            yield start, end


def find_secrets(text: str) -> list[Span]:
    """Return the spans of `text` that hold secrets. They may overlap."""
    spans = list(_find_by_syntax(text))
    guesses = list(find_passwords(text))
    if runs := long_runs(text):
        spans += find_provider_tokens(text, runs)
        guesses += find_random_tokens(text, runs)
    if guesses:
        spans += _outside(spans, guesses)
    return spans
