"""Tokens that a provider's prefix gives away, even in a path or where they are called an id."""

from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import regex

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
