"""JSON from outside, read within limits and made safe to store."""

import json
import re
from collections.abc import Callable
from typing import Any

import orjson

from sessrec.agents.facts import Json, Unreadable
from sessrec.base.text import storable

MAX_BYTES = 32 * 1024 * 1024  # Of one payload or one transcript line.
_BOM = b"\xef\xbb\xbf"
_SURROGATE = re.compile("[\ud800-\udfff]")


def _mended(data: bytes) -> Any:
    """A second try, for invalid UTF-8 and lone surrogates, which cost only those characters."""
    try:
        loose = json.loads(data.decode("utf-8", "replace"))
        return json.loads(storable(json.dumps(loose, ensure_ascii=False)))
    except (ValueError, RecursionError):
        raise Unreadable("not valid JSON, or nested too deeply") from None


def json_object(data: bytes, on_mended: Callable[[], None] = lambda: None) -> Json:
    if len(data) > MAX_BYTES:
        raise Unreadable("too large")
    data = data.removeprefix(_BOM)
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError:
        document = _mended(data)
        on_mended()
    if not isinstance(document, dict):
        raise Unreadable("not a JSON object")
    return document
