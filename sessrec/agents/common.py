"""Reading the values and the files that several agents have in common."""

import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sessrec.agents.base import HookTable
from sessrec.agents.facts import Json, Unreadable, string, table
from sessrec.agents.lines import open_lines
from sessrec.base.files import read_text
from sessrec.base.paths import LAUNCHER_NAME, is_inside, real
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import decode, line_of_stray_byte, storable

_COMMIT_LINE = lazy_pattern(r"\n\[(?:detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,64})\] ")
_MAX_FIRST_LINE_BYTES = 4 * 1024 * 1024


def nanoseconds(timestamp: str | None) -> int | None:
    """Parse an ISO 8601 time. None if it is malformed or implausible."""
    try:
        seconds = datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    if not 0 < seconds < 2**32:
        return None
    return round(seconds * 1000) * 1_000_000


def from_milliseconds(value: Any) -> int | None:
    if isinstance(value, (int, float)) and 0 < value < 2**32 * 1000:
        return int(value) * 1_000_000
    return None


def path_of_uri(uri: Any) -> str | None:
    """Return the path of a URI, which an editor gives as text or in its parts."""
    if isinstance(uri, dict):
        return first_string(uri, "fsPath", "path")
    if not isinstance(uri, str):
        return None
    parts = re.fullmatch(r"(?s)[\w+.-]+://[^/]*(/.*)", uri)
    return unquote(parts[1]) if parts else uri


def objects_in(value: Any) -> list[Json]:
    """Return the objects in a list, and none if the value is no list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_list(value: Any) -> list[Any]:
    """Return the value as a list, for a field that holds either one thing or several."""
    if isinstance(value, list):
        return value
    return [value]


def as_object(value: Any) -> Json:
    """Return the value as an object, parsing it if it is a string of JSON.

    Empty if it is neither.
    """
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    if isinstance(value, dict):
        return value
    return {}


def content_text(content: Any) -> str:
    """Return the text of a message or a tool result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    texts = []
    for block in objects_in(as_list(content)):
        text = string(block, "text")
        if text:
            texts.append(text)
    return "\n".join(texts)


def first_string(record: Json, *keys: str) -> str | None:
    """Return the first of these fields that holds text."""
    for key in keys:
        value = string(record, key)
        if value:
            return value
    return None


def joined_strings(record: Json, *keys: str) -> str:
    """Join those of these fields that hold text, as a command's stdout and stderr."""
    return "\n".join(filter(None, (string(record, key) for key in keys)))


def required(payload: Json, *keys: str) -> str:
    """Return the first of these fields that holds text, or raise Unreadable."""
    value = first_string(payload, *keys)
    if value is None:
        raise Unreadable(f"a payload without {keys[0]}")
    return value


def transcripts_named_in(payload: Json) -> tuple[str, ...]:
    path = string(payload, "transcript_path")
    if path is None:
        return ()
    return (path,)


def file_name_of(session: str) -> str:
    """Return a session's id without any character that could lead to another folder."""
    return re.sub(r"[^\w-]", "", session)


def checksum(text: str) -> str:
    """Return a checksum by which a reader knows a text again, since its state may hold no text."""
    data = text.strip().encode(errors="replace")
    return f"{zlib.crc32(data):08x}"


def exit_code(value: Any) -> int | None:
    if type(value) is int and abs(value) < 2**32:
        return value
    return None


def reported_commits(output: str) -> list[str]:
    """List the ids in the lines that `git commit` prints, such as `[main 1a2b3c4] Subject`."""
    return _COMMIT_LINE.findall(f"\n{output}")


def settings_text(file: Path) -> str:
    """Read a settings file. One that can't be read is empty, as it is to the agents."""
    try:
        text = read_text(file)
    except (OSError, ValueError):
        return ""
    if text is None or line_of_stray_byte(text) is not None:
        return ""
    return text


def read_settings(file: Path) -> Json:
    return as_object(settings_text(file))


def read_commented_settings(file: Path) -> Json:
    """Read a settings file of an agent that allows comments in its JSON."""
    text = settings_text(file)
    if not text:
        return {}
    # json5 is slow to import and slow on a big file, and most files have no comment.
    settings = as_object(text)
    if settings:
        return settings

    import json5

    try:
        # json5 leaves an escaped surrogate pair as two characters. A trip through json joins them.
        return as_object(json.dumps(json5.loads(text)))
    except (ValueError, RecursionError):
        return {}


def hook_tables(files: Iterable[Path], plugin_root: Path | None = None) -> list[HookTable]:
    tables = [(file, table(read_commented_settings(file), "hooks")) for file in files]
    return [HookTable(file, hooks, plugin_root) for file, hooks in tables if hooks]


def our_handlers(file: Path) -> Iterator[tuple[str, str, Json, Json]]:
    """Yield each of our handlers in a file, after its event, its `group:handler` and its group."""
    for event, groups in table(read_commented_settings(file), "hooks").items():
        for group_number, group in enumerate(objects_in(groups)):
            for number, handler in enumerate(objects_in(group.get("hooks"))):
                if LAUNCHER_NAME in str(handler.get("command")):
                    yield event, f"{group_number}:{number}", group, handler


def first_record(file: Path) -> Json:
    """Parse the first line of a transcript. The result is empty if that can't be read."""
    try:
        with open_lines(file, buffering=io.DEFAULT_BUFFER_SIZE) as lines:
            line = lines.readline(_MAX_FIRST_LINE_BYTES)
    except (OSError, Unreadable):
        return {}
    return as_object(storable(decode(line)))


def is_under(path: Any, folders: Iterable[Path]) -> bool:
    """Tell whether a recorded value is an absolute path that leads into one of the folders."""
    if not isinstance(path, str) or not os.path.isabs(path) or "\0" in path:
        return False
    resolved = real(path)
    return any(is_inside(resolved, folder) for folder in folders)
