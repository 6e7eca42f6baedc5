"""What a value looks like by itself: a random token, a password, an id, or ordinary words."""

import enum
import functools

from sessrec.redaction.values import PREVIEW, has_letter_and_digit, is_placeholder, regex
from sessrec.redaction.vocabulary import ID_PREFIXES

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_ID = rf"""(?x)
    sha\d{{1,3}}[:-].*+ | .+{_UUID}.*+ | {_UUID}.++
  | (?:[a-z]++-)?20\d\d-?\d\d-?\d\d[T_-].*+                      # named after a time
  | 0[0-7][0-9A-HJKMNP-TV-Z]{{24}} | c[a-z0-9]{{24}}             # ULID, CUID
  | Qm\w{{44}} | ba[fg][a-z2-7]{{40,}}+ | (?:k51|k2k|12D3Koo|z6Mk)\w{{40,}}+  # IPFS, libp2p, DID
  | (?:bc1|age1|npub1)[a-z0-9]{{38,}}+ | AAAA[BCE].*+            # addresses and public keys
  | [\dMLHVCZ]++                                                # a path in SVG
  | (?:PR|I|IC|R|U|PRRT|PRRC|PRR|PVT[A-Z]*+)_[kl][\w-]++         # GitHub's nodes
"""
_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])"
_UNPRONOUNCEABLE = r"[^aeiouy]++$|.*?(?:[^aeiouyh]{5}|q[^ul]|[jvxz][^aeiouycpst])"
_ALPHABETS = r"(?i)abcdefg|0123456"

_TECHNICAL_TERM = r"""(?x)
    (?i: base-?(?:32|36|58|64) | sha-?(?:256|384|512|1|2|3) | aes-?(?:128|256) | utf-?(?:8|16)
       | argon2 | pbkdf2 | oauth2 | auth0 | web3 | md5 | [ex]d?25519 | secp\d++[kr]1 | x509
       | (?:int|float|win|arm|amd)(?:8|16|32|64) | ipv[46] | i18n | a11y | k8s | e2e | 2fa | ec2
       | (?:rfc|iso|cve|eip|erc|bip|wpa|http|tls|ssl|pkcs|python|sqlite)v?-?[\d.]++
       | (?:iphone|ios|android|windows|ubuntu|chrome|safari|firefox|node|java)\d++
       | [hre]s(?:256|384|512) | log4j | neo4j | chacha20 | poly1305 | libp2p | psycopg2 | fido2 )
  | (?:(?<![A-Za-z0-9])[vsS]|(?<![A-Z0-9])V)\d\d?(?![a-z0-9])
"""
_NO_PASSWORD = r"""(?x)
    [-@.~_] | \#(?:[a-z\d_-]++|[A-F\d]++)$ | .*\*\* | [0-9a-f]{7,}+$ | 0x
  | .*\.[a-z]{1,5}+$ | .*\.[a-z]{3} | .*\d\.\d
  | .*%[0-9A-F]{2}.*%[0-9A-F]{2} | .*\d{4}-\d\d-\d\d | \d++(?:[A-Za-z]{1,5}+|-[a-z-]++)$
  | [a-z-]++@v?\d\d?$ | (?i:pr|issues?|bug|[a-z]++-[a-z-]++)\#\d++$ | .*\#L\d
  | [A-Z][A-Z0-9]*+(?:[_-][A-Z0-9]++)++(?:$|\*) | [A-Z]{1,4}+\d{3,5}+$
  | .*\b[A-Z]&[A-Z]\b | \d{1,3}+[_-][A-Za-z_-]++\*?$
"""
_NAME_IN_CODE = r"""(?x)
    [a-z]++(?:[A-Z][a-z]++)++\d$ | [A-Za-z]++\d?(?:[_-][a-z]++\d{0,3}+|[_-]\d{1,3}+){2,}+$
  | self\. | .*(?:Page|Form|Fixture|Release|Report|Build|Phase|Step|Host|Client|Error|Data)(?![a-z])
"""


class Likeness(enum.IntEnum):
    """How much a word looks like a password."""

    NONE = 0
    FAINT = 1  # hunter2
    FAIR = 2  # Winter2024
    STRONG = 3  # Tiger4Hill!


