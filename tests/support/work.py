"""Turns and commits made by hand, for tests of rendering."""

from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import judged
from sessrec.views.story.turns import from_steps


def turn(steps, **fields):
    usual = {"id": 1, "agent": "claude", "session": "session", "started_at": 0, "ended_at": 0}
    return from_steps(list(map(judged, steps)), **usual | fields)


def commit(subject, **fields):
    usual = {
        "sha": "a" * 40,
        "at": 0,
        "body": "",
        "author": "Dev",
        "branch": "main",
        "files": ["app.py"],
        "projects": [],
        "agent": None,
        "session": None,
        "turn": None,
        "sessions": [],
        "turns": [],
        "is_by_agent": False,
        "is_imported": False,
        "inferred": False,
        "is_merge": False,
        "rewritten": False,
    }
    return RecordedCommit(subject=subject, **usual | fields)
