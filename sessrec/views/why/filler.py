"""Telling a remark that only moves the work along from one that gives a reason, in any language."""

from collections import defaultdict

from sessrec.agents.facts import Kind, Status
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.views.why import passages
from sessrec.views.why.passages import terms_of

_EVENTS_AROUND = 5000  # How far to each side of a remark the agent's habits are read.
# A word is a habit if this many other sessions use it, and this share of them.
_FEWEST_SESSIONS = 3
_SMALLEST_SHARE = 0.05


def is_stock(db: Journal, remark: Event) -> bool:
    """Tell whether a remark has only words that the agent says whatever it is working on."""
    terms = terms_of(remark.text)
    if terms.names:
        return False
    words_of_session: dict[int, set[str]] = defaultdict(set)
    for session, text in journal.events.remarks_around(db, remark, _EVENTS_AROUND):
        words_of_session[session] |= terms_of(text).words & terms.words
    enough = max(_FEWEST_SESSIONS, _SMALLEST_SHARE * len(words_of_session))
    return all(
        sum(word in words for words in words_of_session.values()) >= enough for word in terms.words
    )


def announces_a_retry(remark: Event, earlier: list[Event]) -> bool:
    """Tell whether an edit failed between the agent's previous remark and this one."""
    for event in reversed(earlier):
        if event.subagent != remark.subagent:
            continue
        if event.kind != Kind.EDIT:
            return False
        if event.status == Status.FAILED:
            return True
    return False


def announces(remark: Event, call: Event) -> bool:
    """Tell whether a remark introduces the call after it, by a colon or by a word of that call."""
    if remark.text.rstrip().endswith((":", "\uff1a")):
        return True
    return bool(terms_of(remark.text).words & terms_of(call.text).words)


def is_for_another_file(remark: Event, events: list[Event], edit: Event) -> bool:
    """Tell whether a remark speaks of the file that was changed next more than of the edit's."""
    later = events[events.index(remark) :]
    changed = next((event for event in later if event.changed_a_file), edit)
    of_that = passages.best(remark.text, passages.topic_of(changed.text)).score
    of_this = passages.best(remark.text, passages.topic_of(edit.text)).score
    return of_that >= passages.LIKELY and of_that > of_this