def is_pronounceable(word: str) -> bool:
    return word.isalpha() and not regex(_UNPRONOUNCEABLE).match(word.lower())


def share_in_words(value: str) -> float:
    """Return the share of the letters and digits that stand in pronounceable words."""
    in_words = 0
    for piece in regex(_PIECE).findall(value):
        if 3 <= len(piece) <= 20 and is_pronounceable(piece):
            in_words += len(piece)
    characters = len(regex(r"[A-Za-z0-9]").findall(value))
    return in_words / characters


def _has_scattered_capitals(value: str) -> bool:
    """Tell whether a value has more capitals than camel case would give it.

    Chance makes half of the letters capitals, and camel case one in four at most.
    """
    capitals = regex(r"[A-Z]").findall(value)
    humps = regex(r"[a-z][A-Z0-9]").findall(value)
    return len(humps) >= 4 and len(capitals) * 3 > len(value)


def is_uuid(value: str) -> bool:
    return bool(regex(_UUID).fullmatch(value))


def is_hexadecimal(value: str) -> bool:
    return bool(regex(r"(?:0x)?[0-9a-fA-F]{16,}+").fullmatch(value))


def is_licence_key(value: str) -> bool:
    """Tell whether a value is four or more even groups of capitals with digits among them."""
    is_grouped = regex(r"[A-Z\d]{4}(?:-[A-Z\d]{4}){3,}+|[A-Z\d]{5}(?:-[A-Z\d]{5}){3,}+").fullmatch
    return bool(is_grouped(value) and regex(r"\d[A-Z]").search(value))


def is_id(value: str) -> bool:
    """Tell whether a value has the form of a known kind of id, such as `msg_...`."""
    prefix = regex(r"([a-z]++)[_-]").match(value)
    if prefix and prefix[1] in ID_PREFIXES:
        return True
    return bool(regex(_ID).fullmatch(value[:PREVIEW]))


def looks_random(value: str) -> bool:
    """Tell whether a value is 16 or more random characters, unlike `getUserByIdV2`."""
    value = value[:PREVIEW]
    if len(value) < 16 or not regex(r"[\w+/=.~%-]++").fullmatch(value):
        return False
    if is_uuid(value) or is_hexadecimal(value) or is_licence_key(value):
        return not value.isdigit()
    if not regex(r"[A-Za-z0-9]{10}").search(value) or regex(r"\d{10}|^[^A-Za-z]++$").search(value):
        return False
    if regex(_ALPHABETS).search(value) or len(set(value)) < 8:
        return False
    if regex(r"[a-z]++\d{0,3}+(?:[_-][a-z]++\d{0,3}+|[_-]\d++)++").fullmatch(value):
        return False  # A name in snake case, however hard to pronounce.
    # Words have digits at their ends at most, and chance scatters them.
    scattered_digits = len(regex(r"[A-Za-z]\d++(?=[A-Za-z])").findall(value))
    if scattered_digits >= 3 or _has_scattered_capitals(value):
        return True
    return share_in_words(value) < 0.65


@functools.lru_cache(maxsize=4096)
def password_likeness(word: str) -> Likeness:
    """Judge a word by its mix of cases, digits and symbols, leaving out terms such as `OAuth2`."""
    if len(word) < 6 or regex(_NO_PASSWORD).match(word) or is_placeholder(word):
        return Likeness.NONE
    if is_uuid(word) or is_id(word):
        return Likeness.NONE
    word = regex(_TECHNICAL_TERM).sub("", word)
    has_capital = word != word.lower()
    has_both_cases = has_capital and word != word.upper()
    if not has_letter_and_digit(word):
        has_symbol_within = regex(r"[A-Za-z][!@$%^&*]++[A-Za-z]").search(word)
        return Likeness.FAIR if has_symbol_within and has_both_cases else Likeness.NONE
    if regex(r"[!@#$%^*?]|&(?![a-z]++$)").search(word):
        return Likeness.STRONG if has_capital or "!" in word else Likeness.FAIR
    if has_both_cases and len(word) >= 8 and not regex(_NAME_IN_CODE).match(word):
        return Likeness.FAIR
    is_leetspeak = regex(r"[a-z]++(?:\d++[a-z]++){2,}+\d*+").fullmatch(word)
    return Likeness.FAIR if is_leetspeak else Likeness.FAINT
