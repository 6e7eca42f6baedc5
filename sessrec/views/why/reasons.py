"""The reason for an edit: what the agent said just before it, its task, or its brief."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from sessrec.agents.facts import Kind, Status
from sessrec.base.text import decode
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.views.links.authorship import CommitLines, TrackedFile
from sessrec.views.story.steps import CALLS, Result, as_step
from sessrec.views.story.tasks import TaskHistory
from sessrec.views.why import filler, passages
from sessrec.views.why.passages import Topic

# How many calls on other things may lie between an edit and a remark that is about it.
_FARTHEST = 9  # If the remark names the file or the code.
_NEARBY = 2  # If it is the last remark, and shares a word with the code or the calls only looked.
_SECTION_START = re.compile(r"\n\n(?=#+ |\*\*)")


class Reason(NamedTuple):
    kind: Literal["remark", "task", "brief"]
    text: str


class Hunk(NamedTuple):
    """Neighbouring lines that one edit wrote."""

    edit: Event
    lines: list[int]
    topic: Topic


def is_a_remark(event: Event) -> bool:
    """Tell whether an event that came before a call is something that the agent said."""
    is_unsettled = event.kind == Kind.REPLY and event.status == Status.PENDING
    return event.kind == Kind.REMARK or is_unsettled


def _remarks_before(edit: Event, events: list[Event]) -> Iterator[tuple[Event, list[Event]]]:
    """Yield the editor's own remarks, latest first, each with its calls on other things since."""
    calls: list[Event] = []
    for event in reversed(events[: events.index(edit)]):
        is_its_command = edit.kind == "changed" and event.at == edit.at
        if event.subagent != edit.subagent:
            continue
        if is_a_remark(event):
            yield event, calls
        elif event.kind == Kind.PROMPT or len(calls) > _FARTHEST:
            return
        elif event.kind in CALLS and event.text != edit.text and not is_its_command:
            calls = [*calls, event]


def _is_a_batch(remark: str, edit: Event, calls: list[Event]) -> bool:
    """Tell whether the calls only wrote files beside this one, and the remark names none."""
    folder = PurePosixPath(edit.text).parent
    for call in calls:
        is_beside = call.changed_a_file and PurePosixPath(call.text).parent == folder
        if not is_beside or passages.about(remark, passages.topic_of(call.text)):
            return False
    return len(calls) <= _FARTHEST


def _without_earlier_matters(remark: str, topic: Topic) -> str:
    """Drop what a remark says before its last heading, if that speaks less of the code."""
    earlier, *sections = _SECTION_START.split(remark)
    if not sections:
        return remark
    earlier = "\n".join([earlier, *sections[:-1]])
    is_apart = passages.best(earlier, topic).score < passages.best(sections[-1], topic).score
    return sections[-1] if is_apart else remark


def _remark(
    edit: Event, events: list[Event], topic: Topic, is_stock: Callable[[Event], bool]
) -> str | None:
    """Find the last remark that names the code, or that led to the edit and is no filler."""
    is_the_last = True
    for remark, calls in _remarks_before(edit, events):
        passage = passages.best(_without_earlier_matters(remark.text, topic), topic)
        position = events.index(remark)
        is_weak = passage.score < passages.LIKELY
        if passage.score >= passages.CONVINCING and len(calls) <= _FARTHEST:
            is_elsewhere = not is_the_last and filler.is_for_another_file(remark, events, edit)
            if not is_elsewhere and not only_announces_a_read(remark, events[position + 1], topic):
                return passage.text
        elif is_weak and filler.announces_a_retry(remark, events[:position]):
            continue  # The remark before the first attempt stands in for it.
        elif is_the_last and _led_to(edit, remark, calls, passage.score):
            is_filler = is_weak and is_stock(remark)
            if not is_filler:
                return passage.text
        is_the_last = False
    return None


def only_announces_a_read(remark: Event, following: Event, topic: Topic) -> bool:
    """Tell whether a single sentence names just the file, before a read. Reads leave no event."""
    names_more = passages.terms_of(remark.text).names & topic.terms.names - topic.file
    is_one_sentence = len(passages.sentences(remark.text)) == 1
    return is_a_remark(following) and is_one_sentence and not names_more


def _led_to(edit: Event, remark: Event, calls: list[Event], score: float) -> bool:
    """Tell whether a remark that names no code introduces this edit, and not the calls between."""
    is_near = len(calls) <= _NEARBY
    if all(as_step(call).result is Result.LOOKED for call in calls):
        return is_near and not (calls and filler.announces(remark, calls[-1]))
    return score > 0 and (is_near or _is_a_batch(remark.text, edit, calls))


def _task(tasks: TaskHistory, edit: Event, topic: Topic) -> str | None:
    task = tasks.in_hand(edit)
    if task is None:
        return None
    return f"{task.title}\n{passages.shortened(tasks.description(task, edit.at), topic)}".strip()


def _brief(edit: Event, events: list[Event], topic: Topic) -> str | None:
    """Quote what the subagent that made the edit was asked to do."""
    for call in events:
        if edit.subagent and call.kind == Kind.SUBAGENT and call.launched == edit.subagent:
            return f"{call.text}\n{passages.shortened(call.detail, topic)}".strip()
    return None


class Reasons:
    """Finds why hunks were written. What several of them share is read once."""

    def __init__(self, db: Journal) -> None:
        self.events_of = cache(partial(journal.events.of_turn, db))
        self._tasks_of = cache(partial(TaskHistory, db))
        self._is_stock = cache(partial(filler.is_stock, db))

    def of_hunk(self, hunk: Hunk) -> Reason | None:
        edit, _, topic = hunk
        events = self.events_of(edit.turn)
        if remark := _remark(edit, events, topic, self._is_stock):
            return Reason("remark", remark)
        if task := _task(self._tasks_of(edit.session), edit, topic):
            return Reason("task", task)
        if brief := _brief(edit, events, topic):
            return Reason("brief", brief)
        return None


def hunks_of(db: Journal, file: TrackedFile, commit: CommitLines) -> list[Hunk]:
    """Split a commit's lines of a file where the edit changes, and after each blank line."""
    edit_of_line = {}
    for number, authors in commit.authors.items():
        if authors and authors[-1].event:
            edit_of_line[number] = authors[-1].event
    edits = {edit.id: edit for edit in journal.events.with_ids(db, set(edit_of_line.values()))}
    hunks = []
    for numbers in _paragraphs(file.lines, edit_of_line):
        edit = edits[edit_of_line[numbers[0]]]
        code = [decode(file.lines[number - 1]) for number in numbers]
        hunks.append(Hunk(edit, numbers, passages.topic_of(file.path, code)))
    return hunks


def _paragraphs(lines: Sequence[bytes], edit_of_line: Mapping[int, int]) -> list[list[int]]:
    paragraphs: list[list[int]] = []
    for number, edit in sorted(edit_of_line.items()):
        goes_on = edit_of_line.get(number - 1) == edit and lines[number - 2].strip()
        if not goes_on:
            paragraphs.append([])
        paragraphs[-1].append(number)
    return paragraphs
