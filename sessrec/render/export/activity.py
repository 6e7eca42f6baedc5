"""Where the effort went: each turn's edits, commands and failures, and the commits after it."""

from dataclasses import dataclass
from math import ceil

from sessrec.views.story.story import Story, Work
from sessrec.views.story.turns import Turn

_MOST_BARS = 60


@dataclass
class Bar:
    first: Work
    first_item: int  # Its position in the timeline.
    turns: int = 0
    edits: int = 0
    commands: int = 0  # Those that did not fail.
    failures: int = 0
    commits: int = 0

    @property
    def steps(self) -> int:
        return self.edits + self.commands + self.failures

    def add(self, work: Work) -> None:
        if not isinstance(work, Turn):
            self.commits += 1
            return
        self.turns += 1
        for step in work.steps:
            self.failures += step.failed
            self.edits += step.kind == "edit" and step.changed_a_file
            self.commands += step.kind == "command" and not step.failed


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    turns_to_a_bar: int
    peak: int


def chart(story: Story) -> Chart | None:
    """Make a bar for each turn or group of turns. None if there is nothing to compare.

    The bars stand side by side, since on a time axis idle days would squeeze them together.
    """
    turns_to_a_bar = ceil(len(story.turns) / _MOST_BARS)
    bars: list[Bar] = []
    for position, work in enumerate(story.work):
        if not bars or (isinstance(work, Turn) and bars[-1].turns == turns_to_a_bar):
            bars.append(Bar(work, position))
        bars[-1].add(work)
    peak = max((bar.steps for bar in bars), default=0)
    if len(bars) < 2 or not peak:  # It would compare nothing.
        return None
    return Chart(bars, turns_to_a_bar, peak)
