"""A feature taken as a whole: its steps in order, and its totals."""

from dataclasses import dataclass

from sessrec.agents.facts import Tokens
from sessrec.base.text import counted
from sessrec.render.labels import token_counts
from sessrec.views.story.features import Feature, Work
from sessrec.views.story.requests import first_request
from sessrec.views.story.steps import Step
from sessrec.views.story.turns import Turn


def steps_of(feature: Feature) -> list[Step]:
    """In time order, which differs from turn order when sessions overlap."""
    steps = []
    for turn in feature.turns:
        steps += turn.steps
    return sorted(steps, key=lambda step: step.at)


def start_of(work: Work) -> int:
    return work.started_at if isinstance(work, Turn) else work.at


def title(feature: Feature) -> str:
    others = len(feature.features) - 1
    return (
        f"{feature.title}, and {counted(others, 'more feature')}" if others > 0 else feature.title
    )


def goal(feature: Feature) -> str | None:
    """The first prompt that asks for something, or else the first prompt."""
    prompts = [prompt for turn in feature.turns for prompt in turn.texts("prompt")]
    return first_request(prompts) or next(iter(prompts), None)


def main_account(feature: Feature) -> str | None:
    """The reply of the turn that changed the most files. Later ones mostly say "Committed"."""
    accounts = [turn for turn in feature.turns if turn.edits and turn.replies]
    if not accounts:
        return None
    fullest = max(reversed(accounts), key=lambda turn: len(turn.edits))
    return max(fullest.replies, key=len)


def productive_turns(feature: Feature) -> set[int]:
    """The ids of the turns that changed a file or made a commit."""
    committing = {commit.turn for commit in feature.commits if commit.is_by_agent}
    return {turn.id for turn in feature.turns if turn.edits or turn.id in committing}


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
    total = 0
    reached = 0
    for turn in sorted(turns, key=start_of):
        total += max(turn.ended_at - max(turn.started_at, reached), 0)
        reached = max(reached, turn.ended_at)
    return total


def _sum_of(usage: list[Tokens]) -> Tokens | None:
    if not usage:
        return None
    by_kind = zip(*usage, strict=True)
    return Tokens(*map(sum, by_kind))


def totals(feature: Feature) -> Totals:
    turns = feature.turns
    usage = [turn.tokens for turn in turns if turn.tokens is not None]
    times = list(map(start_of, feature.work))
    times += [turn.ended_at for turn in turns]
    return Totals(
        turns=len(turns),
        commits=len(feature.commits),
        sessions=len({(turn.agent, turn.session) for turn in turns}),
        agents=list(dict.fromkeys(work.agent for work in feature.work if work.agent)),
        first=min(times),
        last=max(times),
        working=_working_time(turns),
        tokens=_sum_of(usage),
        turns_with_tokens=len(usage),
    )


def token_line(whole: Totals) -> str:
    if whole.tokens is None:
        return "not recorded"
    line = token_counts(whole.tokens)
    if whole.turns_with_tokens < whole.turns:
        line += f" (recorded for {whole.turns_with_tokens:,} of {whole.turns:,} turns)"
    return line
