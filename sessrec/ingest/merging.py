"""Making one event of two reports of it, such as a hook's and a transcript's."""

from sessrec.agents.facts import Fact, Kind, Status
from sessrec.journal.events import HOOK, SEALED, TRANSCRIPT, Event

CALLS = frozenset({Kind.COMMAND, Kind.EDIT, Kind.SUBAGENT, Kind.TOOL})


def _finishes(old: Event, new: Event) -> bool:
    """Text that is still pending gives way to any later text. A call needs its result."""
    return old.status == Status.PENDING and (new.status != Status.PENDING or new.kind not in CALLS)


def _is_first_hook(old: Event, new: Event) -> bool:
    return new.seen == HOOK and not old.hooked


def _knows_outcome_better(old: Event, new: Event) -> bool:
    if _finishes(old, new):
        return True
    if old.exit_code is None and new.exit_code is not None:
        return True
    if old.exit_code is not None and new.exit_code is None:
        return False
    return _is_first_hook(old, new)


def _merged_reply(old: Event, new: Event) -> Event:
    """A hook that isn't sure of the reply only stands in for the transcript."""
    reply = old if new.seen == HOOK and old.seen & TRANSCRIPT else new
    return reply._replace(seen=old.seen | new.seen, at=max(old.at, new.at))


def _merged(old: Event, new: Event) -> Event:
    if old.seen & SEALED:
        return old._replace(seen=old.seen | new.seen)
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
    failed = result.status == Status.FAILED
    return result._replace(
        kind=call.kind,
        text=call.text,
        tool=call.tool,
        repo=call.repo,
        worktree=call.worktree,
        detail=result.detail if failed else call.detail,
        unchecked=call.unchecked or bool(result.commits),
        duration=result.at - call.at,
    )


def merge(fact: Fact, old: Event, new: Event) -> Event:
    """`old` is in the journal, and `new` was made of `fact`."""
    if fact.kind is Kind.RESULT:
        new = _with_call(new, old)
    key = new.key if fact.key or fact.kind is Kind.PROMPT else old.key
    event = _merged(old, new)._replace(id=old.id, key=key)
    if fact.kind is Kind.PROMPT:
        event = event._replace(text=_as_typed(fact, old, new) or event.text)
    return event
