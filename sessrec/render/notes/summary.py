"""The summary with which raw.md starts. Each entry links to its place in the body."""

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.render import prose
from sessrec.render.excerpts import headline
from sessrec.render.labels import how_it_ended
from sessrec.render.markdown import code
from sessrec.render.notes.highlights import Highlights
from sessrec.views.story.dead_ends import DeadEnd, DeadEndTracker

_MOST_DECISIONS = 8
_MOST_DEAD_ENDS = 6
_MOST_COMMITS = 10


def _link(turn: Highlights) -> str:
    return f"[turn {turn.turn}](#{turn.anchor})"


def _dates_and_counts(work: list[Highlights]) -> str:
    first = clock.day(min(each.start for each in work))
    last = clock.day(max(each.end for each in work))
    turns = sum(each.turn is not None for each in work)
    dates = first if first == last else f"{first} to {last}"
    return f"{dates} · {counted(turns, 'turn')} · {counted(len(work) - turns, 'commit')}"


def _listing(label: str, entries: list[tuple[int, str]], most: int) -> list[str]:
    """Each entry has a weight. The heaviest are kept, in their order."""
    if not entries:
        return []
    heaviest = sorted(range(len(entries)), key=lambda position: -entries[position][0])[:most]
    lines = [entries[position][1] for position in sorted(heaviest)]
    if len(entries) > most:
        lines.append(f"and {len(entries) - most:,} more below")
    return [f"**{label}**", "\n".join(f"- {line}" for line in lines)]


def _decisions(turns: list[Highlights]) -> list[tuple[int, str]]:
    entries = []
    for turn in turns:
        for has_users_words, line in turn.decisions:
            entries.append((int(has_users_words), f"{line} ({_link(turn)})"))
    return entries


def _dead_end_entry(dead_end: DeadEnd, turns: dict[int | None, Highlights]) -> tuple[int, str]:
    first = dead_end.answered
    entry = f"{code(headline(dead_end.subject.label, 80))} failed in {_link(turns[first.turn])}"
    if first.detail:
        entry += f": {code(first.detail)}"
    is_still_failing = dead_end.passing is None and not dead_end.ran_again
    weight = len(dead_end.failures) + 2 * bool(dead_end.changed) + 3 * is_still_failing
    return weight, f"{entry}. {how_it_ended(dead_end, most_files=3)}"


def _dead_ends(turns: list[Highlights]) -> list[tuple[int, str]]:
    tracker = DeadEndTracker()
    for turn in turns:
        for step, attempts in turn.moments:
            tracker.feed(step, attempts)
    by_id = {turn.turn: turn for turn in turns}
    return [_dead_end_entry(each, by_id) for each in tracker.all if each.is_worth_telling]


def render(title: str, work: list[Highlights]) -> str:
    turns = [each for each in work if each.turn is not None]
    commits = [(0, each.line) for each in work if each.turn is None]
    blocks = [f"## {prose.line(title)}", _dates_and_counts(work)]
    opening = next((turn for turn in turns if turn.line), None)
    if opening:
        blocks.append(f"**Goal:** {opening.line} ({_link(opening)})")
    blocks += _listing("Decisions", _decisions(turns), _MOST_DECISIONS)
    blocks += _listing("What broke", _dead_ends(turns), _MOST_DEAD_ENDS)
    blocks += _listing("Commits", commits, _MOST_COMMITS)
    return "\n\n".join(blocks) + "\n"
