"""What a value looks like by itself: random, a digest, an id, or made of words."""

from sessrec.redaction.values import PREVIEW, has_letter_and_digit, regex

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_SHA = r"[0-9a-f]{40}|[0-9a-f]{64}"
_DIGEST = r"(?:[\w.-]{1,40}?[:/_-])?[0-9a-fA-F]{16,128}+(?:[./][\w./-]*+)?"
_TYPED_ID = (
    r"(?:https?://[\w./-]*/)?"
    r"(?:ses|sess|session|thread|conv|conversation|msg|req|resp|run|call|toolu|chatcmpl|agent)"
    r"[_-]\w++|sha\d{1,3}[:-].*+"
    r"|(?:[a-z]++-)?20\d\d-\d\d-\d\d[T_-].*+"  # Named after the time at which it began.
    r"|01[0-9A-HJKMNP-TV-Z]{24}"  # A ULID.
)
_TECHNICAL_TERM = (
    r"(?i)(?:base-?(?:32|58|64)|sha-?(?:1|256|384|512)|aes-?(?:128|256)|utf-?(?:8|16)|argon2|pbkdf2"
    r"|oauth2|md5)(?:url|id?|d|-[a-z]++)?[.:!?]?"
)
_PIECE = r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])"
_UNPRONOUNCEABLE = r"[^aeiouy]++$|.*?(?:[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouypst])"


def is_pronounceable(word: str) -> bool:
    return word.isalpha() and not regex(_UNPRONOUNCEABLE).match(word.lower())


def _share_in_words(value: str) -> float:
    in_words = 0
    for piece in regex(_PIECE).findall(value):
        if 3 <= len(piece) <= 20 and is_pronounceable(piece):
            in_words += len(piece)
    characters = len(regex(r"[A-Za-z0-9]").findall(value))
    return in_words / characters


def _has_scattered_capitals(value: str) -> bool:
    """Chance makes half of the letters capitals, and camel case one in four at most."""
    capitals = regex(r"[A-Z]").findall(value)
    humps = regex(r"[a-z][A-Z0-9]").findall(value)
    return len(humps) >= 4 and len(capitals) * 3 > len(value)


def is_uuid(value: str) -> bool:
    return bool(regex(_UUID).fullmatch(value))


def looks_random(value: str) -> bool:
    """Stricter than `looks_generated`, for places where `getUserByIdV2` is as likely as a key."""
    value = value[:PREVIEW]
    if len(value) < 16 or not regex(r"[\w+/=.~%-]++").fullmatch(value):
        return False
    if is_uuid(value):
        return True
    if not regex(r"[A-Za-z0-9]{10}").search(value) or not regex(r"[A-Za-z]").search(value):
        return False
    if regex(r"[0-9a-f]++|[0-9A-F]++").fullmatch(value):
        return True
    if regex(r"[a-z]++\d{0,3}+(?:_[a-z]++\d{0,3}+|_[a-z]\d++){2,}").fullmatch(value):
        return False  # A name in snake case, however hard to pronounce.
    # Words have digits at their ends at most, and chance scatters them.
    scattered_digits = len(regex(r"[A-Za-z]\d++(?=[A-Za-z])").findall(value))
    if scattered_digits >= 3 or _has_scattered_capitals(value):
        return True
    return _share_in_words(value) < 0.65


def looks_random_with_symbols(value: str) -> bool:
    """As a password manager makes them."""
    plain = regex(r"[!#$%&*?@^:|]").sub("", value[:PREVIEW])
    return plain != value and "." not in plain and looks_random(plain)


def looks_like_password(word: str) -> bool:
    if len(word) < 6 or regex(r"[(\[=/]").search(word):
        return False
    return has_letter_and_digit(word) and not regex(_TECHNICAL_TERM).fullmatch(word)


def is_typed_id(value: str) -> bool:
    """True if the value says that it is an id, as `msg_...` and `2026-01-05-<uuid>.jsonl` do."""
    if regex(_TYPED_ID).fullmatch(value):
        return True
    return bool(regex(_UUID).search(value)) and not is_uuid(value)


def is_identifier(value: str) -> bool:
    """True for what names a thing more often than it unlocks one: an id or a commit's hash."""
    value = value.rstrip(".:")
    return is_uuid(value) or is_typed_id(value) or bool(regex(_SHA).fullmatch(value))


def is_digest(value: str) -> bool:
    """Hexadecimal of any length, also behind a namespace as in `deps-linux-<md5>`."""
    return bool(regex(_DIGEST).fullmatch(value))
