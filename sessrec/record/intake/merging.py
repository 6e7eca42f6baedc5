"""The one merge: making one event of two reports of it, from hooks, transcripts or backups."""

import re

from sessrec.agents.facts import TASKS, Kind, Status
from sessrec.record.intake.masks import is_masked_form
from sessrec.record.journal import ERASED
from sessrec.record.journal.events import HOOK, TRANSCRIPT, Event
from sessrec.shell.outcomes import Outcome

CALLS = frozenset({Kind.COMMAND, Kind.EDIT, Kind.SUBAGENT, Kind.TOOL, Kind.ELSEWHERE, *TASKS})


def _knowledge(event: Event) -> tuple[object, ...]:
    """Rank a report by how much it knows of how the event ended. No two reports tie."""
    return (
        event.status != Status.PENDING,
        event.kind in (Kind.QUESTION, Kind.PLAN),  # Another report may know it only as a call.
        event.status in (Status.DECLINED, Status.CANCELLED),
        event.exit_code is not None,
        event.outcome is not None,
        event.outcome in (Outcome.PASSED, Outcome.FAILED),
        bool(event.detail),
        event.status == Status.TYPED,  # Earlier releases did not tell it from a choice.
        event.hooked,
        -event.at,
        event.text,
        event.detail,
        event.status,
    )


def _more_masked(chosen: str, other: str) -> str:
    """Return the chosen text, unless the other keeps out something that it shows."""
    if ERASED in other and ERASED not in chosen:
        return other
    return other if is_masked_form(other, chosen) else chosen


def _latest_draft(first: Event, second: Event) -> Event:
    """Merge two reports of a text that may still grow. A hook only stands in for a transcript."""
    is_stale = second.seen == first.seen and second.at < first.at
    only_stands_in = second.seen == HOOK and first.seen & TRANSCRIPT
    draft = first if is_stale or only_stands_in else second
    return draft._replace(seen=first.seen | second.seen, at=max(first.at, second.at))


def merged(first: Event, second: Event) -> Event:
    """Merge two reports of one event. Which of two finished ones came first makes no difference."""
    seen = first.seen | second.seen
    if (first.kind == Kind.ELSEWHERE) != (second.kind == Kind.ELSEWHERE):
        # The repo has been listed since, or unlisted.
        return (second if first.kind == Kind.ELSEWHERE else first)._replace(seen=seen)
    if first.kind not in CALLS and first.status == second.status == Status.PENDING:
        return _latest_draft(first, second)
    other, best = sorted((first, second), key=_knowledge)
    # A hook knows the branch and the time better than a transcript does.
    hooked = [event for event in (best, other) if event.hooked]
    stamp = min(hooked, key=lambda event: event.at, default=best)
    return best._replace(
        at=stamp.at,
        repo=stamp.repo,
        worktree=stamp.worktree,
        branch=stamp.branch,
        head=stamp.head,
        seen=seen,
        text=_more_masked(best.text, other.text),
        detail=_more_masked(best.detail, other.detail),
        subagent=best.subagent or other.subagent,
        launched=best.launched or other.launched,
    )


def erased_from(old: Event, new: Event) -> set[str]:
    """Find the strings that `forget --text` took out of an event, given a new report of it."""
    found: set[str] = set()
    for kept, whole in ((old.text, new.text), (old.detail, new.detail)):
        if ERASED not in kept or ERASED in whole:
            continue
        for line in kept.split("\n"):
            if ERASED in line:
                pattern = "(.+?)".join(map(re.escape, line.split(ERASED)[:3]))
                ending = "$" if line.count(ERASED) < 3 else ""
                matches = re.findall(f"(?m)^({pattern}){ending}", whole)
                found.update(matches[0][1:] if len(set(matches)) == 1 else ())
    return found
