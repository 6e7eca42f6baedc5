"""The backend with no model: a summary made by counting."""

from collections import Counter

from sessrec import journal
from sessrec.agents.facts import Json
from sessrec.base import clock
from sessrec.base.text import clipped, counted
from sessrec.commits.erased import without_erased
from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.journal import Journal
from sessrec.journal.events import Event
from sessrec.memory.answer import LONGEST_BODY
from sessrec.memory.project import Project
from sessrec.notes.markdown import code
from sessrec.query.features import list_features

FILE = "digest.md"
_MOST_LINES = 8  # In each section.
_MOST_EVENTS = 1000


def _features(db: Journal, repo: Repo) -> list[str]:
    lines = []
    for summary in list_features(db, [repo]).features:
        work = f"{counted(summary.turns, 'turn')}, {counted(summary.commits, 'commit')}"
        lines.append(f"{code(summary.feature)}: {work}, last on {clock.day(summary.last_activity)}")
    return lines


def _passed_again(command: str, changed: list[str]) -> str:
    line = f"{code(clipped(command, 120))} failed, then passed"
    if changed:
        files = list(dict.fromkeys(changed))[:4]
        line += f" after changes to {', '.join(map(code, files))}"
    return line


def _failures(events: list[Event]) -> list[str]:
    changed_since: dict[str, list[str]] = {}
    lines = {}
    for event in events:
        if event.kind != "command":
            for paths in changed_since.values():
                paths.append(event.text)
        elif event.status == "failed":
            changed_since.setdefault(event.text, [])
            lines[event.text] = f"{code(clipped(event.text, 120))} failed, and has not passed since"
        elif event.exit_code == 0 and event.text in changed_since:
            lines[event.text] = _passed_again(event.text, changed_since.pop(event.text))
    return list(lines.values())[::-1]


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
    if project.repo:
        features = _features(db, project.repo)
        events = journal.events.latest_commands_and_changes(db, project.repo.id, _MOST_EVENTS)
    sections = {
        "Recent features": features,
        "Commands that failed": _failures(events),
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
        "description": "Recent features, hot files, and commands that failed",
        "type": "project",
        "body": clipped("\n\n".join(blocks), LONGEST_BODY),
    }
    return {"files": [memory]}
