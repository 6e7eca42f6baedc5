"""The built-in rules. Each has literal hints, and is compiled and run only where one occurs.

To stay linear, a repeat in a pattern is bounded, or can't be entered twice from different starts,
or is followed by nothing that can fail.
"""

from collections.abc import Iterator
from functools import partial

from sessrec.redaction.commands import COMMANDS, find_command_passwords
from sessrec.redaction.hints import Rule, finders_for, group_rules
from sessrec.redaction.keys import find_pem_keys, find_putty_keys
from sessrec.redaction.kubernetes import find_kubernetes_values
from sessrec.redaction.names import NAME_HINTS, find_named_secrets
from sessrec.redaction.prose import NOUNS, find_introduced_secrets
from sessrec.redaction.queries import APP_ID, QUERY_SEPARATORS, find_query_keys
from sessrec.redaction.stores import SECRET_STORES, SETTING_STORES, find_stored_values
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import (
    has_letter_and_digit,
    is_placeholder,
    looks_generated,
    regex,
)

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = r"[\w-]"

# Case-sensitive prefixes, and what follows them.
_TOKENS = (
    ("sk-", rf"{_URLSAFE}{{20,}}"),  # Anthropic, OpenAI, OpenRouter, DeepSeek
    ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9+/=]{16,}"),  # Stripe
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    ("glpat- gldt- glrt- glptt- glcbt- gloas- glft-", rf"{_URLSAFE}{{20,}}(?:\.\w{{2}}\.\w++)?"),
    ("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", rf"\d{_URLSAFE}{{9,}}"),  # Slack
    ("AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),  # AWS
    ("ABSK", r"[A-Za-z0-9+/=]{60,}"),  # Amazon Bedrock
    ("AIza GOCSPX- 1//0", rf"{_URLSAFE}{{28,}}"),  # Google
    ("ya29.", r"[\w.-]{20,}"),  # Google OAuth
    ("hf_ gsk_ r8_ npm_ pplx- xai- sk_", rf"{_ALNUM}{{30,}}"),
    ("nvapi- tvly- lsv2_ pcsk_ sbp_ sb_secret_", rf"{_URLSAFE}{{30,}}"),
    ("pypi-AgE", rf"{_URLSAFE}{{30,}}"),
    ("dckr_pat_ tskey- pscale_tkn_ pscale_pw_", rf"{_URLSAFE}{{24,}}"),
    ("rubygems_ dop_v1_ doo_v1_ dor_v1_ dapi pul- key-", r"[0-9a-f]{32,}(?![\w-])"),
    ("shpat_ shpss_ shpca_ shppa_", r"[0-9a-fA-F]{32,}"),  # Shopify
    ("SK", r"[0-9a-f]{32}(?!\w)"),  # Twilio
    ("SG.", rf"{_URLSAFE}{{16,32}}+\.{_URLSAFE}{{16,}}"),  # SendGrid
    ("hvs. hvb. dp.pt. dp.st.", r"[\w.-]{24,}"),  # Vault, Doppler
    ("lin_api_ ntn_ figd_ nfp_ PMAK- xkeysib- sq0atp- sq0csp-", rf"{_URLSAFE}{{22,}}"),
    ("glsa_ glc_ sntrys_ sntryu_ ops_eyJ ATATT3", r"[\w+/=-]{32,}"),
    ("AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
)
# Hints, and a pattern whose group 1 is the secret.
_EMBEDDED_TOKENS = (
    # Starts with the word, so that `eyJeyJeyJ...` is read once.
    ("eyJ", r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[23][0-9D]))(eyJ[\w-]{7,}+(?:\.[\w-]++){1,4})"),
    (":AA", r"(?<=\d{8}):(AA[\w-]{30,})"),  # Telegram
    (".atlasv1.", r"\.atlasv1\.([\w=-]{40,})"),  # Terraform
    ("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{15,22}/([\w-]{30,})"),  # Discord
)
# Short prefixes also begin ordinary names, such as a branch `sk-fix-the-login-page-2`.
_WORDS = r"(?:[a-z]{1,15}+\d{0,2}+[_.-]|\d{1,4}+[_.-])+[a-z]{0,15}+\d{0,4}+"
_SHORTEST_TOKEN = b"w" * 15
_SHORTEST_MATCH = 12  # Of any token rule, with its hint: the least that passes for a JWT.

_GO_MYSQL_PASSWORD = r"(?<=\w):([^\s:]{1,200})@tcp\("
_SQL_PASSWORD = r"(?i)identified (?:with \w++ )?by ++\\?'([^'\n]++)'"
_URL_CREDENTIALS = r"""(?x)
    :(?://|\\/\\/) (?P<user>[^\s\x00/:"'<>\[]*+) :
    (?: # A raw slash belongs to the password unless it follows a port or something like a host.
        (?!\d{1,5}\W|[${%<\\/])
        (?P<slashed> [^\s\x00"'@/]{1,100}+ (?:@\w{1,3}+)? / [^\s\x00"'@]{0,100}+ (?<!/) )
        @ (?!sha256:|\W)
      | (?!\d{1,5}[?\#,]) (?P<password> (?:[^\s\x00/"']|["'](?=[\w@]))+ ) @ )
"""


