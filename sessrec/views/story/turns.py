"""A turn, read back out of the journal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.agents.facts import Tokens
from sessrec.base.clock import SECOND
from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.views.costs import totals as costs
from sessrec.views.results import Time, internal
from sessrec.views.story.steps import (
    CALLS,
    Decision,
    Result,
    Step,
    as_steps,
    changed_files,
    worth_telling,
)

_HANDOVER = 60 * SECOND  # A session that takes a plan over begins within this time.
_PLAN_OPENING = 200


class Command(NamedTuple):
    command: str
    exit_code: int | None  # What the shell reported.
    outcome: str  # What happened.


class ToolError(NamedTuple):
    tool: str | None
    message: str


class SubagentTask(NamedTuple):
    description: str
    prompt: str


@dataclass(frozen=True)
class Turn:
    id: int
    agent: str
    session: str
    started_at: Time
    prompt: str | None  # With whatever was typed while the turn ran.
    reply: str | None
    edits: list[str]
    projects: list[str]
    commands: list[Command]
    errors: list[ToolError]
    subagents: list[SubagentTask]
    ended_early: str | None
    tokens: Tokens | None
    model: str | None
    cost_usd: float | None  # None if it has no tokens, or used a model that has no price.
    unpriced: list[str]  # Those models, each with its tier.
    remarks: list[str]
    decisions: list[Decision]
    edits_elsewhere: int  # In repos that aren't listed. Nothing else is known of them.
    priced_usd: float | None = internal()  # The cost of its other calls.
    short_session: str = internal()  # The shortest start of `session` that opens it.
    ended_at: int = internal()
    branches: list[str] = internal()
    steps: list[Step] = internal()  # Everything, prompts and replies too, in time order.
    replies: list[str] = internal()

    def steps_of(self, kind: str) -> list[Step]:
        return [step for step in self.steps if step.kind == kind]

    def texts(self, kind: str) -> list[str]:
        return _texts(self.steps, kind)


def _texts(steps: list[Step], kind: str) -> list[str]:
    return [step.text for step in steps if step.kind == kind and step.text]


def _is_part(text: str, whole: str) -> bool:
    return text != whole and f"{text.strip()}\n" in f"{whole.strip()}\n"


def _replies(steps: list[Step]) -> list[str]:
    said = [step for step in steps if step.kind == "reply"]
    final = [step.text for step in said if step.status != "pending"]
    if not final:
        # Text is the reply only if no call followed it.
        calls = [step.at for step in steps if step.kind in CALLS and not step.subagent]
        last_call = max(calls, default=0)
        return [step.text for step in said if step.at >= last_call]
    # A hook and a transcript can cut one reply differently. The fuller version stays.
    replies = []
    for text in final:
        if not any(_is_part(text, other) for other in final):
            replies.append(text)
    return replies


def _with_remarks_settled(steps: list[Step], replies: list[str]) -> list[Step]:
    """Turn each pending reply that a call followed into a remark, and drop repeated remarks."""
    said = set(replies)
    settled = []
    for position, step in enumerate(steps):
        if step.kind == "reply" and step.status == "pending" and step.text not in said:
            is_followed = any(later.kind in CALLS for later in steps[position:])
            step = step._replace(kind="remark") if is_followed else step
        if step.kind == "remark":
            if step.text in said:
                continue
            said.add(step.text)
        settled.append(step)
    return settled


def from_steps(
    steps: list[Step],
    *,
    id: int,
    agent: str,
    session: str,
    started_at: int,
    ended_at: int,
    branches: Sequence[str] = (),
    projects: Sequence[str] = (),
    tokens: Tokens | None = None,
    model: str | None = None,
    money: costs.Money = costs.NOTHING,
    short_session: str = "",
) -> Turn:
    replies = _replies(steps)
    steps = _with_remarks_settled(steps, replies)
    commands = []
    errors = []
    subagents = []
    for step in steps:
        if step.kind == "command":
            commands.append(Command(step.text, step.exit_code, step.outcome))
        # `errors` is documented to hold every failed tool, also one that only looked.
        if step.failed or (step.kind != "command" and step.result is Result.LOOKED):
            errors.append(ToolError(step.tool, step.error_message))
        elif step.kind == "subagent" and step.result not in (Result.DECLINED, Result.NEVER_RAN):
            subagents.append(SubagentTask(step.text, step.detail))
    return Turn(
        id=id,
        agent=agent,
        session=session,
        started_at=Time(started_at),
        prompt="\n\n".join(_texts(steps, "prompt")) or None,
        reply="\n\n".join(replies) or None,
        edits=changed_files(steps),
        projects=list(projects),
        commands=commands,
        errors=errors,
        subagents=subagents,
        ended_early="\n".join(_texts(steps, "end")) or None,
        tokens=tokens,
        model=model,
        cost_usd=None if money.unpriced else money.usd,
        unpriced=list(money.unpriced),
        priced_usd=money.usd,
        short_session=short_session or session[:8],
        remarks=_texts(steps, "remark"),
        decisions=[step.decision for step in steps if step.decision],
        edits_elsewhere=sum(step.kind == "elsewhere" for step in steps),
        ended_at=ended_at,
        branches=list(branches),
        steps=steps,
        replies=replies,
    )


def _branches(repo: Repo, events: list[Event]) -> list[str]:
    """List the turn's branches, as hooks saw them if any did: a transcript's branch lags."""
    here = [event for event in events if event.repo == repo.id]
    hooked = [event for event in here if event.hooked]
    return list(dict.fromkeys(event.branch for event in hooked or here if event.branch))


def _projects(db: Journal, repo: Repo, turn: int, steps: list[Step]) -> list[str]:
    if not repo.projects:
        return []
    paths = changed_files(steps)
    for commit in journal.commits.of_turn(db, repo.id, turn):
        if not commit.replaced:
            paths += commit.paths
    return projects.of_paths(paths, repo.projects)


def _tokens(db: Journal, turn: int) -> Tokens | None:
    query = """
        SELECT sum(input), sum(output), sum(cache_read), sum(cache_write) FROM usage
        WHERE turn = ? AND usd_so_far IS NULL GROUP BY turn"""
    return sql.first(db, Tokens, query, turn)


def _is_taken_over(db: Journal, plan: Event) -> bool:
    """Tell whether another session began with this plan, at the moment when it was answered."""
    query = """
        SELECT 1 FROM events WHERE repo IS ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3 AND session != ?4
        AND (status = 'approved' OR (kind = 'prompt' AND ?5 != '')) AND instr(text, ?5)"""
    opening = plan.text.strip()[:_PLAN_OPENING]
    return sql.exists(db, query, plan.repo, plan.at, _HANDOVER, plan.session, opening)


def _goes_on_after(db: Journal, event: Event) -> bool:
    query = """
        SELECT 1 FROM turns t JOIN events e ON e.turn = t.id
        WHERE t.session = ? AND t.ended > ?2 AND e.at > ?2 AND e.kind != 'end'"""
    return sql.exists(db, query, event.session, event.at)


def _with_plan_settled(db: Journal, events: list[Event]) -> list[Event]:
    """Correct a turn that ends with a plan that seems to be turned down without a word.

    Claude Code writes a refusal and an interruption also when the user approves a plan and has
    the context cleared. So it is a refusal only if the session went on.
    """
    work = [event for event in events if event.kind != "end"]
    plan = work[-1] if work else None
    if not plan or (plan.tool, plan.status, plan.detail) != ("ExitPlanMode", "declined", ""):
        return events
    if _is_taken_over(db, plan):
        status = "approved"
    elif _goes_on_after(db, plan):
        return events
    else:
        status = "pending"
    return [*work[:-1], plan._replace(status=status)]


def load_turn(db: Journal, repo: Repo, turn: int, also_in: Collection[str] = ()) -> Turn:
    """Load a turn with the calls that it made in this repo, and in those of `also_in`."""
    row = journal.turns.get(db, turn)
    session = journal.sessions.get(db, row.session)
    events = _with_plan_settled(db, worth_telling(journal.events.of_turn(db, turn)))
    repos = {repo.id, *also_in}
    steps = as_steps(event for event in events if event.kind not in CALLS or event.repo in repos)
    return from_steps(
        steps,
        id=turn,
        agent=session.agent,
        session=session.name,
        started_at=row.started,
        ended_at=row.ended,
        branches=_branches(repo, events),
        projects=_projects(db, repo, turn, steps),
        tokens=_tokens(db, turn),
        model=row.model,
        money=costs.of_turns(db, [turn]),
        short_session=journal.sessions.unique_start(db, session.name),
    )
