"""Finding long tokens, by a provider's prefix or because they look random.

A provider's token is a secret even in a path. A random one in mixed letters and digits is a secret
unless something calls it an id. One that could be a hash or a UUID is a secret only if something
calls it a key.
"""

import enum
import functools
import itertools
from collections.abc import Iterator

from sessrec.redaction.name_kinds import split_name
from sessrec.redaction.shapes import (
    is_hexadecimal,
    is_id,
    is_licence_key,
    is_uuid,
    looks_random,
    share_in_words,
)
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import character_classes, regex, text_before
from sessrec.redaction.vocabulary import ID_WORDS, KEY, LOOKUP_WORDS, PASSWORD, mentions, word_set

_TOKEN = r"""(?x)
    # An escaped line break or a percent code ends in a letter or digit, and is a boundary too.
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[23][0-9A-D]) )
    ( sk- [\w-]{20,}                                    # Anthropic, OpenAI, OpenRouter, DeepSeek
    | (?:[sr]k_live|[sr]k_test|whsec)_ [A-Za-z0-9+/=]{16,}                      # Stripe
    | (?:gh[pousr]|github_pat)_ \w{20,}
    | gl(?:pat|dt|rt|ptt|cbt|oas|ft)- [\w-]{20,} (?:\.\w{2}\.\w++)?             # GitLab
    | (?:xox[bparsec]|xapp)- \d[\w-]{9,}                                        # Slack
    | A[KS]IA [A-Z0-9]{16} (?![A-Za-z0-9])                                      # AWS
    | (?:AIza|GOCSPX-|1//0) [\w-]{28,} | ya29\. [\w.-]{20,}                     # Google
    | (?:hf_|gsk_|r8_|npm_|pplx-|xai-|sk_) [A-Za-z0-9]{30,}
    | (?:pypi-AgE|lsv2_|sbp_|PMAK-|xkeysib-|glsa_|sntryu_|AGE-SECRET-KEY-1) [\w-]{30,}
    | (?:rubygems_|do[por]_v1_|dapi|pul-|key-|shp[a-z]{2}_|SK) [0-9a-f]{32,} (?![\w-])
    | SG\. [\w-]{16,32}+ \. [\w-]{16,}                                          # SendGrid
    | (?:hv[sb]|dp\.[ps]t)\. [\w.-]{24,}                                        # Vault, Doppler
    | (?:glc_|sntrys_|ops_eyJ|ATATT3|ABSK) [\w+/=-]{32,}
    | (?<![_-]) eyJ [\w-]{7,}+ (?:\.[\w-]++){1,4}                               # JWT
    | (?<=\d{8}:) AA [\w-]{30,}                                                 # Telegram
    | (?<=hooks\.slack\.com/services/) [\w/]{20,}
    )
"""
_MARGIN = 20  # A dot ends a run, so a token may have parts on either side of one.
# Short prefixes also begin ordinary names, such as a branch `sk-fix-the-login-page-2`.
_WORDS = r"(?!xox|sk-ant-)(?:[a-z]{1,15}+\d{0,2}+[_.-]|\d{1,4}+[_.-])+[a-z]{0,15}+\d{0,4}+"
_AS_IN_DOCUMENTATION = r".*?[_-][xX]++"

_SHORTEST_RUN = b"1" * 15
_SHORTEST_UNNAMED = 20
_LONGEST = 400  # Anything longer is data, such as an image.
_TOKEN_CHARACTER = r"[\w+/-]"
_VARIED = r"[0-9A-Z](?:(?<=\d)|\w?[A-Z])"  # A digit, or two capitals close together.
_ESCAPE_BEFORE = r"(?<=\\)[nrt]|(?<=%)[0-9A-F]{2}|"
# The further parts of a dotted token, and the padding of base64.
_REST_OF_TOKEN = r"(?:\.(?=[\w-]*?[A-Z\d])[\w-]{6,}+)*+(?:={1,2}+(?!\w)|(?:%3D){1,2}+)?"
_PLAIN_SEGMENT = r"(?:(?:[A-Z]?[a-z]{1,19}+\d{0,2}+|[A-Z]{1,12}+\d?|v?\d++)?(?:[_-]|$))*+"
_PLAIN_ENDS = r"^(?:[_-]*+(?:[A-Z]?[a-z]++|[A-Z]++|v?\d++)[_-]++)++|(?:[_-][A-Z]?[a-z]{3,}+)++$"
_FILE_EXTENSION = r"\.[a-z]{1,5}+\d?(?![\w-])"
_PUBLIC_BLOCK = r"-----BEGIN [A-Z ]*?(?:PUBLIC|CERT|SIGNATURE|MESSAGE)[A-Z ]*+-----(?!.*-----END)"
# The end of a URL in which 32 hexadecimal digits are a key.
_KEY_IN_URL = r"""(?x) (?: [?&;](?:k|ak|sk|tk|code|sig|sign|app_?id|auth|access)= | /v\d/
    | hooks?[./]\S*+ | \bapi[./]\S*[?&](?!\w*id=)\w{1,3}= ) \Z"""
