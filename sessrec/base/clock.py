"""Formatting and parsing times, which the journal keeps in nanoseconds. All are local."""

import re
import time
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sessrec.base.errors import UsageError

SECOND = 1_000_000_000
FOREVER = 2**63 - 1  # The latest time that SQLite can hold.
_HOUR = 3600  # In seconds.
_DAY = 24 * _HOUR
_UNITS = {"h": _HOUR, "d": _DAY, "w": 7 * _DAY}


class Period(NamedTuple):
    """A span of time that includes both of its ends."""

    since: int = 0
    until: int = FOREVER


ALWAYS = Period()


def iso(at: int) -> str:
    return datetime.fromtimestamp(at // SECOND).astimezone().isoformat()


def day(at: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at // SECOND))


def minute(at: int) -> str:
    return time.strftime("%H:%M", time.localtime(at // SECOND))


def moment(at: int) -> str:
    return f"{day(at)} {minute(at)}"


def span(nanoseconds: int) -> str:
    """Format a length of time in its largest fitting unit, such as `3 h`."""
    seconds = max(nanoseconds, 0) // SECOND
    if seconds >= 2 * _DAY:
        return f"{seconds // _DAY} d"
    if seconds >= 2 * _HOUR:
        return f"{seconds // _HOUR} h"
    if seconds >= 60:
        return f"{seconds // 60} min"
    return f"{seconds} s"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def ago(at: int | None) -> str:
    if at is None:
        return "never"
    return f"{span(time.time_ns() - at)} ago"


def _parse_date(text: str, day_end: bool) -> int:
    days = {"today": date.today(), "yesterday": date.today() - timedelta(days=1)}
    start = datetime.fromisoformat(str(days.get(text, text)))
    is_whole_day = len(text) <= len("2000-01-01")
    if day_end and is_whole_day:
        next_day = start + timedelta(days=1)
        return int(next_day.timestamp() * SECOND) - 1
    return int(start.timestamp() * SECOND)


def parse(text: str, day_end: bool = False) -> int:
    """Parse a date, a date and time, `today`, `yesterday`, or an age such as `3d`."""
    age = re.fullmatch(r"(\d{1,4})([hdw])", text)
    if age:
        return max(time.time_ns() - int(age[1]) * _UNITS[age[2]] * SECOND, 0)
    try:
        return min(max(_parse_date(text, day_end), 0), FOREVER)
    except (ValueError, OverflowError, OSError):
        fix = "Write 2026-03-31, '2026-03-31 14:00', yesterday, or an age such as 12h, 3d or 2w."
        raise UsageError(f"{text!r} is not a date", fix) from None


def whole_day(day: date) -> Period:
    return Period(_parse_date(str(day), day_end=False), _parse_date(str(day), day_end=True))


def date_of(at: int) -> date:
    return date.fromtimestamp(at // SECOND)


def days_until(until: int, days: int) -> Period:
    """Return that many whole days, ending at `until`. A time in the future counts from today."""
    first = date_of(min(until, time.time_ns())) - timedelta(days=days - 1)
    return Period(max(whole_day(first).since, 0), until)


def parse_period(since: str | None, until: str | None) -> Period:
    period = Period(parse(since) if since else 0, parse(until, day_end=True) if until else FOREVER)
    if period.since > period.until:
        raise UsageError(f"--since {since} is later than --until {until}", "Swap the two.")
    return period
