"""Where a feature stands, for whoever goes on with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.task_lists import Task
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.intake.off_record import REST_LEFT_OUT
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.features import FeatureRow
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import background, features
from sessrec.views.story.requests import is_a_reversal, request_in
from sessrec.views.story.steps import Step
from sessrec.views.story.story import Story
from sessrec.views.story.turns import Turn

_FIRST_TURNS = 3  # The goal is in one of them.
_LATEST_COMMITS = 30


class Failure(NamedTuple):
    check: str
    run: Step
    is_outdated: bool  # A file changed after that run.


@dataclass(frozen=True)
class Standing:
    story: Story  # Of a long feature, only the part that `_telling_filings` chooses.
    commit_count: int
    uncommitted: list[str]  # Of the files that the story's turns changed.
    other_uncommitted: int
    corrections: list[Step]  # Decisions and prompts, in time order.
    last_turn: Turn | None
    last_request: Step | None
    tasks: list[Task]  # The open ones.
    failures: list[Failure]

    @property
    def cut_short_by(self) -> str | None:
        """How the last turn ended, if not by the agent's own choice."""
        ending = self.last_turn.ended_early if self.last_turn else None
        return None if ending == REST_LEFT_OUT else ending


def _telling_filings(db: Journal, filings: list[Filing], latest: list[Filing]) -> list[Filing]:
    """Choose the first and the latest work, and the turns in which the user stepped in."""
    turns = [filing.turn for filing in filings if filing.turn]
    stepped_in = f"""
        SELECT turn FROM events WHERE turn IN {sql.LISTED}
        AND (kind IN ('prompt', 'question', 'plan') OR status = 'declined')
        GROUP BY turn HAVING count(*) > 1 ORDER BY min(at) DESC LIMIT ?"""
    chosen = {*turns[:_FIRST_TURNS], *sql.values(db, stepped_in, sql.listed(turns), len(latest))}
    commits = [filing for filing in filings if filing.commit]
    recent = {*latest, *commits[-_LATEST_COMMITS:]}
    return [filing for filing in filings if filing in recent or filing.turn in chosen]


def _corrections(story: Story) -> list[Step]:
    """List the decisions in words, what was typed in mid-turn, and prompts that take back."""
    steps = list(story.decisions)
    for turn in story.turns:
        for position, prompt in enumerate(turn.steps_of("prompt")):
            is_mid_turn = position > 0 or prompt.at > turn.started_at
            if request_in(prompt.text) and (is_mid_turn or is_a_reversal(prompt.text)):
                steps.append(prompt)
    return sorted(steps, key=lambda step: step.at)


def _failures(story: Story, since: int) -> list[Failure]:
    """List the checks that still fail. One from before `since` may have passed unseen."""
    changes = [step.at for turn in story.turns for step in turn.steps if step.changed_a_file]
    last_change = max(changes, default=0)
    failures = []
    for dead_end in story.history.dead_ends:
        run = dead_end.failures[-1]
        if dead_end.subject.purpose and dead_end.is_still_failing and run.at >= since:
            failures.append(Failure(dead_end.subject.label, run, last_change > run.at))
    return failures


def _is_the_agents(turn: Turn) -> bool:
    """Tell whether the agent had a part in the turn, as it has none in a `!` line."""
    prompt = turn.prompt or ""
    if prompt.startswith("!"):
        return False
    has_acted = any(step.text for step in turn.steps if step.kind != "prompt")
    return has_acted or request_in(prompt) is not None


def _last_request(turns: list[Turn]) -> Step | None:
    """Find the latest prompt that opened a turn and says more than "continue"."""
    for turn in reversed(turns):
        for prompt in turn.steps_of("prompt")[:1]:
            if request_in(prompt.text):
                return prompt
    return None


def _open_tasks(db: Journal, turns: list[Turn]) -> list[Task]:
    """List what is open on the latest task list, unless another session has changed files since."""
    for turn in reversed(turns):
        session = journal.turns.get(db, turn.id).session
        if turn.edits or background.tasks(db, session, turn.ended_at):
            return background.open_tasks(db, session, turn.ended_at)
    return []


def load(
    context: RepoContext,
    feature: FeatureRow,
    top: Path | None,
    most_turns: int,
    last_turn: int | None = None,
) -> Standing | None:
    """Find where the feature stands, or None if nothing is filed under it.

    `top` is the worktree that it is being done in. `last_turn` is the turn to go on from, if
    that need not be the feature's latest.
    """
    db = context.db
    filings = filing_table.of_feature(db, feature.id)
    if not filings:
        return None
    of_turns = [filing for filing in filings if filing.turn]
    latest = of_turns[-most_turns:]
    since = latest[0].at if len(latest) < len(of_turns) else 0
    latest += [filing for filing in of_turns if filing.turn == last_turn]
    chosen = _telling_filings(db, filings, latest)
    story = features.load_filings(db, {context.repo.id: context.repo}, chosen)

    end = next((turn for turn in story.turns if turn.id == last_turn), None)
    turns = [turn for turn in story.turns if end is None or turn.started_at <= end.started_at]
    turns = list(filter(_is_the_agents, turns))
    dirty = [context.clean_path(path) for path in context.dirty_paths(top)] if top else []
    edited = {path for turn in story.turns for path in turn.edits}
    uncommitted = [path for path in dirty if path in edited]
    return Standing(
        story=story,
        commit_count=len(filings) - len(of_turns),
        uncommitted=uncommitted,
        other_uncommitted=len(dirty) - len(uncommitted),
        corrections=_corrections(story),
        last_turn=turns[-1] if turns else None,
        last_request=_last_request(turns),
        tasks=_open_tasks(db, turns),
        failures=_failures(story, since),
    )
