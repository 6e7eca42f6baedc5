"""What a name, such as `DB_PASSWORD` or `cacheKey`, says about the value that it is given."""

import enum
import functools

from sessrec.redaction.shapes import is_id, is_uuid
from sessrec.redaction.values import has_letter_and_digit, looks_generated, regex
from sessrec.redaction.vocabulary import word_set

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "sshpass", "dbpass")
_KEY_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "privatekey", "authtoken", "apitoken")
_KEY_QUALIFIERS = word_set(
    "api access secret private signing encryption master license account app auth client service "
    "subscription admin shared deploy refresh bearer session bot oauth security hmac jwt recovery"
)
# What may follow a secret's name and leave it one: SECRET_KEY_BASE, DB_PASSWORD_PROD.
_VARIANTS = word_set(
    "base b value string str data prod production dev staging test live old new confirmation hex"
)
# What makes a name describe a secret, or a switch for one.
_DESCRIPTIONS = word_set(
    "file path dir url uri name id ids uuid guid type hash sha stdin env ref arn digest checksum "
    "fingerprint thumbprint etag md commit revision label placeholder"
)
_SWITCHES = word_set("no has is use ask show require skip max min num")
# What makes a key or a token public. A cache's password is still a secret.
_PUBLIC_QUALIFIERS = word_set(
    "public pub cache sort primary foreign partition idempotency page pagination continuation"
)
_THINGS_THAT_PASS = word_set("test tests check checks all first second should must will they")
_SECRET_NOUNS = word_set("password passwd pass pwd pw secret token key auth credentials")


class NameKind(enum.Enum):
    """How much a name says about its value."""

    PASSWORD = enum.auto()  # any literal, even one in a sentence
    KEY = enum.auto()  # any literal
    TOKEN = enum.auto()  # parsers have tokens too: not a short word or a symbol
    SESSION = enum.auto()  # a cookie's value, but not the id of an agent's session
    AUTHORIZATION = enum.auto()
    COOKIE = enum.auto()


def split_name(name: str) -> list[str]:
    words = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)
    return [word.lower() for word in words]


def _last_two_words(name: str) -> tuple[str, str]:
    words = ["", "", *split_name(name)]
    while len(words) > 3 and words[-1] in _VARIANTS:
        words.pop()
    return words[-2], words[-1]


def is_harmless(name: str) -> bool:
    """Tell whether a name rules a secret out, as `TOKEN_FILE` and `publicKey` do."""
    previous, last = _last_two_words(name)
    if last in _DESCRIPTIONS and (previous, last) != ("secret", "id"):
        return True
    if previous in _PUBLIC_QUALIFIERS and last in ("key", "keys", "token"):
        return True
    if previous in _THINGS_THAT_PASS and last == "pass" and not name.isupper():
        return True
    return previous in _SWITCHES or name in ("PWD", "OLDPWD")


def _password_kind(name: str, previous: str, last: str) -> NameKind | None:
    if last.endswith(_PASSWORD_ENDINGS) or last in ("requirepass", "storepass", "keypass"):
        return NameKind.PASSWORD
    if last == "phrase" and previous in ("seed", "recovery", "secret", "pass"):
        return NameKind.PASSWORD
    if last == "mnemonic" and name.isupper():  # In lower case it is an assembler's.
        return NameKind.PASSWORD
    if last not in ("pass", "pwd", "pw"):
        return None
    # The short forms have other meanings too.
    is_variable = name.isupper() and name != "PASS"
    if is_variable or name == "Pwd" or previous in ("db", "smtp", "mail"):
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
    if last in ("auth", "credential", "credentials", "creds", "secrets"):
        return NameKind.TOKEN
    if last.endswith(("sessionid", "sessid")):
        return NameKind.SESSION
    is_long_variable = (
        name.isupper() and previous != "" and previous not in ("lookup", "dedup", "lock")
    )
    if is_long_variable and (
        last in ("key", "salt") or previous in ("password", "secret", "token")
    ):
        return NameKind.TOKEN
    return None


@functools.lru_cache(maxsize=4096)
def kind_of(name: str) -> NameKind | None:
    """Return the kind of secret that a name suggests, or None if it suggests none."""
    if is_harmless(name):
        return None
    previous, last = _last_two_words(name)
    if last == "authorization":
        return NameKind.AUTHORIZATION
    if last == "cookie":
        return NameKind.COOKIE
    return _password_kind(name, previous, last) or _key_kind(name, previous, last)


def kind_in_context(name: str, text: str, name_start: int) -> NameKind | None:
    """Return the kind of a name, read with the word before it if that belongs to it: "API key"."""
    if name.lower() not in ("key", "token", "pass", "phrase"):
        return kind_of(name)
    qualifier = regex(r"([A-Za-z]++)[ .]\Z").search(text, max(name_start - 20, 0), name_start)
    if not qualifier or qualifier[1] in _SWITCHES or qualifier[1] in ("export", "set"):
        return kind_of(name)
    return kind_of(f"{qualifier[1].lower()}_{name.lower()}")


def names_a_secret(value: str) -> bool:
    """Tell whether a value is itself the name of a secret, such as `new_password` or `API_KEY`."""
    if not regex(r"[A-Za-z_]++$").match(value):
        return False
    return not _SECRET_NOUNS.isdisjoint(split_name(value))


def could_be_secret(kind: NameKind, value: str) -> bool:
    """Tell whether a value could be a secret under this kind of name.

    The less that the name says, the more the value itself must look like a secret.
    """
    if kind in (NameKind.PASSWORD, NameKind.KEY):
        return True
    if kind is NameKind.SESSION and (is_uuid(value.rstrip(".")) or is_id(value)):
        return False
    if " " in value:  # Only a salt, whose other characters are mostly not letters either.
        return len(value) >= 32 and len(set(regex(r"[^\w\s]").findall(value))) >= 10
    if len(value) >= 6 and has_letter_and_digit(value):
        return True
    if looks_generated(value):
        return True
    return len(value) >= 12 and value.isalnum() and not names_a_secret(value)
