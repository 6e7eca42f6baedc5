"""The Story of some work: a feature, a session, or any turns and commits taken together.

Renderers present what it holds, and conclude nothing themselves.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sessrec.agents.facts import Tokens
from sessrec.base.text import counted
from sessrec.shell.scope import Subject
from sessrec.views.costs import totals as costs
from sessrec.views.results import ReadResult, internal
from sessrec.views.story.checks import Check, CheckHistory
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.goals import Goal
from sessrec.views.story.steps import Attempt, Result, Step, StepId
from sessrec.views.story.titles import Job
from sessrec.views.story.turns import Turn

Work = Turn | RecordedCommit
_LONGEST_CAUSE = 200


def start_of(work: Work) -> int:
    return work.started_at if isinstance(work, Turn) else work.at


def end_of(work: Work) -> int:
    return work.ended_at if isinstance(work, Turn) else work.at


class Totals(NamedTuple):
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


@dataclass
class Story(ReadResult):
    feature: str
    title: str
    commits: list[RecordedCommit]
    turns: list[Turn]
    cost_usd: float | None
    unpriced: list[str]  # The models that `cost_usd` leaves out.
    repo: str = internal()
    work: list[Work] = internal()  # The turns and the commits together, in time order.
    history: CheckHistory = internal()
    goal: Goal | None = internal()  # The request or the plan that opens the work.
    jobs: list[Job] = internal()  # If there are several. The work then has no goal.
    # All that the work is from, if it is from several. `feature` is the first.
    features: list[str] = field(default_factory=list, metadata={"only_if_set": True})

    def retold(self, work: Sequence[Work]) -> "Story":
        """Make the Story of other work, such as a part of this, with the same title and goal."""
        return replace(
            tell(self.repo, self.feature, work),
            title=self.title,
            goal=self.goal,
            jobs=self.jobs,
            features=self.features,
            more_coming=self.more_coming,
        )

    @property
    def full_title(self) -> str:
        """The title, with the number of other features that the work is from."""
        others = len(self.features) - 1
        return f"{self.title}, and {counted(others, 'more feature')}" if others > 0 else self.title

    @property
    def decisions(self) -> list[Step]:
        """The decisions that the user made in their own words, in time order."""
        return [step for step in _in_time_order(self.turns) if step.is_decided_in_words]

    @property
    def account(self) -> str | None:
        """The agent's reply, if one turn did all the work, so that it covers all of it."""
        working = [turn for turn in self.turns if turn.edits]
        if len(working) != 1 or any(working[0].id not in each.turns for each in self.commits):
            return None
        return working[0].reply

    @property
    def own_commits(self) -> list[RecordedCommit]:
        """The work's own commits: no merges, and no squash that only repeats the others."""
        commits = [commit for commit in self.commits if not commit.is_merge]
        return [commit for commit in commits if not _is_a_squash(commit, commits)] or commits

    @property
    def squashed_only(self) -> dict[str, RecordedCommit]:
        """The subjects that a squash lists and no recorded commit has, each with that squash."""
        own = self.own_commits
        recorded = {commit.subject for commit in self.commits}
        squashes = [each for each in self.commits if each not in own and not each.is_merge]
        found = {}
        for squash in squashes:
            for line in squash.body.split("\n"):
                if line.startswith("* ") and line[2:] not in recorded:
                    found[line[2:]] = squash
        return found

    @property
    def final_checks(self) -> list[Check]:
        """The checks whose verdict holds for the final code, oldest first."""
        # No step shows the changes that these bring.
        changes: list[int] = [each.at for each in self.commits if each.is_merge]
        changes += [each.at for each in self.own_commits if not each.turns]
        changes += [each.at for each in self.squashed_only.values()]
        changes += [step.at for turn in self.turns for step in turn.steps if step.took_work_back]
        last_change = max(changes, default=0)
        checks = [check for check in self.history.checks() if check.is_current]
        return [check for check in checks if check.run.at >= last_change]

    @property
    def totals(self) -> Totals:
        usage = [turn.tokens for turn in self.turns if turn.tokens is not None]
        by_kind = zip(*usage, strict=True)
        return Totals(
            turns=len(self.turns),
            commits=len(self.commits),
            sessions=len({(turn.agent, turn.session) for turn in self.turns}),
            agents=list(dict.fromkeys(work.agent for work in self.work if work.agent)),
            first=min(map(start_of, self.work)),
            last=max(map(end_of, self.work)),
            working=_working_time(self.turns),
            tokens=Tokens(*map(sum, by_kind)) if usage else None,
            turns_with_tokens=len(usage),
        )