def _find_tokens(prefix: str, rest: str, text: str) -> Iterator[Span]:
    # With the prefix first `re` can skip ahead to it. An escaped line break or a percent code
    # before it ends in a letter or digit, and is a boundary all the same.
    literal = prefix.replace(".", r"\.")
    boundary = rf"(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal})|(?<=%[23][0-9A-D]{literal})"
    for match in regex(rf"{literal}(?:{boundary})({rest})").finditer(text):
        if not match[1].strip("xX"):  # As documentation shows a token.
            continue
        is_certain = match[0].startswith(("xox", "sk-ant-"))
        if is_certain or not regex(_WORDS).fullmatch(match[1][:200]):
            yield match.span()


def _find_group(pattern: str, text: str) -> Iterator[Span]:
    for match in regex(pattern).finditer(text):
        if not is_placeholder(match[1]):
            yield match.span(1)


def _find_url_credentials(text: str) -> Iterator[Span]:
    if "@" not in text:
        return
    for match in regex(_URL_CREDENTIALS).finditer(text):
        group = "password" if match["password"] else "slashed"
        if not is_placeholder(match[group]):
            yield match.span(group)
    # Git hosts and Sentry take a token in place of the user.
    for match in regex(r"://([\w-]{20,}+)(?::(?:x-oauth-basic|\[REDACTED\])?)?@").finditer(text):
        if looks_generated(match[1]):
            yield match.span(1)


def _find_piped_passwords(text: str) -> Iterator[Span]:
    reader = r"(?:sudo -S|[^\n|;]{0,200}?--password-stdin)"
    return _find_group(rf"""echo (?:-n )?["']?([^\s"'|]{{1,2000}}+)["']? ?\| ?{reader}""", text)


def _find_bearer_tokens(text: str) -> Iterator[Span]:
    for match in regex(r"[Bb](?i:earer) ++([\w.~+/=|-]{8,})").finditer(text):
        if has_letter_and_digit(match[1]) or looks_generated(match[1]):
            yield match.span(1)


def _token_rules() -> list[Rule]:
    rules: list[Rule] = []
    for prefixes, rest in _TOKENS:
        for prefix in prefixes.split():
            rules.append((prefix, partial(_find_tokens, prefix, rest)))
    for hint, pattern in _EMBEDDED_TOKENS:
        rules.append((hint, partial(_find_group, pattern)))
    return rules


def _context_rules() -> list[Rule]:
    """These hints are looked for in the lower-cased text."""
    rules: list[Rule] = [
        ("private key", find_pem_keys),
        ("private-lines", find_putty_keys),
        ("@", _find_url_credentials),
        ("@tcp(", partial(_find_group, _GO_MYSQL_PASSWORD)),
        ("-stdin", _find_piped_passwords),
        ("sudo -s", _find_piped_passwords),
        ("bearer ", _find_bearer_tokens),
        ("identified ", partial(_find_group, _SQL_PASSWORD)),
        ("appid", partial(_find_group, APP_ID)),
        ("secret", find_kubernetes_values),
    ]
    for hint, separator in QUERY_SEPARATORS:
        rules.append((hint, partial(find_query_keys, separator)))
    for noun in NOUNS:
        rules.append((noun, partial(find_introduced_secrets, noun)))
    for hint, subcommand in SECRET_STORES:
        rules.append((hint, partial(find_stored_values, subcommand, True)))
    for hint, subcommand in SETTING_STORES:
        rules.append((hint, partial(find_stored_values, subcommand, False)))
    for hint in NAME_HINTS:
        rules.append((hint, find_named_secrets))
    for hint, program, option in COMMANDS:
        rules.append((hint, partial(find_command_passwords, program, option)))
    return rules


def _word_mask() -> bytes:
    """A table for `translate`: `w` for what a token can hold, and a space for the rest."""
    table = bytearray(b" " * 256)
    for code in range(256):
        if chr(code).isalnum() or chr(code) in "_-+/.":
            table[code] = ord("w")
    return bytes(table)


_TOKEN_RULES = group_rules(_token_rules(), ("_", "-", ".", "A"))
_CONTEXT_RULES = group_rules(
    _context_rules(), ("pass", "key", "cred", "@", "\\", "-", "z", "q", "pw")
)
_WORD_MASK = _word_mask()


def find_secrets(text: str) -> list[Span]:
    """Spans of `text` that hold secrets; they may overlap."""
    finders = finders_for(_CONTEXT_RULES, text.lower())

    # Most short texts have no run of word characters long enough for a token, and skip those rules.
    masked = text.encode("ascii", "replace").translate(_WORD_MASK)
    if _SHORTEST_TOKEN in masked:
        # No token holds a space, so the many hints need only be looked for in the long words.
        long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST_MATCH])
        finders |= finders_for(_TOKEN_RULES, long_words)

    spans: list[Span] = []
    for finder in finders:
        spans.extend(finder(text))
    return spans
