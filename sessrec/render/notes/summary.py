"""The summary with which raw.md starts. Each entry links to its place in the body.

It is made from the highlights of each turn and commit. Those are kept beside the sections, so that
one more turn doesn't read a long feature again.
"""

from typing import NamedTuple

import orjson

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.render import excerpts, prose
from sessrec.render.excerpts import headline
from sessrec.render.labels import decision_line, how_it_ended
from sessrec.render.markdown import code
from sessrec.render.notes import sections
from sessrec.views.story import story
from sessrec.views.story.checks import CheckHistory, DeadEnd
from sessrec.views.story.goals import Goal
from sessrec.views.story.story import Synopsis, Work
from sessrec.views.story.turns import Turn

_LONGEST_GOAL = 400
_MOST_DECISIONS = 8
_MOST_DEAD_ENDS = 6
_MOST_COMMITS = 10


class Highlights(NamedTuple):
    anchor: str
    start: int
    end: int
    turn: int | None
    line: str  # A commit's entry. Like `decisions`, it is Markdown.
    decisions: list[tuple[bool, str]]  # Each with whether it is in the user's own words.
    synopsis: Synopsis


def _highlights(work: Work) -> Highlights:
    anchor = sections.anchor(work)
    if not isinstance(work, Turn):
        entry = f"[`{work.sha[:8]}`](#{anchor}) {prose.line(headline(work.subject))}"
        return Highlights(anchor, work.at, work.at, None, entry, [], Synopsis([], False))
    decisions = []
    for step in work.steps:
        if step.is_decided_in_words or (step.decision and step.kind != "question"):
            decisions.append((step.is_decided_in_words, decision_line(step)))
    synopsis = story.synopsis(work)
    return Highlights(anchor, work.started_at, work.ended_at, work.id, "", decisions, synopsis)


def dump_highlights(work: Work) -> bytes:
    return orjson.dumps(_highlights(work), default=list)


def load_highlights(stored: bytes) -> Highlights:
    anchor, start, end, turn, line, decisions, synopsis = orjson.loads(stored)
    return Highlights(anchor, start, end, turn, line, decisions, Synopsis.from_json(synopsis))


def _link(turn: Highlights) -> str:
    return f"[turn {turn.turn}](#{turn.anchor})"


def _dates_and_counts(work: list[Highlights]) -> str:
    first = clock.day(min(each.start for each in work))
    last = clock.day(max(each.end for each in work))
    turns = sum(each.turn is not None for each in work)
    dates = first if first == last else f"{first} to {last}"
    return f"{dates} · {counted(turns, 'turn')} · {counted(len(work) - turns, 'commit')}"


def _listing(label: str, entries: list[tuple[int, str]], most: int) -> list[str]:
    """List the entries that have the greatest weights, in their own order."""
    if not entries:
        return []
    heaviest = sorted(range(len(entries)), key=lambda position: -entries[position][0])[:most]
    lines = [entries[position][1] for position in sorted(heaviest)]
    if len(entries) > most:
        lines.append(f"and {len(entries) - most:,} more below")
    return [f"**{label}**", "\n".join(f"- {line}" for line in lines)]


def _decisions(turns: list[Highlights]) -> list[tuple[int, str]]:
    entries: dict[str, tuple[int, str]] = {}
    for turn in turns:
        for has_users_words, line in turn.decisions:
            entries.setdefault(line, (int(has_users_words), f"{line} ({_link(turn)})"))
    return list(entries.values())


def _dead_end_entry(dead_end: DeadEnd, turns: dict[int | None, Highlights]) -> tuple[int, str]:
    first = dead_end.answered
    entry = f"{code(headline(dead_end.subject.label, 80))} failed in {_link(turns[first.turn])}"
    if first.detail:
        entry += f": {code(first.detail)}"
    weight = len(dead_end.failures) + 2 * bool(dead_end.changed) + 3 * dead_end.is_still_failing
    return weight, f"{entry}. {how_it_ended(dead_end, most_files=3)}"


def render(title: str, goal: Goal | None, work: list[Highlights], history: CheckHistory) -> str:
    turns = [each for each in work if each.turn is not None]
    by_id = {turn.turn: turn for turn in turns}
    dead_ends = [_dead_end_entry(each, by_id) for each in history.dead_ends]
    commits = [(0, each.line) for each in work if each.turn is None]
    blocks = [f"## {prose.line(title)}", _dates_and_counts(work)]
    if goal:
        line = prose.line(excerpts.goal(goal.text, _LONGEST_GOAL))
        blocks.append(f"**Goal:** {line} ({_link(by_id[goal.turn])})")
    blocks += _listing("Decisions", _decisions(turns), _MOST_DECISIONS)
    blocks += _listing("What broke", dead_ends, _MOST_DEAD_ENDS)
    blocks += _listing("Commits", commits, _MOST_COMMITS)
    return "\n\n".join(blocks) + "\n"
