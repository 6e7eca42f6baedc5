"""Reading turns, commits and features back out of the journal."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sessrec.agents.facts import Tokens
from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.record.journal import HOOK, Journal, Row, rows, value

_CALLS = ("command", "edit", "changed", "subagent", "tool")


@dataclass(frozen=True)
class Step:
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


# A step's own columns come last and in order, since a row is slow to find a column by name.
_STEP_COLUMNS = ", ".join(("repo", "seen", "branch", *Step.__match_args__))


@dataclass(frozen=True)
class Turn:
    id: int
    agent: str
    session: str
    started: int
    ended: int
    branches: list[str]
    steps: list[Step]  # Everything, prompts and replies too, in time order.
    tokens: Tokens | None
    committed: list[str]  # The files of its commits.
    project_globs: list[str]

    def texts(self, kind: str) -> list[str]:
        return [step.text for step in self.steps if step.kind == kind and step.text]

    @cached_property
    def replies(self) -> list[str]:
        """A hook and a transcript can cut one reply differently; the fuller version stays."""
        said = [step for step in self.steps if step.kind == "reply"]
        final = [step.text for step in said if step.status != "pending"]
        if not final:
            calls = [step.at for step in self.steps if step.kind in _CALLS and not step.subagent]
            return [step.text for step in said if step.at >= max(calls, default=0)]
        return [text for text in final if not any(_is_part(text, other) for other in final)]

    @cached_property
    def edits(self) -> list[str]:
        return list(dict.fromkeys(step.text for step in self.steps if step.changed_a_file))

    @property
    def commands(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "command"]

    @property
    def projects(self) -> list[str]:
        return projects.of_paths([*self.edits, *self.committed], self.project_globs)


def _is_part(text: str, whole: str) -> bool:
    return text != whole and f"{text.strip()}\n" in f"{whole.strip()}\n"


@dataclass(frozen=True)
class Checkpoint:
    sha: str
    at: int
    subject: str
    body: str
    author: str
    branch: str | None
    files: list[str]
    agent: str | None
    session: str | None
    turn: int | None
    is_merge: bool
    inferred: bool  # A squash merge, recognised by its diff.
    rewritten: bool
    projects: list[str]


def load_turn(db: Journal, repo: Repo, turn: int) -> Turn:
    query = (
        "SELECT t.*, s.agent, s.name FROM turns t JOIN sessions s ON s.id = t.session"
        " WHERE t.id = ?"
    )
    [row] = rows(db, query, turn)
    events = rows(db, f"SELECT {_STEP_COLUMNS} FROM events WHERE turn = ? ORDER BY at, id", turn)
    # A turn that crossed into another repo did that repo's work there.
    events = [event for event in events if event["repo"] == repo.id or event["kind"] not in _CALLS]
    here = [event for event in events if event["repo"] == repo.id]
    stamped = [event for event in here if event["seen"] & HOOK] or here
    sums = (
        "SELECT sum(input), sum(output), sum(cache_read), sum(cache_write) FROM usage"
        " WHERE turn = ?"
    )
    [tokens] = rows(db, sums, turn)
    files = "SELECT files FROM commits WHERE shown_turn = ? AND +repo = ? AND NOT replaced"
    return Turn(
        id=turn,
        agent=row["agent"],
        session=row["name"],
        started=row["started"],
        ended=row["ended"],
        branches=list(dict.fromkeys(event["branch"] for event in stamped if event["branch"])),
        steps=[Step(*event[3:]) for event in events],
        tokens=None if tokens[0] is None else Tokens(*tokens),
        committed=[p for (one,) in rows(db, files, turn, repo.id) for p in json.loads(one or "[]")]
        if repo.projects
        else [],
        project_globs=repo.projects,
    )


def load_checkpoint(db: Journal, repo: Repo, checkpoint: int) -> Checkpoint:
    query = (
        "SELECT c.*, s.agent, s.name FROM commits c LEFT JOIN sessions s ON s.id = c.shown_session"
    )
    [row] = rows(db, f"{query} WHERE c.id = ?", checkpoint)
    files = json.loads(row["files"])
    return Checkpoint(
        sha=row["sha"],
        at=row["shown_at"],
        subject=row["subject"],
        body=row["body"],
        author=row["author"],
        branch=row["branch"],
        files=files,
        agent=row["agent"],
        session=row["name"],
        turn=row["shown_turn"],
        is_merge=" " in row["parents"],
        inferred=row["squashed"] is not None,
        rewritten=row["action"] in ("amend", "rebase"),
        projects=projects.of_paths(files, repo.projects),
    )


def load_filing(db: Journal, repo: Repo, filing: Row) -> Turn | Checkpoint:
    if filing["turn"] is not None:
        return load_turn(db, repo, filing["turn"])
    return load_checkpoint(db, repo, filing["checkpoint"])


def of_feature(
    db: Journal, repo: Repo, feature: int, project: str | None = None, since: int = 0
) -> Iterator[Turn | Checkpoint]:
    query = "SELECT * FROM filings WHERE feature = ? AND until >= ? ORDER BY at, checkpoint, turn"
    for filing in rows(db, query, feature, since):
        item = load_filing(db, repo, filing)
        if project is None or project in item.projects:
            yield item


def left_failing(db: Journal, turn: Turn) -> set[str]:
    """The commands whose last run in the session's previous turn failed."""
    previous = value(
        db,
        "SELECT p.id FROM turns t JOIN turns p USING (session) WHERE t.id = ?"
        " AND p.started < t.started ORDER BY p.started DESC LIMIT 1",
        turn.id,
    )
    runs = rows(
        db,
        "SELECT text, status FROM events WHERE turn = ? AND kind = 'command' ORDER BY at",
        previous,
    )
    return {text for text, status in dict(map(tuple, runs)).items() if status == "failed"}
