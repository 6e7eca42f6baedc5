"""Where a feature stands, for whoever goes on with it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.task_lists import Task
from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.intake.off_record import REST_LEFT_OUT
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.features import FeatureRow
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.links import link_table
from sessrec.views.story import features, goals
from sessrec.views.story.goals import Goal
from sessrec.views.story.requests import (
    asks_for_something,
    is_a_reversal,
    is_chatter,
    is_only_a_link,
)
from sessrec.views.story.steps import IS_A_DECISION, Step, changed_files
from sessrec.views.story.story import Story
from sessrec.views.story.tasks import TaskHistory
from sessrec.views.story.titles import Heading, was_handed_over
from sessrec.views.story.turns import Turn, load_turn

_FIRST_TURNS = 3  # The goal is in one of them.
_LATEST_COMMITS = 30
_INTERRUPTED = "Interrupted"


class Failure(NamedTuple):
    check: str
    run: Step
    is_outdated: bool  # A file changed after that run.


@dataclass(frozen=True)
class Standing:
    story: Story  # On a trunk, only one job. Of long work, what `_telling_filings` chooses.
    written_title: str | None  # The feature's, if the story has no goal and is all of it.
    session_goal: Goal | None  # The last job's, if it isn't the story's.
    commit_count: int
    uncommitted: list[str]  # Of the files that the story's turns changed.
    other_uncommitted: int
    unaccounted: list[str]  # Edited after the last commit, yet unchanged in the worktree.
    commits_elsewhere: list[str]  # Those that may hold these edits.
    corrections: list[Step]  # Decisions and prompts, in time order.
    last_turn: Turn | None
    last_request: Step | None
    lead_up: Step | None  # The request before it, if it is only a link.
    tasks: list[Task]  # The open ones.
    failures: list[Failure]


def cut_short_by(turn: Turn) -> str | None:
    """Return why a turn was cut short, if it was. An interruption after the reply doesn't count."""
    if not turn.ended_early or turn.ended_early == REST_LEFT_OUT:
        return None
    kinds = [step.kind for step in turn.steps if step.kind != "end" and not step.subagent]
    had_finished = bool(turn.replies) and kinds[-1:] == ["reply"]
    is_by_the_user = turn.ended_early.startswith(_INTERRUPTED)
    return None if had_finished and is_by_the_user else turn.ended_early


def _telling_filings(db: Journal, filings: list[Filing], latest: list[Filing]) -> list[Filing]:
    """Choose the first and the latest work, and the turns in which the user stepped in."""
    turns = [filing.turn for filing in filings if filing.turn]
    stepped_in = f"""
        SELECT turn FROM events WHERE turn IN {sql.LISTED}
        AND (kind = 'prompt' OR {IS_A_DECISION})
        GROUP BY turn HAVING count(*) > 1 ORDER BY min(at) DESC LIMIT ?"""
    chosen = {*turns[:_FIRST_TURNS], *sql.values(db, stepped_in, sql.listed(turns), len(latest))}
    commits = [filing for filing in filings if filing.commit]
    recent = {*latest, *commits[-_LATEST_COMMITS:]}
    return [filing for filing in filings if filing in recent or filing.turn in chosen]


def _corrections(story: Story) -> list[Step]:
    """List the user's worded decisions, prompts in mid-turn, and prompts that reverse something."""
    steps = list(story.decisions)
    for turn in story.turns:
        for position, prompt in enumerate(turn.steps_of("prompt")):
            is_mid_turn = position > 0 or prompt.at > turn.started_at
            steps_in = is_mid_turn or is_a_reversal(prompt.text)
            if steps_in and asks_for_something(prompt.text) and not is_chatter(prompt.text):
                steps.append(prompt)
    return sorted(steps, key=lambda step: step.at)


def _failures(story: Story, since: int) -> list[Failure]:
    """List the checks that failed after `since` and still fail. Earlier work isn't all loaded."""
    changes = [step.at for turn in story.turns for step in turn.steps if step.changed_a_file]
    last_change = max(changes, default=0)
    failures = []
    for dead_end in story.history.dead_ends:
        run = dead_end.failures[-1]
        if dead_end.subject.purpose and dead_end.is_still_failing and run.at >= since:
            failures.append(Failure(dead_end.subject.label, run, last_change > run.at))
    return failures


def _is_the_agents(turn: Turn) -> bool:
    """Tell whether the agent had a part in the turn. It has none in a `!` line."""
    prompt = turn.prompt or ""
    if prompt.startswith("!"):
        return False
    has_acted = any(step.text for step in turn.steps if step.kind != "prompt")
    return has_acted or asks_for_something(prompt)


def _last_request(turns: list[Turn]) -> Step | None:
    """Find the latest prompt that opened a turn and says more than "continue"."""
    for turn in reversed(turns):
        for prompt in turn.steps_of("prompt")[:1]:
            if asks_for_something(prompt.text):
                return prompt
    return None


def _open_tasks(db: Journal, turns: list[Turn]) -> list[Task]:
    """List what is open on the latest task list, unless another session has changed files since."""
    for turn in reversed(turns):
        tasks = TaskHistory(db, journal.turns.get(db, turn.id).session).as_of(turn.ended_at)
        if turn.edits or tasks:
            return [task for task in tasks if task.state not in ("completed", "cancelled")]
    return []


def _lead_up(context: RepoContext, request: Step | None) -> Step | None:
    """Find what the session asked for just before a bare link, under whichever feature."""
    if request is None or not is_only_a_link(request.text):
        return None
    db = context.db
    before = journal.turns.before(db, journal.turns.get(db, request.turn))
    if before is None or filing_table.feature_of_turn(db, context.repo.id, before.id) is None:
        return None
    return _last_request([load_turn(db, context.repo, before.id)])


