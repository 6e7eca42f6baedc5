"""A feature's turns and commits, counted over equal stretches of time."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sessrec.base.clock import SECOND
from sessrec.export.overview import start_of
from sessrec.query.features import Feature
from sessrec.query.turns import Turn

_MOST_BARS = 48
_FEWEST_BARS = 12


@dataclass
class Bar:
    start: str
    clean_turns: int = 0
    failing_turns: int = 0
    commits: int = 0
    first_item: int | None = None  # Its position in the timeline.

    @property
    def total(self) -> int:
        return self.clean_turns + self.failing_turns + self.commits


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    width: str
    peak: int


def _width(length: timedelta) -> tuple[str, timedelta]:
    """The narrowest round one that keeps the bars few enough, with its name."""
    for minutes in (1, 2, 5, 10, 15, 30):
        if length < timedelta(minutes=minutes * _MOST_BARS):
            return f"{minutes} min", timedelta(minutes=minutes)
    for hours in (1, 2, 3, 6, 12):
        if length < timedelta(hours=hours * _MOST_BARS):
            return f"{hours} h", timedelta(hours=hours)
    days = length.days // _MOST_BARS + 1
    return f"{days} d", timedelta(days=days)


def chart(feature: Feature) -> Chart:
    # Wall-clock times, so that bars start on the hour or at midnight as the page shows them.
    times = [datetime.fromtimestamp(start_of(item) // SECOND) for item in feature.work]
    first, last = min(times), max(times)
    name, width = _width(last - first)
    midnight = first.replace(hour=0, minute=0, second=0)
    origin = first - (first - midnight) % width
    label = "%Y-%m-%d" if width.days else "%Y-%m-%d %H:%M"
    count = max((last - origin) // width + 1, _FEWEST_BARS)
    bars = [Bar((origin + width * number).strftime(label)) for number in range(count)]
    for position, (item, time) in enumerate(zip(feature.work, times, strict=True)):
        bar = bars[(time - origin) // width]
        if bar.first_item is None:
            bar.first_item = position
        if not isinstance(item, Turn):
            bar.commits += 1
        elif item.errors:
            bar.failing_turns += 1
        else:
            bar.clean_turns += 1
    return Chart(bars, name, max(bar.total for bar in bars))
