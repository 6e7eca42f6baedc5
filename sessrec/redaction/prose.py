"""A secret that a sentence introduces: "the API key for staging is ...", "use ... as the token"."""

import re
from collections.abc import Iterator

from sessrec.redaction.name_kinds import NameKind, describes_a_value, kind_in_context, word_set
from sessrec.redaction.phrases import grouped_span
from sessrec.redaction.shapes import (
    is_digest,
    is_identifier,
    is_typed_id,
    looks_like_password,
    looks_random,
)
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, lower_in_place, name_ending_at, regex

NOUNS = ("key", "token", "secret", "password", "passphrase", "passcode", "credential", "creds")

_MOST_WORDS = 10
# What may stand between two words of a sentence, and what may also announce a value.
_GAP = r"""(?x)
    (?P<announces> [*`"')]{0,3}+ [ ]?
        (?: :(?=[\s*"'`]) | [ ]?(?:=>?|->|[-\u2013\u2014\u2192])(?=\s) ) \*{0,2}+
        \s{0,12}+ (?:```\w{0,10}+\n\s{0,12}+)? )
  | [*`"'),]{0,3}+ [ ]{1,2}+ \(?
"""
_WORD = (
    r"""(?P<quote>[*`"']{0,3}+)(?P<word>(?:[^\s\x00`"'\\,;()<>\[\]{}]|'(?=[a-z]{1,2} )){1,2000}+)"""
)
_VALUE_FIRST = (
    r"""(?<![^\s`"'(])([\w+/=.~-]{16,200}+)[`"')]? """
    r"(?:as|is) (?:the|my|our|your|an?) (?:[\w-]{1,20}+ ){0,3}[\w-]{0,30}+\Z"
)
_LINKS = word_set("is was are be to now it it's use using try here")
# After one of these the noun is the sentence's topic, and not half of "token parser".
_QUALIFYING = _LINKS | word_set("for of on in at from that which i we you should will has got")
_QUANTITY = r"v?\d++[.:-]|\d++[a-z]++$"  # A version, a date or a size.
_FILE_OR_HOST = r".*\.[a-z]{1,5}|.*/[a-z._-]{3,}+/.*|.*://.*"


def _is_secret(kind: NameKind, word: str, between: list[str], is_announced: bool) -> bool:
    """`between` holds the words since the noun."""
    if len(word) < 6 or is_placeholder(word) or is_typed_id(word):
        return False
    if regex(_FILE_OR_HOST).fullmatch(word[:200]):
        return False
    is_topic = not between or between[0] in _QUALIFYING
    is_handed_over = is_topic and is_announced
    if is_identifier(word) or is_digest(word):
        if kind is NameKind.VAGUE and is_identifier(word):
            return False
        if kind is NameKind.KEY and not between:
            return looks_random(word)
        return is_handed_over and looks_random(word)
    if looks_random(word):
        return is_announced or (is_topic and kind is not NameKind.VAGUE)
    if kind is NameKind.PASSWORD and is_handed_over:
        return looks_like_password(word) and not regex(_QUANTITY).match(word)
    return False


def _word_span(word: re.Match[str]) -> Span:
    """Without the punctuation of the sentence."""
    start = word.start("word")
    return start, start + len(word["word"].rstrip(".:?*"))


def _span_after(kind: NameKind, text: str, position: int) -> Span | None:
    between: list[str] = []
    for _ in range(_MOST_WORDS):
        gap = regex(_GAP).match(text, position)
        word = regex(_WORD).match(text, gap.end()) if gap else None
        if not gap or not word:
            return None
        start, end = _word_span(word)
        is_announced = bool(gap["announces"]) or (bool(between) and between[-1] in _LINKS)
        if is_announced and kind is NameKind.PASSWORD:
            groups = grouped_span(text, start)
            if groups:
                return groups
        if _is_secret(kind, text[start:end], between, is_announced):
            return start, end
        plain = text[start:end].lower()
        ends_sentence = word["word"].endswith((".", "?", "!"))
        if (
            ends_sentence
            or describes_a_value(plain)
            or not regex(r"[\w.'@/-]{1,40}+$").match(plain)
        ):
            return None
        if "(" in gap[0]:
            between.append("for")  # "key (staging)" says the same as "key for staging".
        between.append(plain)
        position = end
    return None


def _span_before(kind: NameKind, text: str, noun_start: int) -> Span | None:
    window_start = max(noun_start - 100, 0)
    window = text[window_start:noun_start]
    if " as " not in window and " is " not in window:
        return None
    found = regex(_VALUE_FIRST).search(text, max(noun_start - 300, 0), noun_start)
    if not found or not _is_secret(kind, found[1], [], is_announced=True):
        return None
    return found.span(1)


def find_introduced_secrets(noun: str, text: str) -> Iterator[Span]:
    lowered = lower_in_place(text)
    for match in regex(rf"{noun}s?(?![\w=(/-])").finditer(lowered):
        name = name_ending_at(text, match.end())
        kind = kind_in_context(name, text, match.end() - len(name))
        if kind is None or kind is NameKind.LOOKUP or name.startswith("-"):
            continue
        span = _span_after(kind, text, match.end()) or _span_before(kind, text, match.start())
        if span:
            yield span