def _edited_since_committing(story: Story, turn: Turn) -> list[str]:
    """List the files that the turn changed after the story's last commit."""
    committed_at = max((commit.at for commit in story.commits), default=0)
    since = committed_at + SECOND  # Git rounds a commit's time down.
    return changed_files(step for step in turn.steps if step.at > since)


def _commits_elsewhere(db: Journal, story: Story, turn: Turn) -> list[str]:
    """List the commits that hold work of the turn and are not in the story."""
    rows = journal.commits.with_ids(db, link_table.work_of(db, [turn.id]))
    told = {commit.sha for commit in story.commits}
    return [row.sha for row in rows if row.sha not in told and not row.replaced]


def _only(story: Story, filings: list[Filing], db: Journal, goal: Goal | None) -> Story:
    """Narrow a Story to these filings, but keep all its checks, since any session's pass counts."""
    turn_ids = {filing.turn for filing in filings}
    rows = journal.commits.with_ids(db, [filing.commit for filing in filings if filing.commit])
    shas = {row.sha for row in rows}
    turns = [turn for turn in story.turns if turn.id in turn_ids]
    commits = [commit for commit in story.commits if commit.sha in shas]
    return replace(story, turns=turns, commits=commits, goal=goal)


def _goal_of(db: Journal, filings: list[Filing]) -> Goal | None:
    goal = features.goal_of(db, filings)
    return goal if goal and asks_for_something(goal.text) else None


def _opens_without_a_request(db: Journal, turn: int) -> bool:
    """Tell whether the turn is its session's first, and says no more than "continue"."""
    is_first = journal.turns.before(db, journal.turns.get(db, turn)) is None
    return is_first and not asks_for_something(goals.load_opening(db, turn, False).prompt)


def _job_of(db: Journal, filings: list[Filing], turn: int) -> tuple[list[Filing], Goal | None]:
    """Find the filings and the goal of the job that a turn is part of.

    That is its session's work in the feature, after that of any sessions that it only continues.
    """
    session = journal.turns.get(db, turn).session
    of_session = set(filing_table.of_session(db, session))
    own = [each for each in filings if each in of_session]
    goal = _goal_of(db, own)
    first = next(each for each in own if each.turn)
    assert first.turn is not None
    is_going_on = goal is None and _opens_without_a_request(db, first.turn)
    if not is_going_on and not was_handed_over(db, first.turn):
        return own, goal

    others = [each for each in filings if each not in of_session]
    earlier_turns = [each.turn for each in others if each.turn and each.at < first.at]
    if not earlier_turns:
        return own, goal
    earlier, earlier_goal = _job_of(db, others, earlier_turns[-1])
    return earlier + own, earlier_goal or goal


def load(
    context: RepoContext,
    feature: FeatureRow,
    top: Path | None,
    most_turns: int,
    last_turn: int | None = None,
) -> Standing | None:
    """Find where the feature stands, or None if nothing is filed under it.

    `top` is the worktree that it is being done in. `last_turn` is the turn to go on from, if
    that need not be the feature's latest. The last request and reply come from that turn's job.
    On a trunk, where a feature holds unrelated jobs, everything comes from that job.
    """
    db = context.db
    filings = filing_table.of_feature(db, feature.id)
    if not filings:
        return None
    of_turns = [filing for filing in filings if filing.turn]
    latest = of_turns[-most_turns:]
    since = latest[0].at if len(latest) < len(of_turns) else 0
    end = last_turn or (of_turns[-1].turn if of_turns else None)
    job, goal = _job_of(db, filings, end) if end else (filings, None)
    is_shared = any(filing.trunk for filing in filings) and len(job) < len(filings)
    told = sorted(job, key=lambda filing: filing.at) if is_shared else filings

    latest_of_job = [filing for filing in job if filing.turn][-most_turns:]
    wanted = {*latest, *latest_of_job, *_telling_filings(db, told, latest)}
    chosen = [filing for filing in filings if filing in wanted]
    whole = features.load_filings(db, {context.repo.id: context.repo}, chosen)
    story = _only(whole, told, db, goal) if is_shared else whole

    by_id = {turn.id: turn for turn in story.turns}
    turns = [by_id[filing.turn] for filing in latest_of_job if filing.turn]
    turns = list(filter(_is_the_agents, turns))
    # A new session on a branch is told all that is open there.
    answering = turns if last_turn or is_shared else story.turns
    answering_ids = {turn.id for turn in answering}
    failures = [each for each in _failures(whole, since) if each.run.turn in answering_ids]

    dirty = [context.clean_path(path) for path in context.dirty_paths(top)] if top else []
    edited = {path for turn in story.turns for path in turn.edits}
    uncommitted = [path for path in dirty if path in edited]
    last_edits = _edited_since_committing(story, turns[-1]) if turns and last_turn else []
    request = _last_request(turns)
    return Standing(
        story=story,
        written_title=None if story.goal or is_shared else Heading(db, feature).written_title(),
        session_goal=None if goal == story.goal else goal,
        commit_count=sum(1 for filing in told if filing.commit),
        uncommitted=uncommitted,
        other_uncommitted=len(dirty) - len(uncommitted),
        unaccounted=[path for path in last_edits if path not in dirty],
        commits_elsewhere=_commits_elsewhere(db, story, turns[-1]) if last_edits else [],
        corrections=_corrections(story),
        last_turn=turns[-1] if turns else None,
        last_request=request,
        lead_up=_lead_up(context, request),
        tasks=_open_tasks(db, answering),
        failures=failures,
    )
