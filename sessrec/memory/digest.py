"""The backend with no model: a summary made by counting."""

from sessrec.agents.facts import Json
from sessrec.base import clock
from sessrec.base.text import clipped, counted
from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.memory import lessons
from sessrec.memory.answer import LONGEST_BODY
from sessrec.memory.project import Project
from sessrec.record.commits.erased import without_erased
from sessrec.record.files.memory_file import DIGEST
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.render.labels import decision_line
from sessrec.render.markdown import code
from sessrec.views.story.feature_list import list_features
from sessrec.views.story.steps import IS_A_DECISION, as_step

_MOST_LINES = 8  # In each section.


def _features(db: Journal, repo: Repo) -> list[str]:
    lines = []
    for summary in list_features(db, [repo]).features:
        work = f"{counted(summary.turns, 'turn')}, {counted(summary.commits, 'commit')}"
        lines.append(f"{code(summary.feature)}: {work}, last on {clock.day(summary.last_activity)}")
    return lines


def _decisions(db: Journal, repo: Repo) -> list[str]:
    """List the latest decisions that the user put into words."""
    query = f"""
        SELECT {sql.columns(Event._fields)} FROM events WHERE repo = ? AND detail != ''
        AND {IS_A_DECISION} ORDER BY at DESC LIMIT ?"""
    events = sql.rows(db, Event, query, repo.id, _MOST_LINES)
    return [decision_line(as_step(event)) for event in events]


def output(db: Journal, project: Project) -> Json:
    """Write the digest, as an answer of the same shape as a model's."""
    sections = {}
    if project.repo:
        sections["Errors that keep coming back"] = lessons.recurring_errors(db, project.repo.id)
        sections["Decisions"] = _decisions(db, project.repo)
        sections["Recent features"] = _features(db, project.repo)
    commits = without_erased(db, project.repo, history.log(project.here.top, "-30", "HEAD"))
    sections["Recent commits"] = [code(clipped(commit.subject, 100)) for commit in commits]
    blocks = []
    for title, lines in sections.items():
        if lines:
            blocks.append(f"## {title}")
            blocks.append("\n".join(f"- {line}" for line in lines[:_MOST_LINES]))
    if not blocks:
        return {"files": []}
    memory = {
        "file": DIGEST,
        "name": "Digest",
        "description": "Errors that keep coming back, decisions, and recent features and commits",
        "type": "project",
        "body": clipped("\n\n".join(blocks), LONGEST_BODY),
    }
    return {"files": [memory]}
