"""The journal's nanoseconds, for people and for JSON. Always in local time."""

import time
from datetime import date, datetime, timedelta

from sessrec.base.errors import UsageError

SECOND = 1_000_000_000
FOREVER = 2**63 - 1  # The latest time that SQLite can hold.


def iso(at: int | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at // SECOND).astimezone().isoformat()


def day(at: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at // SECOND))


def minute(at: int) -> str:
    return time.strftime("%H:%M", time.localtime(at // SECOND))


def moment(at: int) -> str:
    return f"{day(at)} {minute(at)}"


def span(nanoseconds: int) -> str:
    seconds = max(nanoseconds, 0) // SECOND
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size * (1 if unit == "min" else 2):
            return f"{seconds // size} {unit}"
    return f"{seconds} s"


def ago(at: int | None) -> str:
    return "never" if at is None else f"{span(time.time_ns() - at)} ago"


def parse(text: str, day_end: bool = False) -> int:
    """A date, a date and time, `today`, `yesterday`, or an age such as `3d`."""
    units = {"h": 3600, "d": 86400, "w": 7 * 86400}
    if text[:-1].isdecimal() and len(text) < 6 and text[-1] in units:
        return max(time.time_ns() - int(text[:-1]) * units[text[-1]] * SECOND, 0)
    days = {"today": date.today(), "yesterday": date.today() - timedelta(1)}
    try:
        start = datetime.fromisoformat(str(days.get(text, text)))
        whole_day = day_end and len(text) <= len("2000-01-01")
        at = int((start + timedelta(whole_day)).timestamp() * SECOND) - whole_day
        return min(max(at, 0), FOREVER)
    except (ValueError, OverflowError, OSError):
        fix = "Write 2026-03-31, '2026-03-31 14:00', yesterday, or an age such as 12h, 3d or 2w."
        raise UsageError(f"{text!r} is not a date", fix) from None
