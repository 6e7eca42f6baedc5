"""What a name, such as `DB_PASSWORD` or `cacheKey`, says about the value that it is given."""

import enum
import functools

from sessrec.redaction.values import has_letter_and_digit, is_hash_or_uuid, looks_generated, regex


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "sshpass", "dbpass")
_KEY_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "privatekey", "authtoken", "apitoken")
_KEY_QUALIFIERS = word_set(
    "api access secret private signing encryption master license account app auth client service "
    "subscription admin shared deploy refresh bearer session bot oauth security hmac jwt"
)
# What may follow a secret's name and leave it one: SECRET_KEY_BASE, DB_PASSWORD_PROD.
_VARIANTS = word_set(
    "base b value string str data prod production dev staging test live old new confirmation hex"
)
# What makes a name describe a secret, or a switch for one.
_DESCRIPTIONS = word_set("file path dir url uri name id ids type hash sha stdin env ref arn digest")
_NOT_SECRET = word_set(
    "no has is use ask show require skip public pub cache sort primary foreign partition "
    "idempotency page max min num"
)
_SECRET_NOUNS = word_set("password passwd pass pwd pw secret token key auth credentials")
_VAGUE_WORDS = word_set("key keys password secret token tokens sig signature session")


class NameKind(enum.Enum):
    """How much a name says about its value."""

    PASSWORD = enum.auto()  # any literal, even one in a sentence
    KEY = enum.auto()  # any literal
    TOKEN = enum.auto()  # parsers have tokens too: not a short word or a symbol
    VAGUE = enum.auto()  # only what looks generated
    AUTHORIZATION = enum.auto()
    COOKIE = enum.auto()


def split_name(name: str) -> list[str]:
    words = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)
    return [word.lower() for word in words]


def _is_harmless(name: str, previous: str, last: str) -> bool:
    if last in _DESCRIPTIONS and (previous, last) != ("secret", "id"):
        return True
    return previous in _NOT_SECRET or name in ("PWD", "OLDPWD")


def _password_kind(name: str, previous: str, last: str) -> NameKind | None:
    if last.endswith(_PASSWORD_ENDINGS) or last in ("requirepass", "storepass", "keypass"):
        return NameKind.PASSWORD
    if last not in ("pass", "pwd", "pw"):
        return None
    # The short forms have other meanings too.
    is_variable = name.isupper() and name != "PASS"
    if is_variable or name == "Pwd" or previous in ("db", "smtp"):
        return NameKind.PASSWORD
    return NameKind.TOKEN


def _key_kind(name: str, previous: str, last: str) -> NameKind | None:
    if last.endswith(_KEY_ENDINGS):
        return NameKind.KEY
    if last in ("key", "token") and previous in _KEY_QUALIFIERS:
        return NameKind.KEY
    if last.endswith("token"):
        if name.isupper() or name.startswith("--"):
            return NameKind.KEY
        return NameKind.TOKEN
    if last in ("auth", "credential", "credentials", "secrets", "sessionid", "phpsessid"):
        return NameKind.TOKEN
    is_long_variable = name.isupper() and previous != ""
    if is_long_variable and (last == "key" or previous in ("password", "secret", "token")):
        return NameKind.TOKEN
    return None


@functools.lru_cache(maxsize=4096)
def kind_of(name: str) -> NameKind | None:
    """None if the name gives no reason to think that its value is secret."""
    words = split_name(name)
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    if not words:
        return None
    last = words[-1]
    previous = words[-2] if len(words) > 1 else ""
    if _is_harmless(name, previous, last):
        return None
    if last == "authorization":
        return NameKind.AUTHORIZATION
    if last == "cookie":
        return NameKind.COOKIE
    kind = _password_kind(name, previous, last) or _key_kind(name, previous, last)
    if kind is None and not _VAGUE_WORDS.isdisjoint(words):
        return NameKind.VAGUE
    return kind


def names_a_secret(value: str) -> bool:
    """True for `new_password` or `API_KEY`, which are variables rather than their contents."""
    if not regex(r"[A-Za-z_]++$").match(value):
        return False
    return not _SECRET_NOUNS.isdisjoint(split_name(value))


def could_be_secret(kind: NameKind, value: str) -> bool:
    """The less that the name says, the more the value itself must look like a secret."""
    if kind in (NameKind.PASSWORD, NameKind.KEY):
        return True
    if kind is NameKind.VAGUE:
        is_attribute = regex(r"[a-z]++\d{0,2}+[a-z]*+\.[A-Za-z_]++$").match(value)
        return looks_generated(value) and not is_hash_or_uuid(value) and not is_attribute
    if " " in value:
        return False
    if len(value) >= 6 and has_letter_and_digit(value):
        return True
    if looks_generated(value):
        return True
    return len(value) >= 12 and value.isalnum() and not names_a_secret(value)
