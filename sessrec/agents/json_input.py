"""JSON from outside, read within limits and made safe to store."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from sessrec.agents.facts import Json, Unreadable
from sessrec.agents.lines import open_lines
from sessrec.base.text import decode, storable

MAX_BYTES = 32 * 1024 * 1024  # Of one payload or one transcript line.
MAX_DOCUMENT_BYTES = 64 * 1024 * 1024  # Of a file that is one JSON value, and so can't be streamed.


def _loads_leniently(data: bytes, on_mended: Callable[[], None]) -> Any:
    """Parse JSON that orjson refuses for half an emoji, as a client leaves when it cuts text."""
    try:
        text = json.dumps(json.loads(decode(data)), ensure_ascii=False)
    except (ValueError, RecursionError):
        raise Unreadable("not valid JSON, or nested too deeply") from None
    mended = storable(text)
    if mended != text:
        on_mended()
    return json.loads(mended)


def _parsed(data: bytes, on_mended: Callable[[], None]) -> Json:
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError:
        document = _loads_leniently(data, on_mended)
    if not isinstance(document, dict):
        raise Unreadable("not a JSON object")
    return document


def json_object(data: bytes, on_mended: Callable[[], None] = lambda: None) -> Json:
    if len(data) > MAX_BYTES:
        raise Unreadable("too large")
    return _parsed(data, on_mended)


def read_whole(path: Path) -> bytes:
    with open_lines(path) as file:
        content = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        limit = MAX_DOCUMENT_BYTES >> 20
        raise Unreadable(
            f"its format has to be read whole, and it is over the limit of {limit} MiB"
        )
    return content


def json_document(path: Path) -> Json:
    return _parsed(read_whole(path), on_mended=lambda: None)
