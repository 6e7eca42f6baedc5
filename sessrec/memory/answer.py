"""What a backend must return, and checking that it did. One fault refuses the whole answer."""

import re
from collections.abc import Callable
from typing import Any

from sessrec.agents.facts import Json
from sessrec.base.text import storable, visible
from sessrec.memory.format import TYPES, Memory

LIMITS = {"file": 64, "name": 100, "description": 300, "type": 20, "body": 6000}
_FILE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*\.md$"
# The agent would obey a file with such a name, instead of taking it as background.
_INSTRUCTION_FILES = ("claude.md", "claude.local.md")
_REFUSAL = re.compile(
    r"(?i)\W*(?:(?:i['\u2019]m |i am )?sorry\b|i apologi[sz]e|as an ai\b"
    r"|i(?: can['\u2019]t| cannot| won['\u2019]t|(?:['\u2019]m| am) unable to)"
    r" (?:help|assist|comply|provide|do that))"
)


class Refused(Exception):
    pass


def schema(max_files: int) -> Json:
    properties: Json = {
        key: {"type": "string", "minLength": 1, "maxLength": most} for key, most in LIMITS.items()
    }
    properties["file"]["pattern"] = _FILE_NAME
    properties["type"] = {"type": "string", "enum": list(TYPES)}
    item = {"type": "object", "properties": properties, "required": list(LIMITS)}
    files = {"type": "array", "maxItems": max_files, "items": item}
    return {"type": "object", "properties": {"files": files}, "required": ["files"]}


def _memory(item: Any, redact: Callable[[str], str]) -> Memory:
    for key, most in LIMITS.items():
        text = item.get(key) if isinstance(item, dict) else None
        if not isinstance(text, str) or not text.strip() or len(text) > most:
            raise Refused(f"each file needs a {key} of 1 to {most} characters")
    if not re.fullmatch(_FILE_NAME, item["file"]) or item["file"].lower() in _INSTRUCTION_FILES:
        raise Refused(f"{item['file']!r} is not a plain name for a memory file")
    if item["type"] not in TYPES:
        raise Refused(f"the type {item['type']!r} is not one of {', '.join(TYPES)}")
    if _REFUSAL.match(item["body"]):
        raise Refused("the model refused")
    name, description, body = (
        visible(redact(storable(item[key]))) for key in ("name", "description", "body")
    )
    return Memory(
        item["file"],
        " ".join(name.split()),
        " ".join(description.split()),
        item["type"],
        body.strip(),
    )


def memories(output: Any, max_files: int, redact: Callable[[str], str]) -> list[Memory]:
    items = output.get("files") if isinstance(output, dict) else None
    if not isinstance(items, list):
        raise Refused('the answer is not an object with a "files" list')
    if len(items) > max_files:
        raise Refused(f"the answer has {len(items)} files, and max_files is {max_files}")
    found = [_memory(item, redact) for item in items]
    if len({memory.file.lower() for memory in found}) < len(found):
        raise Refused("the answer names one file twice")
    return found
