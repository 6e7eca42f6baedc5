"""Judging each item of one part: is it right, and if not, may sessrec put it right?"""

from dataclasses import dataclass, field
from typing import Any

from sessrec.base.formats import Items
from sessrec.hooks.planner.formats import FORMATS
from sessrec.hooks.planner.parts import FilePart
from sessrec.hooks.planner.receipt import digest

# In these states the item may be the user's own work.
NEEDS_FORCE = ("edited", "blocked")


@dataclass
class ItemVerdicts:
    edits: Items = field(default_factory=dict)  # What to write. None takes an item out.
    owned: dict[str, list[str]] = field(default_factory=dict)  # Digests, for the receipt.
    keys_by_state: dict[str, list[str]] = field(default_factory=dict)  # Those that aren't right.


def _state_of_unwanted(part: FilePart, found: Any, written: list[str]) -> str | None:
    format = FORMATS[part.format]
    if not written:
        return "orphaned" if format.self_evident else None
    if format.holds_user_edits and digest(found) not in written:
        return "edited"
    return "orphaned"


def _state_of_different(part: FilePart, found: Any, written: list[str]) -> str:
    if written:
        return "outdated" if digest(found) in written else "edited"
    if FORMATS[part.format].self_evident or part.takes_over:
        return "outdated"
    return "blocked"


def _state(part: FilePart, wanted: Any, found: Any, written: list[str]) -> str | None:
    """The state of one item, or None if there is nothing to do about it."""
    if found == wanted:
        return None
    if found is None:
        return "shadowed" if part.displaced_by else "missing"
    if wanted is None:
        return _state_of_unwanted(part, found, written)
    return _state_of_different(part, found, written)


def judge_items(
    part: FilePart, on_disk: Items, written: dict[str, list[str]], force: bool
) -> ItemVerdicts:
    """`written` is the receipt's digests of what sessrec last wrote."""
    verdicts = ItemVerdicts()
    self_evident = FORMATS[part.format].self_evident
    for key in {**part.items, **written, **on_disk}:
        wanted = part.items.get(key)
        state = _state(part, wanted, on_disk.get(key), written.get(key, []))
        if state:
            verdicts.keys_by_state.setdefault(state, []).append(key)
        if state in NEEDS_FORCE and not force:
            if key in written:
                verdicts.owned[key] = written[key]
            continue
        if state:
            verdicts.edits[key] = wanted
        # What the user already had, just as we would write it, stays the user's.
        is_ours = state is not None or key in written or self_evident
        if wanted is not None and is_ours:
            verdicts.owned[key] = [digest(wanted)]
    return verdicts
