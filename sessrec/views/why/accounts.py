"""What `why` quotes of a turn, in order. The terminal, the reader and MCP all show this."""

import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from sessrec.agents.facts import Kind, Status
from sessrec.record.journal.events import Event
from sessrec.views.story.turns import Turn
from sessrec.views.why import filler, passages
from sessrec.views.why.agreements import Agreement
from sessrec.views.why.passages import Topic
from sessrec.views.why.reasons import Reason, is_a_remark, only_announces_a_read

_LABEL_OF_REASON = {"remark": "said", "task": "task", "brief": "brief"}
_COMMIT_SUBJECT = re.compile(
    r"""\bgit\b.*? commit .*?-a?m *(["'])(?:\$\(cat <<.*\n)?(.+?)(?:\1|\n)"""
)


class Quote(NamedTuple):
    label: str
    text: str


def of_reason(reason: Reason) -> Quote:
    return Quote(_LABEL_OF_REASON[reason.kind], reason.text)


def lead_up(
    edit: Event, events: list[Event], topic: Topic, told: Collection[Reason | Quote]
) -> list[Quote]:
    """Quote the finding or the plan from earlier in the turn that speaks most of the code.

    The last remark is often only "Now the service", where an earlier one said what was wrong.
    """
    candidates = []
    only_the_code = topic._replace(file=frozenset())
    for event, following in pairwise(events[: events.index(edit) + 1]):
        if event.kind == Kind.PLAN and event.status == Status.APPROVED:
            label = "plan"
        elif event.subagent == edit.subagent and is_a_remark(event):
            label = "before"
        elif event.kind == Kind.REPORT and edit.subagent is None:
            label = "report"
        else:
            continue
        if label == "before" and filler.is_for_another_file(event, events, edit):
            continue
        if label == "before" and only_announces_a_read(event, following, topic):
            continue
        # What led straight to another edit names the file for that edit's sake.
        passage = passages.best(event.text, only_the_code if following.changed_a_file else topic)
        is_new = not any(
            passage.text in each.text or event.text.endswith(each.text) for each in told
        )
        if passage.score >= passages.CONVINCING and is_new:
            candidates.append((passage.score, len(passage.text), Quote(label, passage.text)))
    return [max(candidates)[-1]] if candidates else []


def own_commit(edit: Event, events: list[Event]) -> list[Quote]:
    """Quote the subject under which the editor next committed the file. A squash loses it."""
    staged = ""
    for event in events[events.index(edit) :]:
        if event.kind != Kind.COMMAND or event.subagent != edit.subagent:
            continue
        staged += f" {event.text} "
        subject = _COMMIT_SUBJECT.search(event.text)
        if subject:
            places = (edit.text, f" {PurePosixPath(edit.text).parent}/ ")
            has_the_file = any(place in staged for place in places)
            return [Quote("commit", subject[2])] if has_the_file else []
    return []


def requests(turn: Turn, agreement: Agreement | None, topic: Topic) -> list[Quote]:
    """Quote the request behind a turn, with what its prompt answered if that says little."""
    request, proposal = agreement or (None, None)
    said = [
        ("asked", request),
        ("agent", proposal),
        ("then" if agreement else "asked", turn.prompt),
    ]
    quotes = []
    for label, text in said:
        if text and label == "agent":
            quotes.append(Quote(label, passages.shortened(text, topic)))
        elif text:
            quotes.append(Quote(label, _with_its_opening(text, topic)))
    return quotes


def _with_its_opening(text: str, topic: Topic) -> str:
    """Shorten a text to its first line, which says what it is, and its passage on the topic."""
    opening = passages.first_line(text)
    passage = passages.shortened(text, topic)
    return passage if opening in passage else f"{opening} …\n{passage}"


def outcome(turn: Turn, edit: Event | None, topic: Topic) -> list[Quote]:
    """Quote what the closing reply, or the subagent's report, says of the code.

    A reply that doesn't name the code is about it only if the turn changed no other file.
    """
    subagent = edit.subagent if edit else None
    reports = [step.text for step in turn.steps_of(Kind.REPORT) if step.subagent == subagent]
    if subagent and reports:
        return [Quote("report", _with_its_opening(reports[-1], topic))]
    text = turn.reply or ""
    is_all_about_it = edit is None or len(turn.edits) == 1
    passage = passages.shortened(text, topic) if is_all_about_it else passages.about(text, topic)
    return [Quote("reply", passage)] if passage else []
