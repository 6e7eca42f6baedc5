"""A turn, read back out of the journal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sessrec import journal
from sessrec.agents.facts import Tokens
from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.journal.events import Event
from sessrec.query.results import Time, internal

_CALLS = ("command", "edit", "changed", "subagent", "tool")


def error_message(exit_code: int | None, output: str) -> str:
    if exit_code is None:
        return output
    if not output:
        return f"Exit code {exit_code}"
    return f"Exit code {exit_code}\n{output}"


class Step(NamedTuple):
    """An event as a reader sees it, without the journal's bookkeeping."""

    kind: str
    text: str
    detail: str
    tool: str | None
    status: str
    exit_code: int | None
    subagent: str | None
    at: int

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def changed_a_file(self) -> bool:
        return self.kind in ("edit", "changed") and self.status == "ok"

    @property
    def error_message(self) -> str:
        return error_message(self.exit_code, self.detail)


class Command(NamedTuple):
    command: str
    exit_code: int | None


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
        calls = [step.at for step in steps if step.kind in _CALLS and not step.subagent]
        last_call = max(calls, default=0)
        return [step.text for step in said if step.at >= last_call]
    # A hook and a transcript can cut one reply differently. The fuller version stays.
    replies = []
    for text in final:
        if not any(_is_part(text, other) for other in final):
            replies.append(text)
    return replies


def changed_files(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(step.text for step in steps if step.changed_a_file))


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
) -> Turn:
    commands = []
    errors = []
    subagents = []
    for step in steps:
        if step.kind == "command":
            commands.append(Command(step.text, step.exit_code))
        if step.failed:
            errors.append(ToolError(step.tool, step.error_message))
        elif step.kind == "subagent":
            subagents.append(SubagentTask(step.text, step.detail))
    replies = _replies(steps)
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
        ended_at=ended_at,
        branches=list(branches),
        steps=steps,
        replies=replies,
    )


def _as_step(event: Event) -> Step:
    return Step(
        event.kind,
        event.text,
        event.detail,
        event.tool,
        event.status,
        event.exit_code,
        event.subagent,
        event.at,
    )


def _branches(repo: Repo, events: list[Event]) -> list[str]:
    """A transcript's branch lags behind a checkout, so it counts only without hooks."""
    here = [event for event in events if event.repo == repo.id]
    hooked = [event for event in here if event.hooked]
    return list(dict.fromkeys(event.branch for event in hooked or here if event.branch))


def _projects(db: Journal, repo: Repo, turn: int, steps: list[Step]) -> list[str]:
    if not repo.projects:
        return []
    paths = changed_files(steps)
    for commit in journal.commits.of_turn(db, repo.id, turn):
        if commit.shown_turn == turn and not commit.replaced:
            paths += commit.paths
    return projects.of_paths(paths, repo.projects)


def load_turn(db: Journal, repo: Repo, turn: int) -> Turn:
    row = journal.turns.get(db, turn)
    session = journal.sessions.get(db, row.session)
    events = journal.events.of_turn(db, turn)
    steps = []
    for event in events:
        # A turn that crossed into another repo did that repo's work there.
        if event.repo == repo.id or event.kind not in _CALLS:
            steps.append(_as_step(event))
    return from_steps(
        steps,
        id=turn,
        agent=session.agent,
        session=session.name,
        started_at=row.started,
        ended_at=row.ended,
        branches=_branches(repo, events),
        projects=_projects(db, repo, turn, steps),
        tokens=journal.usage.of_turn(db, turn),
    )


def left_failing(db: Journal, turn: Turn) -> set[str]:
    """The commands whose last run in the session's previous turn failed."""
    previous = journal.turns.before(db, journal.turns.get(db, turn.id))
    if previous is None:
        return set()
    failing = set()
    for run in journal.events.of_kind(db, previous.id, "command"):
        if run.status == "failed":
            failing.add(run.text)
        else:
            failing.discard(run.text)
    return failing
