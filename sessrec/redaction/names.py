"""Values that are secret because of their name: assignments, fields, flags and headers."""

import enum
import functools
from collections.abc import Iterator

from sessrec.redaction.user_patterns import REDACTED, Span
from sessrec.redaction.values import (
    PREVIEW,
    Value,
    has_letter_and_digit,
    is_hash_or_uuid,
    is_placeholder,
    looks_generated,
    peek_value,
    regex,
    value_span,
)

NAME_HINTS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie", "sess", "sig")

_NAME_AND_SEPARATOR = rf"""(?x)
    (?:{"|".join(NAME_HINTS)}) [\w-]{{0,40}}+ (?P<name_end>)
    (?: \\{{0,7}}["']? ,? \s{{1,40}}+ \\?["']?value\\?["']? (?P<paired>[:=])     # name: X, value: Y
      | (?:\\{{0,7}}["']\]?|\*\*|`)? [ \t]{{0,40}}+
        (?: :[ ]?&?[a-z][\w\[\]| ]{{1,30}}?[ ]=(?=[ ]["'])                      # name: str = "Y"
          | (?P<operator>:=|=>|[?+]=|=(?![=~])|:(?!:)(?:\*\*(?=[ ]))?) )
      | (?P<tag>>) (?=[^<\n]{{1,200}}+</)
      | (?P<space>[ \t]{{1,40}}+(?:(?:is|provided):?[ ]|\\\r?\n)?)
      | (?P<argument>["'],[ ]?)(?=["'])
    ) [ \t]{{0,40}}+
"""
_AUTH_SCHEME = (
    r"(?i)(?:bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|oauth|aws4\S{,20})"
)
_HEADER_REST = r"""(?:[^\r\n\x00"'`\\=]++|=(?:\\?"[^"\s\\;]{1,200}+\\?")?)*"""
# A private key is left to its own rule, which keeps the BEGIN and END lines.
_YAML_BLOCK = r"[|>][+-]?\r?\n([ \t]++)(?!-----)(\S[^\r\n]*+(?:\r?\n\1[^\r\n]++)*)"
_CALL = r"[a-z_]++\d{0,2}+(?:\.\w++)*\.[a-z_]\w*+\("
_EXPRESSION = r"[*&!(\[{]*+[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:!?[(\[<]|$)"
_SEVERAL_PIECES_OF_CODE = r"[A-Za-z_.]++(?:[,;]|[):]++(?:$|[.,]))"
_PASSWORD_WITH_PUNCTUATION = r"[A-Z][a-z]*+\d[a-z]|\w*?\d\w*+\.\w++$|\w++\.\w*?\d\d"
_CODE_CONTINUES = r"[,)}]|;\s|;$| ++(?:[-+*/%|?=<>&]{1,3} |(?:if|or|and|as) )"
_PROSE_CONTINUES = r" [A-Za-z]++(?![\w=:])"
_TYPE_NAME = r"(?:[A-Z][a-z]*+)*(?:Str|Bytes|String|Type|Field|Key|Token)$"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "sshpass", "dbpass")
_KEY_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "privatekey", "authtoken", "apitoken")
_KEY_QUALIFIERS = _words(
    "api access secret private signing encryption master license account app auth client service "
    "subscription admin shared deploy refresh bearer session bot oauth security hmac jwt"
)
# What may follow a secret's name and leave it one: SECRET_KEY_BASE, DB_PASSWORD_PROD.
_VARIANTS = _words(
    "base b value string str data prod production dev staging test live old new confirmation hex"
)
# What makes a name describe a secret, or a switch for one.
_DESCRIPTIONS = _words("file path dir url uri name id ids type hash sha stdin env ref arn digest")
_NOT_SECRET = _words(
    "no has is use ask show require skip public pub cache sort primary foreign partition "
    "idempotency page max min num"
)
_SECRET_NOUNS = _words("password passwd pass pwd pw secret token key auth credentials")
_LITERALS = _words("true false none null nil undefined yes no on off required optional")
_CODE_WORDS = _words(
    "str string bytes int bool boolean number any unknown object text char varchar self this new "
    "await async not lambda function if else return value val data input result env line arg args "
    "the a an is to for of and or in with was when must can "
    "flag flags option options argument parameter "
    "invalid missing expired failed incorrect include omit same-origin inherit read write"
)


