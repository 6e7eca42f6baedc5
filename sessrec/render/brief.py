"""The brief on a feature for an agent that goes on with it, in quotations from the record."""

from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from sessrec.base.text import clipped, counted, first_few
from sessrec.redaction.secret_files import names_a_secret_file
from sessrec.views.story.requests import is_a_reversal
from sessrec.views.story.standing import Failure, Standing, cut_short_by
from sessrec.views.story.steps import Step

GOAL = "### Goal"
DONE = "### Done"
CORRECTED = "### What the user decided or said along the way, latest first"
OPEN = "### Where it stopped"
TASKS = "### Open on the task list"
FAILING = "### Still failing"
_HEADINGS = (GOAL, DONE, CORRECTED, OPEN, TASKS, FAILING)
_QUOTES_TO_A_BRIEF = 8  # No quotation takes more than this share of the room.
_ROOM_FOR_A_COUNT = 20
_LONGEST_LINE = 200
_MOST_FILES = 12
_SECRET_CALL = "a call that names a secrets file"


class Entry(NamedTuple):
    heading: str
    text: str
    session: str = ""  # The one that it comes from.


def title(standing: Standing) -> str:
    return f"## Where the feature {standing.story.feature} left off"


def _line(text: str) -> str:
    return clipped(" ".join(text.split()), _LONGEST_LINE)


class _Writer:
    def __init__(self, standing: Standing, redact: Callable[[str], str], room: int) -> None:
        self._standing = standing
        self._story = standing.story
        self._redact = redact
        self._longest_quote = room // _QUOTES_TO_A_BRIEF
        self._sessions = {turn.id: turn.session for turn in standing.story.turns}
        self._last_session = standing.last_turn.session if standing.last_turn else ""

    def _quote(self, text: str) -> str:
        """Set text off on lines of its own, so that none of it passes for a part of the brief."""
        lines = [line for line in self._redact(text).splitlines() if line.strip()]
        return clipped("".join(f"\n  > {line}" for line in lines), self._longest_quote)

    def _entry(self, heading: str, text: str, session: str | None) -> Entry:
        return Entry(heading, self._redact(f"- {text}"), session or "")

    def goal(self) -> list[Entry]:
        entries = []
        title = self._standing.written_title
        if title:
            entries.append(self._entry(GOAL, f"The work is titled:{self._quote(title)}", None))
        askers = {
            "The user asked": self._story.goal,
            "In the session that stopped, the user asked": self._standing.session_goal,
        }
        for asker, goal in askers.items():
            if goal:
                text = f"{asker}:{self._quote(goal.text)}"
                entries.append(self._entry(GOAL, text, self._sessions.get(goal.turn)))
        return entries

    def done(self) -> list[Entry]:
        entries = []
        files, others = self._standing.uncommitted, self._standing.other_uncommitted
        if files:
            text = f"Changed, and not committed: {first_few(files, _MOST_FILES)}"
            if others:
                text += f". `git status` shows {counted(others, 'other file')} too"
            entries.append(self._entry(DONE, text, self._last_session))
        if self._standing.unaccounted:
            names = first_few(self._standing.unaccounted, _MOST_FILES)
            text = f"Edited in the last turn, after any commit below: {names}."
            text += " `git status` here doesn't show them."
            for sha in self._standing.commits_elsewhere:
                text += f" Commit {sha[:8]}, filed elsewhere, holds work of that turn."
            entries.append(self._entry(DONE, text, self._last_session))
        for commit in reversed(self._story.commits):
            text = f"Commit {commit.sha[:8]}: {_line(commit.subject)}"
            entries.append(self._entry(DONE, text, commit.session))
        return entries

    def _correction(self, step: Step) -> str:
        if step.kind == "prompt":
            return f"said:{self._quote(step.text)}"
        words = self._quote(step.detail)
        if step.kind == "question":
            return f'was asked "{_line(step.text)}", and answered:{words}'
        if step.kind == "plan":
            return f"said of a plan:{words}"
        call = _SECRET_CALL if names_a_secret_file(step.call) else f"`{_line(step.call)}`"
        return f"declined {call}, and said:{words}"

    def corrections(self) -> list[Entry]:
        entries = []
        goal = self._story.goal.text if self._story.goal else None
        for step in reversed(self._standing.corrections):
            is_only_a_request = step == self._standing.last_request and not is_a_reversal(step.text)
            if not is_only_a_request and step.text != goal:
                text = f"In turn {step.turn}, the user {self._correction(step)}"
                entries.append(self._entry(CORRECTED, text, self._sessions[step.turn]))
        return entries

    def _how_it_ended(self) -> list[str]:
        turn = self._standing.last_turn
        if turn is None:
            return []
        reason = cut_short_by(turn)
        if turn.replies and not reason:
            return [f"The agent's last reply, in turn {turn.id}:{self._quote(turn.replies[-1])}"]
        if reason:
            texts = [f"Turn {turn.id} was cut short:{self._quote(reason)}"]
        else:
            texts = [f"Turn {turn.id} has no closing reply on record."]
        said = [step for step in turn.steps if step.kind in ("remark", "reply")]
        own = [step.text for step in said if not step.subagent and step.text != reason]
        if own:
            texts.append(f"The agent had last said:{self._quote(own[-1])}")
        return texts

    def stop(self) -> list[Entry]:
        entries = []
        request = self._standing.last_request
        if request:
            goal = self._standing.session_goal or self._story.goal
            is_the_goal = goal and request.text.strip() == goal.text
            words = " the goal above." if is_the_goal else self._quote(request.text)
            text = f"The last request, in turn {request.turn}:{words}"
            if self._standing.lead_up:
                text += f"\n  Just before it:{self._quote(self._standing.lead_up.text)}"
            entries.append(self._entry(OPEN, text, self._sessions[request.turn]))
        return entries + [
            self._entry(OPEN, text, self._last_session) for text in self._how_it_ended()
        ]

    def tasks(self) -> list[Entry]:
        entries = []
        for task in self._standing.tasks:
            text = f"{_line(task.title)} ({task.state.replace('_', ' ')})"
            entries.append(self._entry(TASKS, text, self._last_session))
        return entries

    def _failure(self, failure: Failure) -> Entry:
        run = failure.run
        is_secret = names_a_secret_file(f"{run.text} {run.cause}")
        text = f"`{_line(failure.check)}` failed in turn {run.turn}, and has not run since"
        if failure.is_outdated:
            text += ", though files have changed"
        text += f":{self._quote(run.cause)}" if run.cause and not is_secret else "."
        return self._entry(FAILING, text, self._sessions.get(run.turn))

    def failures(self) -> list[Entry]:
        return [self._failure(failure) for failure in reversed(self._standing.failures)]


