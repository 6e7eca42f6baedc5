"""The journal's nanoseconds, for people and for JSON. Always in local time."""

import time
from datetime import datetime


def _local(at: int) -> datetime:
    return datetime.fromtimestamp(at // 1_000_000_000).astimezone()


def iso(at: int | None) -> str | None:
    return None if at is None else _local(at).isoformat()


def day(at: int) -> str:
    return f"{_local(at):%Y-%m-%d}"


def minute(at: int) -> str:
    return f"{_local(at):%H:%M}"


def span(nanoseconds: int) -> str:
    seconds = max(nanoseconds, 0) // 1_000_000_000
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size * (1 if unit == "min" else 2):
            return f"{seconds // size} {unit}"
    return f"{seconds} s"


def ago(at: int | None) -> str:
    return "never" if at is None else f"{span(time.time_ns() - at)} ago"