class _Kind(enum.Enum):
    """How much a name says about its value."""

    PASSWORD = enum.auto()  # any literal, even one in a sentence
    KEY = enum.auto()  # any literal
    TOKEN = enum.auto()  # parsers have tokens too: not a short word or a symbol
    VAGUE = enum.auto()  # only what looks generated
    AUTHORIZATION = enum.auto()
    COOKIE = enum.auto()


def _split_name(name: str) -> list[str]:
    return [word.lower() for word in regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]


@functools.lru_cache(maxsize=4096)
def _kind_of(name: str) -> _Kind | None:
    words = _split_name(name)
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    if not words:
        return None
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if last in _DESCRIPTIONS and (before, last) != ("secret", "id"):
        return None
    if before in _NOT_SECRET or name in ("PWD", "OLDPWD"):
        return None
    if last == "authorization":
        return _Kind.AUTHORIZATION
    if last == "cookie":
        return _Kind.COOKIE
    if last.endswith(_PASSWORD_ENDINGS) or last in ("requirepass", "storepass", "keypass"):
        return _Kind.PASSWORD
    if last in ("pass", "pwd", "pw"):
        certain = (name.isupper() and name != "PASS") or name == "Pwd" or before in ("db", "smtp")
        return _Kind.PASSWORD if certain else _Kind.TOKEN
    if last.endswith(_KEY_ENDINGS) or (last in ("key", "token") and before in _KEY_QUALIFIERS):
        return _Kind.KEY
    if last.endswith("token"):
        return _Kind.KEY if name.isupper() or name.startswith("--") else _Kind.TOKEN
    if last in ("auth", "credential", "credentials", "secrets", "sessionid", "phpsessid"):
        return _Kind.TOKEN
    if name.isupper() and before and (last == "key" or before in ("password", "secret", "token")):
        return _Kind.TOKEN
    vague = ("key", "keys", "password", "secret", "token", "tokens", "sig", "signature", "session")
    return _Kind.VAGUE if any(word in vague for word in words) else None


def _names_a_secret(value: str) -> bool:
    """True for `new_password` or `API_KEY`, which are variables rather than their contents."""
    words = _split_name(value) if regex(r"[A-Za-z_]++$").match(value) else []
    return not _SECRET_NOUNS.isdisjoint(words)


def _fits(kind: _Kind, value: str) -> bool:
    if kind in (_Kind.PASSWORD, _Kind.KEY):
        return True
    if kind is _Kind.VAGUE:
        is_attribute = regex(r"[a-z]++\d{0,2}+[a-z]*+\.[A-Za-z_]++$").match(value)
        return looks_generated(value) and not is_hash_or_uuid(value) and not is_attribute
    return " " not in value and (
        (len(value) >= 6 and has_letter_and_digit(value))
        or looks_generated(value)
        or (len(value) >= 12 and value.isalnum() and not _names_a_secret(value))
    )