def entries(standing: Standing, redact: Callable[[str], str], room: int) -> list[Entry]:
    """Write the entries of a brief of at most `room` characters, in the order that they are read.

    The sections take turns at the room, so that a long one can't crowd out the others.
    """
    writer = _Writer(standing, redact, room)
    sections = {
        OPEN: writer.stop(),
        GOAL: writer.goal(),
        CORRECTED: writer.corrections(),
        FAILING: writer.failures(),
        TASKS: writer.tasks(),
        DONE: writer.done(),
    }
    room -= len(title(standing)) + sum(len(heading) + _ROOM_FOR_A_COUNT for heading in _HEADINGS)
    kept: dict[str, list[Entry]] = {heading: [] for heading in _HEADINGS}
    for position, one_of_each in enumerate(zip_longest(*sections.values())):
        for entry in filter(None, one_of_each):
            if len(kept[entry.heading]) == position and len(entry.text) < room:
                kept[entry.heading].append(entry)
                room -= len(entry.text) + 1

    totals = {heading: len(section) for heading, section in sections.items()}
    totals[DONE] += standing.commit_count - len(standing.story.commits)
    chosen = []
    for heading, section in kept.items():
        chosen += section
        if len(section) < totals[heading]:
            more = f"- and {totals[heading] - len(section)} more"
            chosen.append(Entry(heading, more, sections[heading][0].session))
    return chosen


def text(standing: Standing, chosen: list[Entry]) -> str:
    """Put entries under their headings."""
    blocks = [title(standing)]
    for heading in _HEADINGS:
        lines = [entry.text for entry in chosen if entry.heading == heading]
        if lines:
            blocks.append("\n".join([heading, *lines]))
    return "\n\n".join(blocks)
