"""Bars over time."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from sessrec.base import clock
from sessrec.base.clock import Period

_MOST_BARS = 60


class Span(NamedTuple):
    first: date
    last: date

    @property
    def period(self) -> Period:
        return Period(clock.whole_day(self.first).since, clock.whole_day(self.last).until)

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


class TimeBar(NamedTuple):
    span: Span
    value: float
    words: str
    is_marked: bool = False


def spans(period: Period) -> Iterator[Span]:
    """A day each, or as many days as it takes to fit."""
    first = clock.date_of(period.since)
    last = clock.date_of(min(period.until, time.time_ns()))
    length = max(ceil(((last - first).days + 1) / _MOST_BARS), 1)
    while first <= last:
        yield Span(first, min(first + timedelta(days=length - 1), last))
        first += timedelta(days=length)