_ANNOUNCEMENT = (
    r"""(?i)(?:[:=>(,\n]|[^\x00-\x7f]| -|\b(?:is|ist|est|es|to|use|key|secret))[\s*`"']*+\Z"""
)
_LINKS = word_set("is was are of to as")
# After "the token", any other word makes it part of a longer noun, as in "token parser".
_AFTER_A_NOUN = _LINKS | word_set(
    "for you i we from in on here below that which it now value instead staging prod production "
    "dev test ist lautet für est pour es para de del do da è per voor"
)
_NO_OWNER = word_set("the a an this that li") | {""}


def find_provider_tokens(text: str, runs: list[Span]) -> Iterator[Span]:
    """Yield the tokens that begin in or just before one of the long `runs`."""
    position = 0
    for run_start, run_end in runs:
        position = max(position, run_start - _MARGIN)
        while token := regex(_TOKEN).search(text, position, run_end + _MARGIN):
            # A token may go on past its run, as a JWT does.
            token = regex(_TOKEN).match(text, token.start()) or token
            position = token.end()
            if not regex(f"{_WORDS}|{_AS_IN_DOCUMENTATION}").fullmatch(token[1][:200]):
                yield token.span()


class _Called(enum.Enum):
    """What the words before a value say about it."""

    NOTHING = enum.auto()
    AN_ID = enum.auto()
    PERHAPS_A_KEY = enum.auto()  # A plain "key" or "session", which a commit's hash may be too.
    A_SECRET = enum.auto()


def _words_before(text: str, start: int) -> list[str]:
    """Return the words of the sentence so far, or of the last one if the value starts the next."""
    before = text_before(text, start, 100)
    before = regex(r"```\w*+|%[0-9A-F]{2}|[\s.?!`]++\Z").sub(" ", before)
    sentence = regex(r"[.?!] |(?<!:)\n|;").split(before.rstrip())[-1]
    words = []
    for word in regex(r"[A-Za-z]++|[^\x00-\x7f]++").findall(sentence):
        words += split_name(word) or [word.lower()]
    return words[-12:]


def _called_by_noun(noun: str, earlier: list[str], later: list[str]) -> _Called:
    qualifier = earlier[-1] if earlier else ""
    is_key = noun in ("key", "keys")
    if is_key and (qualifier in LOOKUP_WORDS or "cache" in earlier):
        return _Called.AN_ID
    if qualifier in ("page", "pagination", "continuation", "public"):
        return _Called.AN_ID
    if later and later[0].isascii() and later[0] not in _AFTER_A_NOUN:
        return _Called.NOTHING
    if qualifier in _NO_OWNER and is_key:
        return _Called.PERHAPS_A_KEY
    return _Called.A_SECRET


def _what_it_is_called(text: str, start: int, end: int) -> _Called:
    words = _words_before(text, start)
    if words[-2:] == ["app", "id"]:
        return _Called.PERHAPS_A_KEY
    for index in reversed(range(len(words))):
        word, later = words[index], words[index + 1 :]
        is_next_to_it = _LINKS.issuperset(later)
        if word in ID_WORDS:
            return _Called.AN_ID if is_next_to_it else _Called.NOTHING
        if word in ("session", "sig", "signature", "auth"):
            return _Called.PERHAPS_A_KEY if is_next_to_it else _Called.NOTHING
        if mentions(word, KEY, PASSWORD):
            return _called_by_noun(word, words[:index], later)
    named_after = regex(r"""[`"']? (?:as|is) (?:the|my|our|your)((?: \w++){1,3})""").match(
        text, end
    )
    if named_after and mentions(named_after[1].lower(), KEY, PASSWORD):
        return _Called.A_SECRET
    return _Called.NOTHING


