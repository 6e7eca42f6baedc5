"""Changing one top-level member of a JSON file, and no other byte of it."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

from sessrec.base.formats import Unparsable
from sessrec.base.text import line_of_stray_byte, newline_of

_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Parse a JSON object. An empty file is an empty object, as it is to the agents."""
    if not text.strip():
        return {}
    stray_line = line_of_stray_byte(text)
    if stray_line:
        raise Unparsable(f"line {stray_line} is not UTF-8")

    def refuse(constant: str) -> None:
        raise json.JSONDecodeError(f"{constant} is not JSON", text, text.find(constant))

    try:
        document = json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise Unparsable(f"not valid JSON at line {error.lineno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise Unparsable("line 1 starts JSON too deep or too large to read") from None
    if not isinstance(document, dict):
        raise Unparsable("line 1 should start a JSON object")
    return document


def _next_token(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position


def _members(text: str) -> list[_Member]:
    decoder = json.JSONDecoder()
    members = []
    position = _next_token(text, text.index("{") + 1)
    while text[position] != "}":
        key, after_key = decoder.raw_decode(text, position)
        value_start = _next_token(text, after_key)
        _, end = decoder.raw_decode(text, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _next_token(text, end)
    return members


def _in_force(members: list[_Member], key: str) -> _Member | None:
    """Return the last member with this key, which is the one that a JSON parser keeps."""
    for member in reversed(members):
        if member.key == key:
            return member
    return None


def line_of(text: str, key: str) -> int:
    member = _in_force(_members(text), key)
    if member is None:
        raise KeyError(key)
    return text.count("\n", 0, member.start) + 1


def _escaped(surrogate: re.Match[str]) -> str:
    return f"\\u{ord(surrogate[0]):04x}"


@cache
def _indented(on_one_line: str, indent: str) -> str:
    """Indent a JSON text. Python is slow at that, and most repos get the same one."""
    return json.dumps(json.loads(on_one_line), indent=indent, ensure_ascii=False)


def _render(text: str, members: list[_Member], value: Any) -> tuple[str, str]:
    """Return `value` in the file's own style, and the white space that goes before a member."""
    first_gap = "\n  "
    if members:
        first_gap = text[text.index("{") + 1 : members[0].start]
    gap = " "
    rendered = json.dumps(value, ensure_ascii=False)
    if "\n" in first_gap:
        indent = first_gap.rpartition("\n")[2]
        gap = newline_of(text) + indent
        rendered = _indented(rendered, indent).replace("\n", gap)
    return _SURROGATE.sub(_escaped, rendered), gap


def _with_inside(text: str, inside: str) -> str:
    """Replace all that is between the text's outer braces."""
    return text[: text.index("{") + 1] + inside + text[text.rindex("}") :]


def _without_member(text: str, key: str) -> str:
    members = _members(text)
    member = _in_force(members, key)
    if member is None:
        return text
    if len(members) == 1:
        return _with_inside(text, "")
    # One comma goes with it: the one after the first member, and the one before any other.
    index = members.index(member)
    if index == 0:
        return text[: member.start] + text[members[1].start :]
    return text[: members[index - 1].end] + text[member.end :]


def with_member(text: str, key: str, value: Any) -> str:
    """Set `key` to `value` in a valid JSON text, or remove it if `value` is None."""
    if not text.strip():
        text = "{}" + newline_of(text)
    if value is None:
        return _without_member(text, key)
    members = _members(text)
    rendered, gap = _render(text, members, value)
    member = _in_force(members, key)
    if member:
        return text[: member.value_start] + rendered + text[member.end :]
    addition = f"{gap}{json.dumps(key)}: {rendered}"
    if not members:
        return _with_inside(text, addition + newline_of(text))
    end = members[-1].end
    return f"{text[:end]},{addition}{text[end:]}"
