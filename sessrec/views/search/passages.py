"""What is searched: the passages of a turn, a commit or a feature."""

from typing import NamedTuple

from sessrec.record.journal import commits, events, features, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.events import Event
from sessrec.record.journal.sql import Journal
from sessrec.views.story.steps import is_a_failure, worth_telling
from sessrec.views.story.titles import Heading

# Each kind of passage is a column of the index, in this order. A word in it counts this much.
WEIGHTS = {
    "prompt": 8.0,
    "name": 8.0,
    "title": 2.0,
    "commit": 1.0,
    "decision": 1.0,
    "reply": 1.0,
    "edit": 1.0,
    "remark": 0.5,
    "subagent": 0.3,
    "error": 0.5,
    "command": 0.3,
}
KINDS = tuple(WEIGHTS)
_NAMES = ("name", "title")  # Of the session: the user's, and the one that its client made up.
_TALK = ("prompt", "reply", "remark", "question", "plan", *_NAMES)


class Passage(NamedTuple):
    kind: str
    text: str
    event: int | None = None


def _texts_of_event(event: Event) -> dict[str, str]:
    texts = {}
    if event.kind in ("prompt", "reply", "command", "remark"):
        texts[event.kind] = event.text
    elif event.kind in _NAMES:
        texts["name"] = event.text
    elif event.changed_a_file:
        texts["edit"] = event.text
    if event.kind in ("question", "plan") or event.status == "declined":
        texts["decision"] = f"{event.text}\n{event.detail}".strip()
        texts["prompt"] = event.detail  # The user's own words.
    elif is_a_failure(event):
        texts["error"] = event.detail
    elif event.kind in ("subagent", "report"):
        texts["subagent"] = f"{event.text}\n{event.detail}".strip()
    elif event.kind == "end":
        texts["error"] = event.text
    return texts


def _of_turn(db: Journal, turn: int) -> dict[str, list[Passage]]:
    its_events = events.of_turn(db, turn)
    repos = {event.repo for event in its_events if event.repo}
    repos.update(sql.values(db, "SELECT repo FROM filings WHERE turn = ?", turn))
    by_repo: dict[str, list[Passage]] = {repo: [] for repo in sorted(repos)}
    names = [event for event in its_events if event.kind in _NAMES]
    for event in worth_telling(its_events) + names:
        texts = _texts_of_event(event)
        found = [Passage(kind, text, event.id) for kind, text in texts.items() if text]
        for repo, passages in by_repo.items():
            if event.kind in _TALK or event.repo == repo:
                passages += found
    return by_repo


def by_repo(db: Journal, kind: str, subject: int) -> dict[str, list[Passage]]:
    """Return the passages of a turn, a commit or a feature, for each repo that it belongs to.

    A turn's talk belongs to every repo that it worked in, and each other step only to its own.
    """
    if kind == Subject.TURN:
        return _of_turn(db, subject)
    if kind == Subject.COMMIT:
        commit = commits.get(db, subject)
        return {commit.repo: [Passage("commit", commit.message.strip())]} if commit else {}
    rows = features.with_ids(db, [subject])
    return {row.repo: [Passage("title", Heading(db, row).title())] for row in rows}
