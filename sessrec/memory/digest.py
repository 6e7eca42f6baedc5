"""The backend with no model: a summary made by counting."""

from collections import Counter

from sessrec.agents.facts import Json
from sessrec.base import clock
from sessrec.base.text import clipped, counted
from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.memory import lessons
from sessrec.memory.answer import LONGEST_BODY
from sessrec.memory.project import Project
from sessrec.record import journal
from sessrec.record.commits.erased import without_erased
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.render.excerpts import file_list
from sessrec.render.labels import decision_line
from sessrec.render.markdown import code
from sessrec.views.story.dead_ends import DeadEnd, DeadEndTracker
from sessrec.views.story.features import list_features
from sessrec.views.story.steps import Step, as_step

FILE = "digest.md"
_MOST_LINES = 8  # In each section.
_MOST_EVENTS = 1000


def _features(db: Journal, repo: Repo) -> list[str]:
    lines = []
    for summary in list_features(db, [repo]).features:
        work = f"{counted(summary.turns, 'turn')}, {counted(summary.commits, 'commit')}"
        lines.append(f"{code(summary.feature)}: {work}, last on {clock.day(summary.last_activity)}")
    return lines


def _failure(dead_end: DeadEnd) -> str:
    line = f"{code(clipped(dead_end.subject.label, 120))} failed"
    if dead_end.passing is None:
        return f"{line}, and has not passed since"
    if not dead_end.changed:
        return f"{line}, then passed"
    return f"{line}, then passed after changes to {file_list(dead_end.changed, 4)}"


def _failures(steps: list[Step]) -> list[str]:
    """Latest first, and only the latest of each command."""
    latest = {dead_end.subject.label: dead_end for dead_end in DeadEndTracker(steps).all}
    in_order = sorted(latest.values(), key=lambda dead_end: -dead_end.failures[-1].at)
    return list(map(_failure, in_order))


def _decisions(steps: list[Step]) -> list[str]:
    """Latest first, and only those in which the user said something."""
    return [decision_line(step) for step in reversed(steps) if step.decision and step.detail]


def _hot_files(commits: list[Commit], events: list[Event]) -> list[str]:
    changes = Counter[str]()
    for commit in commits:
        changes.update(commit.files)
    changes.update(event.text for event in events if event.changed_a_file)
    return [f"{code(path)}: {counted(number, 'change')}" for path, number in changes.most_common()]


def output(db: Journal, project: Project) -> Json:
    """An answer in the same shape as a model's."""
    logged = history.log(project.here.top, "-30", "HEAD", files=True)
    commits = without_erased(db, project.repo, logged)
    features = []
    events = []
    recurring = []
    if project.repo:
        features = _features(db, project.repo)
        recurring = lessons.recurring_errors(db, project.repo.id)
        events = journal.events.latest_work(db, project.repo.id, _MOST_EVENTS)
    steps = list(map(as_step, events))
    sections = {
        "Errors that keep coming back": [error.line for error in recurring],
        "Decisions": _decisions(steps),
        "Recent features": features,
        "Commands that failed": _failures(steps),
        "Hot files": _hot_files(commits, events),
        "Recent commits": [code(clipped(commit.subject, 100)) for commit in commits],
    }
    blocks = []
    for title, lines in sections.items():
        if lines:
            blocks.append(f"## {title}")
            blocks.append("\n".join(f"- {line}" for line in lines[:_MOST_LINES]))
    if not blocks:
        return {"files": []}
    memory = {
        "file": FILE,
        "name": "Digest",
        "description": "Recent features, decisions, hot files, and commands that failed",
        "type": "project",
        "body": clipped("\n\n".join(blocks), LONGEST_BODY),
    }
    return {"files": [memory]}
