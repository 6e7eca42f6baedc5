"""A feature taken as a whole: its parts in order, and its totals."""

from collections.abc import Sequence
from dataclasses import dataclass

from sessrec.agents.facts import Tokens
from sessrec.record.story import Checkpoint, Step, Turn

Items = Sequence[Turn | Checkpoint]


def turns_of(items: Items) -> list[Turn]:
    return [item for item in items if isinstance(item, Turn)]


def commits_of(items: Items) -> list[Checkpoint]:
    return [item for item in items if isinstance(item, Checkpoint)]


def steps_of(items: Items) -> list[Step]:
    """In time order, which differs from turn order when sessions overlap."""
    return sorted((step for turn in turns_of(items) for step in turn.steps), key=lambda s: s.at)


def start_of(item: Turn | Checkpoint) -> int:
    return item.started if isinstance(item, Turn) else item.at


def opening_turn(items: Items) -> Turn | None:
    """The first turn with a prompt."""
    return next((turn for turn in turns_of(items) if turn.texts("prompt")), None)


def productive_turns(items: Items) -> set[int]:
    """The ids of the turns that changed a file or made a commit."""
    committing = {commit.turn for commit in commits_of(items)}
    return {turn.id for turn in turns_of(items) if turn.edits or turn.id in committing}


@dataclass(frozen=True)
class Totals:
    turns: int
    commits: int
    sessions: int
    agents: list[str]
    first: int
    last: int
    working: int  # Time with a turn under way. Overlapping turns count once.
    tokens: Tokens | None
    turns_with_tokens: int


def _working_time(turns: list[Turn]) -> int:
    total = reached = 0
    for started, ended in sorted((turn.started, turn.ended) for turn in turns):
        total += max(ended - max(started, reached), 0)
        reached = max(reached, ended)
    return total


def totals(items: Items) -> Totals:
    turns = turns_of(items)
    usage = [turn.tokens for turn in turns if turn.tokens is not None]
    times = [*map(start_of, items), *(turn.ended for turn in turns)]
    return Totals(
        turns=len(turns),
        commits=len(items) - len(turns),
        sessions=len({(turn.agent, turn.session) for turn in turns}),
        agents=list(dict.fromkeys(item.agent for item in items if item.agent)),
        first=min(times),
        last=max(times),
        working=_working_time(turns),
        tokens=Tokens(*map(sum, zip(*usage, strict=True))) if usage else None,
        turns_with_tokens=len(usage),
    )


def token_line(whole: Totals) -> str:
    if whole.tokens is None:
        return "not recorded"
    used = whole.tokens
    line = f"{used.input + used.cache_write:,} in, {used.output:,} out"
    if used.cache_read:
        line += f", {used.cache_read:,} cached"
    if whole.turns_with_tokens < whole.turns:
        line += f" (recorded for {whole.turns_with_tokens:,} of {whole.turns:,} turns)"
    return line
