"""The names of models: which spellings mean the same one, and how a tier is written after it."""

import re
from collections.abc import Iterable

_WITH_TIER = re.compile(r"(.+?) *\(([\w+-]+)\)")
_DATE = re.compile(r"[-@](20\d\d)-?(\d\d)-?(\d\d)(?!\d)")
_EFFORT = "none|minimal|low|medium|high|xhigh"

# In this order. Any other word, such as mini, codex, pro or max, tells one model from another.
_REWRITES = (
    (r"\[\w+\]$", ""),  # A context size.
    (r"^.*/", ""),  # A provider or a gateway.
    # Bedrock's region and maker, and its revision.
    (r"^(?:[a-z-]+\.)?(?:anthropic|openai|amazon|meta|mistral|deepseek|qwen)\.", ""),
    (r"(?:-v\d+)?:\d+$", ""),
    (r"(?<=\d)\.(?=\d)", "-"),
    (_DATE.pattern, ""),
    (r"(?:-latest|@latest|@default)$", ""),
    # Only in these families: mistral-medium and kimi-k2-thinking are models.
    (rf"^((?:gpt-|o\d|claude-|gemini-|grok-).*?)(?:[-:](?:{_EFFORT}|thinking))+$", r"\1"),
    (rf"^((?:gpt-|o\d|claude-|gemini-|grok-).*?) *\((?:{_EFFORT})\)$", r"\1"),
    (r"^(claude-.*)-v\d$", r"\1"),
    (r"^claude-(\d+(?:-\d+)?)-([a-z]+)", r"claude-\2-\1"),
)


def plain(model: str) -> str:
    """Reduce a model's name to the form that all of its spellings share."""
    name = model.strip().lower()
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name)
    return name


def with_tier(model: str, tier: str | None) -> str:
    """Write the name under which a model's calls in a tier are shown, and priced in the config."""
    return f"{model} ({tier})" if tier else model


def split_tier(name: str) -> tuple[str, str | None]:
    """Undo `with_tier`."""
    match = _WITH_TIER.fullmatch(name)
    if match is None or re.fullmatch(_EFFORT, match[2]):
        return name, None
    return match[1], match[2].lower()


def _are_the_same(one: str, other: str) -> bool:
    one_model, one_tier = split_tier(one)
    other_model, other_tier = split_tier(other)
    dates = {*_DATE.findall(one), *_DATE.findall(other)}
    return plain(one_model) == plain(other_model) and one_tier == other_tier and len(dates) <= 1


def best_key(name: str, keys: Iterable[str]) -> str | None:
    """Find the key that prices a model in a tier: its own spelling, or else the shortest other."""
    fitting = [key for key in keys if _are_the_same(key, name)]
    if name in fitting:
        return name
    return min(fitting, key=len, default=None)
