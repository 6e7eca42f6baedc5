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
    looks_random_with_symbols,
)
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, lower_in_place, name_ending_at, regex

NOUNS = (
    "key",
    "token",
    "secret",
    "password",
    "passphrase",
    "passcode",
    "credential",
    "creds",
    "pw",
)

_MOST_WORDS = 14
# What may stand between two words of a sentence, and what may also announce a value.
_GAP = r"""(?x)
    (?P<announces> [*`"')]{0,3}+ [ ]?
        (?: :(?=[\s*"'`]|\w[\w+/=-]{15}) | [ ]?(?:=>?|->|[-\u2013\u2014\u2192])(?=\s) ) \*{0,2}+
        \s{0,12}+ (?:```\w{0,10}+\n\s{0,12}+)? )
  | (?P<stands_alone> (?:[.?]|(?=[ ]?\r?\n)) \s{1,12}+ (?:```\w{0,10}+\n)? )
    (?= [`"']?[\w+/=-]{16,200}+[`"']? (?:[\r\n]|\Z) )
  | [*`"'),>\]]{0,3}+ [ ]{1,2}+ [(\[]?
"""
_WORD = r"""(?x) [*`"']{0,3}+
    (?P<word> [A-Za-z]{1,20}+ (?=:\w[\w+/=-]{15})
            | (?: [^\s\x00`"'\\,;()<>\[\]{}] | '(?=[a-z]{1,2}[ ]) ){1,2000}+ )
"""
# A key that someone owns or hands over opens something.
_OWNED = r"(?i)\b(?:my|our|your|here is the|here's the|the new) (?:[\w-]{1,20}+ ){0,2}\Z"
_VALUE_FIRST = (
    r"""(?<![^\s`"'(])([\w+/=.~-]{16,200}+)[`"')]? """
    r"(?:as|is) (?:the|my|our|your|an?) (?:[\w-]{1,20}+ ){0,3}[\w-]{0,30}+\Z"
)
_LINKS = word_set("is was are be to now it it's use using try here")
# After one of these the noun is the sentence's topic, and not half of "token parser".
_QUALIFYING = _LINKS | word_set("for of on in at from that which i we you should will has got")
_HEX_KEY = r"[0-9a-fA-F]{32}"
# "The key for the dev env" is a key, though "the key file" is not.
_PLACES = word_set("env url uri file path dir name type")
_QUANTITY = r"v?\d++[.:-]|\d++[a-z]++$"  # A version, a date or a size.
_FILE_OR_HOST = r".*\.[a-z]{1,5}|.*/[a-z._-]{3,}+/.*|.*://.*"


def _is_secret(kind: NameKind, word: str, between: list[str], is_announced: bool) -> bool:
    """`between` holds the words since the noun."""
    if len(word) < (6 if kind is NameKind.PASSWORD else 16):
        return False
    if is_placeholder(word) or is_typed_id(word) or regex(_FILE_OR_HOST).fullmatch(word[:200]):
        return False
    is_topic = not between or between[0] in _QUALIFYING
    is_handed_over = is_topic and is_announced
    if is_identifier(word) or is_digest(word):
        if kind is NameKind.VAGUE and is_identifier(word):
            return False
        is_plainly_named = kind is NameKind.KEY and not between
        is_its_value = is_topic and kind is not NameKind.VAGUE and regex(_HEX_KEY).fullmatch(word)
        return looks_random(word) and bool(is_handed_over or is_plainly_named or is_its_value)
    if looks_random(word):
        return is_announced or (is_topic and kind is not NameKind.VAGUE)
    if not is_handed_over:
        return False
    if kind is NameKind.PASSWORD and looks_like_password(word):
        return not regex(_QUANTITY).match(word)
    return looks_random_with_symbols(word)


def _word_span(word: re.Match[str]) -> Span:
    """Without the punctuation of the sentence."""
    start = word.start("word")
    return start, start + len(word["word"].rstrip(".:?*"))


def _is_announced(gap: re.Match[str], between: list[str], word: str) -> bool:
    if gap["stands_alone"]:
        return not is_identifier(word)  # A log puts a commit's hash on a line of its own too.
    if gap["announces"]:
        return True
    return bool(between) and between[-1] in _LINKS


def _changes_the_subject(word: str, between: list[str]) -> bool:
    if word in _PLACES and "for" in between:
        return False
    return describes_a_value(word) or not regex(r"[\w.'@/-]{1,40}+$").match(word)


def _span_after(kind: NameKind, text: str, position: int) -> Span | None:
    between: list[str] = []
    for _ in range(_MOST_WORDS):
        gap = regex(_GAP).match(text, position)
        found = regex(_WORD).match(text, gap.end()) if gap else None
        if not gap or not found:
            return None
        start, position = _word_span(found)
        word = text[start:position]
        if text.startswith(("(", "["), position):  # A call or a subscript: this is code.
            return None
        is_announced = _is_announced(gap, between, word)
        if is_announced and kind is NameKind.PASSWORD:
            groups = grouped_span(text, start)
            if groups:
                return groups
        if _is_secret(kind, word, between, is_announced):
            return start, position
        if gap["stands_alone"] or _changes_the_subject(word.lower(), between):
            return None
        if gap[0].endswith(("(", "[")) or (not between and gap[0].startswith(",")):
            between.append("for")  # "key (staging)" says the same as "key for staging".
        between.append(word.lower())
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


def _is_owned(text: str, noun_start: int) -> bool:
    return bool(regex(_OWNED).search(text, max(noun_start - 60, 0), noun_start))


def find_introduced_secrets(noun: str, text: str) -> Iterator[Span]:
    lowered = lower_in_place(text)
    for match in regex(rf"{noun}s?(?![\w=(/-])").finditer(lowered):
        name = name_ending_at(text, match.end())
        kind = kind_in_context(name, text, match.end() - len(name))
        if kind is None or kind is NameKind.LOOKUP or name.startswith("-"):
            continue
        if kind is NameKind.VAGUE and name == "key" and _is_owned(text, match.start()):
            kind = NameKind.TOKEN
        span = _span_after(kind, text, match.end()) or _span_before(kind, text, match.start())
        if span:
            yield span