def _is_code(name: str, separator: str, value: str, after: str) -> bool:
    """Tell `password=args.pw` and `password: str` from `password=hunter2`."""
    if name.isupper() and separator == "=":  # The shell's form, in which nearly all is literal.
        reference = r"(?:os|process|self|settings|config|env|args)\.|[a-z_][a-z_.]*+\((?:.*\))?$"
        return bool(regex(reference).match(value))
    if value.lower() in _CODE_WORDS or value[0] in "([{":
        return True
    if regex(_CALL).match(value) or regex(r"\d\d?$").match(value):
        return True
    if looks_generated(value) or not regex(_EXPRESSION).match(value):
        return bool(regex(_SEVERAL_PIECES_OF_CODE).match(value))
    if regex(r"[(\[<.]|::|->|^[*&_]").search(value):
        return not regex(_PASSWORD_WITH_PUNCTUATION).match(value)
    spaced = separator.strip() != ":" and separator.startswith(" ")
    continues = bool(regex(_CODE_CONTINUES).match(after))
    if has_letter_and_digit(value):
        is_variable = _names_a_secret(value[:-1]) or _split_name(value) == _split_name(name)
        return bool(regex(r"u?(?:int|i)?\d\d?$").match(value)) or (is_variable and spaced)
    if continues or regex(_TYPE_NAME).match(value) or _split_name(value) == _split_name(name):
        return True
    return (spaced or value.isupper()) and ("_" in value or _names_a_secret(value))


def _passphrase(text: str, position: int, label: str) -> Span | None:
    """Several words after an indented YAML key, unless they read like a parameter's description."""
    phrase = regex(r"(?m)[^\s.]{1,40}+(?: [^\s.#]{1,40}+){1,11}(?=\r?$| #)").match(text, position)
    if not phrase or not text.endswith(f"  {label}", 0, position):
        return None
    words = phrase[0].lower().split()
    return None if any(w in _CODE_WORDS or _names_a_secret(w) for w in words) else phrase.span()


def _header_span(kind: _Kind, text: str, value: Value) -> Span | None:
    start = value.start
    if kind is _Kind.COOKIE:
        pair = regex(r"""[\w.%-]{1,100}+=\\?"?([^\s;"']{0,200})""").match(text, start)
        if not pair or (is_placeholder(pair[1]) and not text.startswith(";", pair.end())):
            return None
    elif scheme := regex(rf"{_AUTH_SCHEME} {{1,40}}+").match(text, start):
        start = scheme.end()
        if not regex(r"\w{1,40}+=[^=\s]").match(text, start):  # Digest and AWS send parameters.
            credential = peek_value(text, start)
            closes_the_header = credential.quote and not regex(r"\w").match(credential.preview)
            if closes_the_header or is_placeholder(credential.preview):
                return None
            if credential.preview.lower() in _CODE_WORDS or _names_a_secret(credential.preview):
                return None
            return value_span(text, credential)
    elif scheme := regex(r"[A-Za-z][\w-]{0,30}+ ").match(text, start):
        credential = peek_value(text, scheme.end())
        return value_span(text, credential) if looks_generated(credential.preview) else None
    else:
        return None
    rest = regex(_HEADER_REST).match(text, start)
    return (start, start + len(rest[0].rstrip())) if rest else None


def _secret_span(kind: _Kind, name: str, separator: str, text: str, position: int) -> Span | None:
    """The secret at `position`, if there is one after this name and separator."""
    if kind in (_Kind.PASSWORD, _Kind.KEY) and (block := regex(_YAML_BLOCK).match(text, position)):
        return block.span(2)
    value = peek_value(text, position)
    if kind in (_Kind.AUTHORIZATION, _Kind.COOKIE):
        if span := _header_span(kind, text, value):
            return span
        kind = _Kind.TOKEN
    word = value.preview
    if is_placeholder(word) or word.lower() in _LITERALS or word.startswith("-----BEGIN"):
        return None
    plainly_named = separator == "=" or (value.quote and name in ("token", "pass"))
    if kind is _Kind.TOKEN and plainly_named and len(word) >= 8 and " " not in word:
        kind = _Kind.KEY
    if not _fits(kind, word) or (REDACTED in word and kind is not _Kind.PASSWORD):
        return None

    is_flag = name.startswith("-")
    if value.quote:
        # In `input("Password: ") or ""` the quote closes a string; it doesn't open one.
        if regex(r"[,;)\]}](?:[\s,;:.)\]]|$)| ++[-+%,)]|\\n").match(word):
            return None
        # `API_KEY = "X-Api-Key"` holds a name; "my-secret" may be the real thing.
        is_name = word.isupper() or word.istitle() or word == name.lower()
        is_name = is_name and kind is not _Kind.PASSWORD and _names_a_secret(word.replace("-", "_"))
        return None if is_name else value_span(text, value)

    end = value.start + len(word)
    after = text[end : end + PREVIEW]
    if is_flag:
        is_metavar = word.isupper() and _names_a_secret(word)
        is_other = word.lower().rstrip(".") in _CODE_WORDS or word[0] in "-|<>"
        return None if is_metavar or (is_other and separator != "=") else value_span(text, value)
    if separator.startswith("=") and separator.endswith(" ") and separator[1] in " \t":
        return None  # `NAME= command` sets nothing.
    if _is_code(name, separator, word, after):
        return None
    if separator != "=" and word.isalpha() and not looks_generated(word):
        if kind is _Kind.PASSWORD and (phrase := _passphrase(text, position, name + separator)):
            return phrase
        if regex(_PROSE_CONTINUES).match(after):
            return None
    return value_span(text, value)


