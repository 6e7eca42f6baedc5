"""Putting recorded text into Markdown so that it stays text.

No recorded line ever starts at the left margin, so none can pass for a heading or a marker of
ours, even to grep.
"""

import re

from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import counted, one_line, visible

_ACTIVE_CHARACTER = lazy_pattern(r"[\\`*\[<|~$]")
# Each starts with a literal, which `re` can skip ahead to.
_ACTIVE_RUNS = tuple(
    map(re.compile, (r"&[#\w]+;", r"_(?<![^\W_]_)", r"_(?![^\W_])", "://", r"www\."))
)
_ACTIVE_START = lazy_pattern(r"(?m)^(?:[ \t#>+=:-]|\d+[.)])")
# These are plain text, unless what follows makes a link of them or what precedes an emphasis.
_OUR_MASKS = lazy_pattern(r"(?<!_)\[(?:REDACTED|FORGOTTEN)\](?![(\[:_])")
_LONGEST_INLINE = 160


def _is_active(text: str) -> bool:
    if "[" in text:
        text = _OUR_MASKS.sub("x", text)
    patterns = (_ACTIVE_CHARACTER, *_ACTIVE_RUNS, _ACTIVE_START)
    return any(pattern.search(text) for pattern in patterns)


def _backticks(text: str, least: int) -> str:
    if "`" * least not in text:  # The usual case, and far quicker than the search below.
        return "`" * least
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def prefixed(text: str, prefix: str) -> str:
    blank = prefix.rstrip()
    return "\n".join(prefix + line if line else blank for line in text.split("\n"))


def code(text: str) -> str:
    text = one_line(text) or " "
    ticks = _backticks(text, 1)
    if text[0] in "` " or text[-1] in "` ":
        text = f" {text} "
    return f"{ticks}{text}{ticks}"


def fits_inline(text: str) -> bool:
    return "\n" not in text and len(text) <= _LONGEST_INLINE


def fenced(text: str, prefix: str, language: str = "text") -> str:
    fence = _backticks(text, 3)
    content = visible(text).strip("\n")
    return prefixed(f"{fence}{language}\n{content}\n{fence}", prefix)


def quoted(text: str, indent: str = "") -> str:
    """Quote text, inside a fence if Markdown would act on any of it."""
    text = visible(text).strip("\n")
    if _is_active(text):
        return fenced(text, f"{indent}> ")
    return prefixed(text, f"{indent}> ")


def words(text: str) -> str:
    """Format a short name for the middle of a line, as code if Markdown would act on it."""
    return code(text) if _is_active(text) else one_line(text)


def bullets(items: list[str], most: int, noun: str) -> str:
    """Make a list of items that are Markdown already, and count those beyond `most`."""
    shown = items[:most]
    if len(items) > most:
        shown.append(f"and {counted(len(items) - most, f'more {noun}')}")
    return "\n".join(f"- {item}" for item in shown)