def _is_a_squash(commit: RecordedCommit, others: list[RecordedCommit]) -> bool:
    """Tell whether a commit is a squash, by its diff or by a message that lists other subjects."""
    lines = {line.strip("* ") for line in commit.body.split("\n")}
    return commit.inferred or len(lines & {other.subject for other in others}) > 1


def _in_time_order(turns: list[Turn]) -> list[Step]:
    """Return all steps by their time, which differs from turn order when sessions overlap."""
    return sorted((step for turn in turns for step in turn.steps), key=lambda step: step.at)


def with_fixes(turn: Turn, fixes: Collection[StepId]) -> Turn:
    """Mark the turn's steps that a `CheckHistory` found to end a dead end."""
    steps = []
    for step in turn.steps:
        is_a_fix = step.attempts and step.result is Result.PASSED and step.identity in fixes
        steps.append(step._replace(result=Result.FIXED) if is_a_fix else step)
    return replace(turn, steps=steps)


def tell(repo: str, name: str, work: Sequence[Work], earlier: Sequence[Step] = ()) -> Story:
    """Make the Story of work that is in time order.

    `earlier` are commands from before it. They count only towards which steps pass now.
    The Story is titled by `name` and has no goal, until `features.load_filings` looks them up.
    """
    steps = _in_time_order([each for each in work if isinstance(each, Turn)])
    history = CheckHistory(steps)
    fixes = CheckHistory([*earlier, *steps]).fixes if earlier else history.fixes
    told = [with_fixes(each, fixes) if isinstance(each, Turn) else each for each in work]
    commits = [each for each in told if isinstance(each, RecordedCommit)]
    turns = [each for each in told if isinstance(each, Turn)]
    priced = [turn.priced_usd for turn in turns if turn.priced_usd is not None]
    unpriced = sorted({model for turn in turns for model in turn.unpriced})
    cost = costs.rounded(sum(priced) if priced else None)
    return Story(name, name, commits, turns, cost, unpriced, repo, told, history, None, [])


class Synopsis(NamedTuple):
    """A turn cut down to what a `CheckHistory` needs, so that a long feature's can all be kept."""

    steps: list[Step]  # Its changes and its attempts. A failure's `detail` is only its cause.
    is_provisional: bool  # Later work may still show what became of its plan.

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Synopsis":
        stored_steps, is_provisional = stored
        steps = []
        for *fields, result, outcome, stored_attempts in stored_steps:
            attempts = [Attempt(Subject(*subject), verdict) for subject, verdict in stored_attempts]
            steps.append(Step._make([*fields, Result(result), outcome, attempts]))
        return cls(steps, is_provisional)

    def agrees_with(self, history: CheckHistory) -> bool:
        """Tell whether the turn's section can stay: it is final, and marks the right fixes."""
        for step in self.steps:
            if step.attempts and (step.identity in history.fixes) != (step.result is Result.FIXED):
                return False
        return not self.is_provisional


def synopsis(turn: Turn) -> Synopsis:
    steps = []
    for step in turn.steps:
        if step.changed_a_file:
            steps.append(step._replace(detail=""))
        elif step.attempts:
            cause = step.cause[:_LONGEST_CAUSE] if step.failed else ""
            steps.append(step._replace(text="", detail=cause))
    return Synopsis(steps, any(plan.status == "pending" for plan in turn.steps_of("plan")))


def history_of(synopses: Iterable[Synopsis]) -> CheckHistory:
    steps = [step for each in synopses for step in each.steps]
    return CheckHistory(sorted(steps, key=lambda step: step.at))