def _loose_span(kind: _Kind, name: str, text: str, position: int) -> Span | None:
    """After a mere space, as in .netrc, SQL, `ENV NAME x` and "my password is x"."""
    value = peek_value(text, position)
    word = value.preview
    if kind is _Kind.VAGUE or is_placeholder(word) or " " in word or REDACTED in word:
        return None
    if kind is _Kind.PASSWORD:
        is_sql = name == "PASSWORD" and value.quote == "'"
        mixed = len(word) >= 6 and has_letter_and_digit(word) and not regex(r"[(\[=/]").search(word)
        if is_sql or mixed:
            return value_span(text, value)
    return value_span(text, value) if _fits(_Kind.VAGUE, word) else None


def find_named_secrets(text: str) -> Iterator[Span]:
    # U+0130 is the one character that lower() makes longer, which would shift the offsets.
    lowered = text.replace("\u0130", "?").lower()
    position = 0
    while match := regex(_NAME_AND_SEPARATOR).search(lowered, position):
        position = name_end = match.start("name_end")
        # Matched backwards from its end, since a name may begin well before its hint.
        backwards = regex(r"(?:[\w-](?!\\)|[^nrt\W])*").match(
            text[max(name_end - 80, 0) : name_end][::-1]
        )
        name = backwards[0][::-1] if backwards else ""
        name_start = name_end - len(name)
        in_words = lowered.endswith(("api key", "secret key", "access key"), 0, name_end)
        kind = _Kind.KEY if in_words else _kind_of(name)
        if kind is None:
            continue
        separator = text[name_end : match.end()]
        if separator.startswith(":") and (name == "PASS" or text.endswith("/", 0, name_start)):
            continue  # A test's verdict, or a file name as in `/etc/passwd:12:` from grep.
        span: Span | None
        if match["tag"]:
            end = text.index("<", match.end())
            content = text[match.end() : end]
            opens = text[name_start - 1 : name_start] == "<"
            is_secret = opens and not is_placeholder(content) and _fits(kind, content)
            span = (match.end(), end) if is_secret else None
        elif text.endswith("${", 0, name_start):
            default = regex(r":?[-=]([^}\s]{1,200}+)\}").match(text, name_end)
            is_set = default and not is_placeholder(default[1]) and _fits(kind, default[1])
            span = default.span(1) if default and is_set else None
        elif match["argument"]:
            # ["--password", "x"] and getenv("DB_PASSWORD", "x"), but not a list of names.
            following = peek_value(text, match.end()).preview
            is_call = regex(r"(?:env|get|default)\(.$").search(
                lowered, max(name_start - 10, 0), name_start
            )
            takes_value = (name.startswith("--") or is_call) and not following.startswith("-")
            span = _secret_span(kind, name, "=", text, match.end()) if takes_value else None
        elif match["space"] and not name.startswith("-"):
            span = _loose_span(kind, name, text, match.end())
        else:
            span = _secret_span(kind, name, separator, text, match.end())
        if span and span[0] < span[1]:
            yield span
            position = span[1]
