"""The backend with no model: a summary made by counting."""

from collections import Counter
from collections.abc import Iterator

from sessrec.agents.facts import Json
from sessrec.base import clock
from sessrec.base.text import clipped, counted
from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.memory.answer import LIMITS
from sessrec.memory.project import Project
from sessrec.notes.markdown import code
from sessrec.record.erased_commits import without_erased
from sessrec.record.journal import Journal, Row, rows
from sessrec.record.summaries import summaries

FILE = "digest.md"
_MOST = 8


def _features(db: Journal, repo: Repo) -> Iterator[str]:
    for one in sorted(summaries(db, repo), key=lambda summary: -summary.last_activity):
        work = f"{counted(one.turns, 'turn')}, {counted(one.commits, 'commit')}"
        yield f"{code(one.feature)}: {work}, last on {clock.day(one.last_activity)}"


def _fixes(events: list[Row]) -> list[str]:
    changed_since: dict[str, list[str]] = {}
    lines = {}
    for event in events:
        text = event["text"]
        if event["kind"] != "command":
            for paths in changed_since.values():
                paths.append(text)
        elif event["status"] == "failed":
            changed_since.setdefault(text, [])
            lines[text] = f"{code(clipped(text, 120))} failed, and has not passed since"
        elif event["exit_code"] == 0 and text in changed_since:
            files = ", ".join(map(code, list(dict.fromkeys(changed_since.pop(text)))[:4]))
            cure = f" after changes to {files}" if files else ""
            lines[text] = f"{code(clipped(text, 120))} failed, then passed{cure}"
    return list(lines.values())[::-1]


def output(db: Journal, project: Project) -> Json:
    """An answer in the same shape as a model's."""
    repo = project.repo
    commits = without_erased(db, repo, history.log(project.here.top, "-30", "HEAD", files=True))
    query = (
        "SELECT kind, status, text, exit_code FROM events WHERE repo = ? AND (kind = 'command'"
        " OR (kind IN ('edit', 'changed') AND status = 'ok')) ORDER BY at DESC LIMIT 1000"
    )
    events = rows(db, query, repo.id)[::-1] if repo else []
    hot = Counter(path for commit in commits for path in commit.files)
    hot.update(event["text"] for event in events if event["kind"] != "command")
    sections = {
        "Recent features": list(_features(db, repo)) if repo else [],
        "Commands that failed": _fixes(events),
        "Hot files": [
            f"{code(path)}: {counted(n, 'change')}" for path, n in hot.most_common(_MOST)
        ],
        "Recent commits": [code(clipped(commit.subject, 100)) for commit in commits],
    }
    body = "\n\n".join(
        f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines[:_MOST])
        for title, lines in sections.items()
        if lines
    )
    memory = {
        "file": FILE,
        "name": "Digest",
        "description": "Recent features, hot files, and commands that failed",
        "type": "project",
        "body": clipped(body, LIMITS["body"]),
    }
    return {"files": [memory] if body else []}
