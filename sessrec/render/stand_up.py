"""A timeline as Markdown, to paste into a stand-up."""

from datetime import date

from sessrec.base.text import counted
from sessrec.render import prose
from sessrec.render.excerpts import headline
from sessrec.render.labels import money
from sessrec.render.markdown import code, words
from sessrec.views.story.timeline import Day, FeatureDay

_MOST_LINES = 5  # Of each kind, for one feature on one day.


def day_title(day: Day) -> str:
    return f"{date.fromisoformat(day.date):%A} {day.date}"


def amounts(entry: FeatureDay) -> str:
    counts = ((entry.turns, "turn"), (entry.shared_turns, "shared turn"), (entry.commits, "commit"))
    parts = [counted(number, noun) for number, noun in counts if number]
    return ", ".join(filter(None, [*parts, money(entry.cost_usd, entry.unpriced)]))


def capped(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES + 1:
        return lines
    return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"]


def _entry(entry: FeatureDay) -> list[str]:
    where = f"{words(entry.repo)}, {code(entry.feature)}"
    asked = [f"Asked: {prose.line(each.text)}" for each in entry.asked]
    commits = [
        f"{code(sha[:8])} {prose.line(headline(subject))}" for sha, subject in entry.committed
    ]
    failing = [f"**Still failing:** {code(headline(each.command))}" for each in entry.failing]
    details = [f"  - {line}" for lines in (asked, commits, failing) for line in capped(lines)]
    return [f"- **{prose.line(entry.title)}** ({where}; {amounts(entry)})", *details]


def render(days: list[Day]) -> str:
    parts = []
    for day in days:
        parts.append(f"## {day_title(day)}")
        parts.append("\n".join(line for entry in day.features for line in _entry(entry)))
    return "\n\n".join(parts)
