"""Changing one top-level member of a JSON file, and no other byte of it."""

import json
import re
from typing import Any, NamedTuple

from sessrec.base.text import BOM, newline_of
from sessrec.planner.formats.base import Unparsable

_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def parse(text: str) -> dict[str, Any]:
    """The file's object. An empty file is an empty object, as it is to the agents."""
    text = text.removeprefix(BOM)
    if stray := _SURROGATE.search(text):
        raise Unparsable(f"line {_line_at(text, stray.start())} is not UTF-8")

    def refuse(constant: str) -> None:
        raise json.JSONDecodeError(f"{constant} is not JSON", text, text.find(constant))

    try:
        document = json.loads(text, parse_constant=refuse) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise Unparsable(f"not valid JSON at line {error.lineno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise Unparsable("line 1 starts JSON too deep or too large to read") from None
    if not isinstance(document, dict):
        raise Unparsable("line 1 should start a JSON object")
    return document


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position


def _members(text: str) -> list[_Member]:
    decoder, members = json.JSONDecoder(), []
    position = _skip(text, text.index("{") + 1)
    while text[position] != "}":
        key, after_key = decoder.raw_decode(text, position)
        value_start = _skip(text, after_key)
        _, end = decoder.raw_decode(text, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _skip(text, end)
    return members


def line_of(text: str, key: str) -> int:
    return _line_at(text, [member for member in _members(text) if member.key == key][-1].start)


def _render(text: str, members: list[_Member], value: Any) -> tuple[str, str]:
    """`value` in the file's own style, and the white space that goes before a member."""
    before = text[text.index("{") + 1 : members[0].start] if members else "\n  "
    if "\n" in before:
        indent = before.rpartition("\n")[2]
        gap = newline_of(text) + indent
        rendered = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", gap)
    else:
        gap, rendered = " ", json.dumps(value, ensure_ascii=False)
    return _SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", rendered), gap


def with_member(text: str, key: str, value: Any) -> str:
    """`text`, which must parse, with `key` set to `value`, or removed if that is None."""
    if not text.removeprefix(BOM).strip():
        text = (BOM if text.startswith(BOM) else "") + "{}" + newline_of(text)
    members = _members(text)
    opening, closing = text.index("{") + 1, text.rindex("}")
    # Of repeated keys the last is the one in force.
    at = max((n for n, member in enumerate(members) if member.key == key), default=None)
    if value is None:
        if at is None:
            return text
        if at > 0:
            return text[: members[at - 1].end] + text[members[at].end :]
        if len(members) > 1:
            return text[: members[0].start] + text[members[1].start :]
        return text[:opening] + text[closing:]
    rendered, gap = _render(text, members, value)
    if at is not None:
        return text[: members[at].value_start] + rendered + text[members[at].end :]
    member = f"{gap}{json.dumps(key)}: {rendered}"
    if members:
        return f"{text[: members[-1].end]},{member}{text[members[-1].end :]}"
    return text[:opening] + member + newline_of(text) + text[closing:]
