"""Making one event of two reports of it, such as a hook's and a transcript's."""

import re

from sessrec.agents.facts import MADE_KEY, Fact, Kind, Status
from sessrec.record.journal import ERASED
from sessrec.record.journal.events import HOOK, SEALED, TRANSCRIPT, Event
from sessrec.shell.outcomes import Outcome

_DECISIONS = frozenset({Kind.QUESTION, Kind.PLAN})
CALLS = frozenset({Kind.COMMAND, Kind.EDIT, Kind.SUBAGENT, Kind.TOOL, Kind.ELSEWHERE})


def _finishes(old: Event, new: Event) -> bool:
    """Text that is still pending gives way to any later text. A call needs its result."""
    return old.status == Status.PENDING and (new.status != Status.PENDING or new.kind not in CALLS)


def _is_first_hook(old: Event, new: Event) -> bool:
    return new.seen == HOOK and not old.hooked


def _knowledge(event: Event) -> tuple[bool, ...]:
    """How much a report knows of how a call ended, weightiest first."""
    return (
        event.kind in _DECISIONS,  # Format 1 kept a plan that was turned down as a failed call.
        event.status in (Status.DECLINED, Status.CANCELLED),
        event.exit_code is not None,
        event.outcome is not None,
        event.outcome in (Outcome.PASSED, Outcome.FAILED),
        bool(event.detail),
    )


def _knows_outcome_better(old: Event, new: Event) -> bool:
    if _finishes(old, new):
        return True
    if new.status == Status.PENDING and new.kind in CALLS and old.status != Status.PENDING:
        return False
    if _knowledge(new) != _knowledge(old):
        return _knowledge(new) > _knowledge(old)
    return _is_first_hook(old, new)


def _merged_into_sealed(old: Event, new: Event) -> Event:
    """Its text stays as `forget` left it. How the command ended holds none."""
    event = old._replace(seen=old.seen | new.seen)
    if old.outcome is None and new.outcome in (Outcome.PASSED, Outcome.FAILED):
        return event._replace(status=new.status, outcome=new.outcome, verdicts=new.verdicts)
    return event


def erased_from(old: Event, new: Event) -> set[str]:
    """The strings that `forget --text` took out of an event, given a new report of it."""
    found: set[str] = set()
    for kept, whole in ((old.text, new.text), (old.detail, new.detail)):
        for line in kept.split("\n"):
            if ERASED in line:
                pattern = "(.+?)".join(map(re.escape, line.split(ERASED)[:3]))
                ending = "$" if line.count(ERASED) < 3 else ""
                matches = re.findall(f"(?m)^({pattern}){ending}", whole)
                found.update(matches[0][1:] if len(set(matches)) == 1 else ())
    return found - {ERASED}


def _merged_reply(old: Event, new: Event) -> Event:
    """A hook that isn't sure of the reply only stands in for the transcript."""
    reply = old if new.seen == HOOK and old.seen & TRANSCRIPT else new
    return reply._replace(seen=old.seen | new.seen, at=max(old.at, new.at))


def _merged(old: Event, new: Event) -> Event:
    if old.seen & SEALED:
        return _merged_into_sealed(old, new)
    if Kind.ELSEWHERE in (old.kind, new.kind):  # The repo has been listed since, or unlisted.
        real = new if old.kind == Kind.ELSEWHERE else old
        return real._replace(turn=old.turn, seen=old.seen | new.seen)
    if new.kind == Kind.REPLY and _finishes(old, new) and (old.hooked or new.hooked):
        return _merged_reply(old, new)
    outcome = new if _knows_outcome_better(old, new) else old
    # A hook knows the branch and the time better than a transcript does.
    if _is_first_hook(old, new):
        stamp = new
    elif old.hooked:
        stamp = old
    else:
        stamp = outcome
    is_news = outcome is new or _is_first_hook(old, new)
    return outcome._replace(
        at=stamp.at,
        repo=stamp.repo,
        worktree=stamp.worktree,
        branch=stamp.branch,
        head=stamp.head,
        turn=old.turn,
        seen=old.seen | new.seen,
        subagent=old.subagent or new.subagent,
        unchecked=old.unchecked or (new.unchecked and is_news),
    )


def _as_typed(fact: Fact, old: Event, new: Event) -> str | None:
    """The user's words, where a hook gives a prompt as the client expanded it."""
    if old.key != new.key or old.seen & SEALED:
        return None
    if fact.hook_text:
        return new.text
    # The keys are equal, so texts that differ are a transcript's and its `hook_text`.
    if new.seen == HOOK and old.text.split() != new.text.split():
        return old.text
    return None


def _with_call(result: Event, call: Event) -> Event:
    """A result says how a call ended. What the call was is in the earlier report."""
    has_own_detail = result.status != Status.OK or call.kind in (Kind.COMMAND, Kind.QUESTION)
    return result._replace(
        kind=call.kind,
        text=call.text,
        tool=call.tool,
        repo=call.repo,
        worktree=call.worktree,
        detail=result.detail if has_own_detail else call.detail,
        unchecked=call.unchecked or bool(result.commits),
        duration=result.at - call.at,
    )


def merge(fact: Fact, old: Event, new: Event) -> Event:
    """`old` is in the journal, and `new` was made of `fact`."""
    if fact.kind is Kind.RESULT:
        new = _with_call(new, old)
    key = new.key if fact.key or fact.kind is Kind.PROMPT else old.key
    if old.key.startswith(MADE_KEY):
        key = old.key  # Or the next reading of its transcript would take it for a new call.
    event = _merged(old, new)._replace(id=old.id, key=key)
    if fact.kind is Kind.PROMPT:
        event = event._replace(text=_as_typed(fact, old, new) or event.text)
    return event