def _is_plain(segment: str) -> bool:
    return bool(regex(_PLAIN_SEGMENT).fullmatch(segment))


@functools.lru_cache(maxsize=4096)
def _random_parts(run: str, follows_a_host: bool) -> list[Span]:
    """Return where a run of token characters is random. A slash may be base64's or a path's."""
    segments = run.split("/")
    has_words = any(
        len(segment) >= 3 and segment.islower() for segment in filter(_is_plain, segments)
    )
    parts = [run]
    if has_words or follows_a_host:
        parts = ["/".join(group) for _, group in itertools.groupby(segments, _is_plain)]
    spans = []
    position = 0
    for part in parts:
        if not _is_plain(part) and looks_random(_core_of(part)) and not is_id(part):
            spans.append((position, position + len(part)))
        position += len(part) + 1
    return spans


def _core_of(token: str) -> str:
    """Return a token without the words at its ends, as in `acme_live_...`."""
    if is_uuid(token) or is_licence_key(token):
        return token
    return regex(_PLAIN_ENDS).sub("", token)


def _is_in_public_block(text: str, start: int) -> bool:
    block_start = text.rfind("-----BEGIN", max(start - 8000, 0), start)
    return block_start >= 0 and bool(regex(f"(?s){_PUBLIC_BLOCK}").match(text, block_start, start))


def _is_secret(text: str, start: int, end: int) -> bool:
    token = text[start:end]
    core = _core_of(token)
    word_so_far = regex(r"""[\s"'`(]""").split(text_before(text, start, 200))[-1]
    is_in_url = "://" in word_so_far or word_so_far.startswith(
        ("/api/", "/v1/", "/hook", "/webhook")
    )
    is_in_path = word_so_far.endswith("/") or regex(_FILE_EXTENSION).match(text, end)
    if is_in_path and not is_in_url:
        return False

    called = _what_it_is_called(text, start, end)
    if called is _Called.AN_ID:
        return False
    if is_uuid(core) or (is_hexadecimal(core) and len(core) in (40, 64)):
        is_announced = regex(_ANNOUNCEMENT).search(text_before(text, start, 30))
        return called is _Called.A_SECRET and bool(is_announced) and not is_in_path
    if called is not _Called.NOTHING and not is_in_path:
        return True
    if is_hexadecimal(core):
        has_key_prefix = regex(r"(?:sk|key|tok|token|secret|api|live)[_-]").search(token)
        return bool(has_key_prefix or regex(_KEY_IN_URL).search(word_so_far))
    if len(core) < _SHORTEST_UNNAMED or regex(r"[0-9a-f]{16}|^[0-9a-f-]++$").search(core):
        return False
    if core.isalpha() and core.isupper():
        return False
    has_scattered_digits = len(regex(r"\d[A-Za-z]").findall(core)) >= 3
    is_wordless = share_in_words(core) < (0.7 if has_scattered_digits else 0.55)
    return is_wordless and not _is_in_public_block(text, start)


def _skip(pattern: str, text: str, position: int) -> int:
    match = regex(pattern).match(text, position)
    return match.end() if match else position


def long_runs(text: str) -> list[Span]:
    """Return each run of token characters that is long and varied enough to hold a token."""
    classes = character_classes(text, _TOKEN_CHARACTER, _TOKEN_CHARACTER)
    classes += b" "  # So that the last run has an end too.
    runs = []
    start = classes.find(_SHORTEST_RUN)
    while start >= 0:
        end = classes.find(b" ", start)
        if regex(_VARIED).search(text, start, end):
            runs.append((start, end))
        start = classes.find(_SHORTEST_RUN, end)
    return runs


def find_random_tokens(text: str, runs: list[Span]) -> Iterator[Span]:
    """Yield the parts of the long `runs` that look random and that nothing calls an id."""
    for run_start, run_end in runs:
        run_start = _skip(_ESCAPE_BEFORE, text, run_start)
        if run_end - run_start > _LONGEST:
            continue
        follows_a_host = text.endswith((".", ":"), 0, run_start)
        for part_start, part_end in _random_parts(text[run_start:run_end], follows_a_host):
            start, end = run_start + part_start, run_start + part_end
            if _is_secret(text, start, end):
                yield start, _skip(_REST_OF_TOKEN, text, end)
