"""How a result becomes JSON: each field of its dataclass is a key, unless it is `internal`."""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from sessrec.base import clock
from sessrec.base.paths import DataFolder


def why_more_is_coming() -> str:
    """Explain a result that has `more_coming` set."""
    if DataFolder.find().is_read_only():
        return "Newer events are waiting, and are left out: the data folder is read-only here."
    return "Another sessrec is still writing to the record, so more is coming."


class Time(int):
    """Nanoseconds since the epoch. In JSON it is ISO 8601."""


def internal() -> Any:
    """Declares a field that is for rendering only, and so no promise to other programs."""
    return field(metadata={"internal": True})


@dataclass(kw_only=True)
class ReadResult:
    # Newer events are waiting, so this may not be everything.
    more_coming: bool = field(default=False, metadata={"only_if_set": True})
    # What could not be answered because a partial clone lacks it, in words.
    missing: str | None = field(default=None, metadata={"only_if_set": True})


def to_json(value: Any) -> Any:
    if is_dataclass(value):
        shown = {}
        for member in fields(value):
            inner = getattr(value, member.name)
            is_unset = member.metadata.get("only_if_set") and not inner
            if not member.metadata.get("internal") and not is_unset:
                # An underscore keeps a key such as `global` from being Python's keyword.
                shown[member.name.removesuffix("_")] = to_json(inner)
        return shown
    if hasattr(value, "_asdict"):
        return {key: to_json(inner) for key, inner in value._asdict().items()}
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    if isinstance(value, Time):
        return clock.iso(value)
    if isinstance(value, Path):
        return str(value)
    return value
