"""One layer's part of one file: reading its items, judging them, and taking them out.

The formats never see a byte order mark: it is taken off here, and put back. The rest of the planner
keeps the exact text, because the receipt's digests and patches are made from that.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sessrec.base.formats import BLOCK_OPENING, Items, ShellBlocks, WholeFile
from sessrec.base.text import split_mark
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.formats import FORMATS
from sessrec.hooks.planner.formats.json_hooks import HookEntries
from sessrec.hooks.planner.formats.servers import JsonServers
from sessrec.hooks.planner.receipt import FileRecord, apply_patch, digest

# In these states the item may be the user's own work.
NEEDS_FORCE = ("edited", "blocked")


@dataclass(frozen=True)
class Replacement:
    """Hand-installed hooks that one of our parts takes the place of."""

    take_out: Callable[[str], str]  # Returns a file's text without them.
    notice: str  # What to tell the user afterwards.


@dataclass(frozen=True)
class FilePart:
    """One layer's part of one file, as it should be."""

    layer: str
    path: Path
    format: str
    items: Items
    executable: bool = False
    takes_over: bool = False  # It may replace what sessrec didn't write; removal puts that back.
    replaces: Replacement | None = None
    displaced_by: str | None = None  # Who is to blame if it is gone after it was installed.
    by_hand: str | None = None  # What the user can do if the file must not be changed.

    @property
    def owner(self) -> str:
        """The part's name in a receipt."""
        return f"{self.layer} {self.format}"

    @property
    def is_wanted(self) -> bool:
        """Whether the part adds anything, rather than only taking things out."""
        if self.format == "script":  # It may be empty, like many an `__init__.py`.
            return bool(self.items)
        return any(self.items.values())


@dataclass
class Wanted:
    """The parts that some layers want written, and the problems that they found."""

    parts: list[FilePart] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, other: "Wanted") -> None:
        self.parts += other.parts
        self.findings += other.findings


def _split(part: FilePart, text: str) -> tuple[str, str]:
    """Split a file into the byte order mark that stays first and the text for the format."""
    format = FORMATS[part.format]
    mark, body = split_mark(text)
    if isinstance(format, WholeFile):
        return "", text
    # To sh the mark is part of the first word. Before our block, it would undo the block's `#`.
    if isinstance(format, ShellBlocks) and not body.startswith(BLOCK_OPENING):
        return "", text
    return mark, body


def read_items(part: FilePart, text: str, written_keys: Collection[str]) -> Items:
    """Return the file's items that are wanted, were written, or are evidently ours."""
    _, body = _split(part, text)
    return FORMATS[part.format].read(body, part.layer, {*written_keys, *part.items})


def with_edits(part: FilePart, text: str | None, edits: Items) -> str:
    mark, body = _split(part, text or "")
    return mark + FORMATS[part.format].write(body, part.layer, edits)


def without_replaced(part: FilePart, text: str) -> str:
    if part.replaces is None:
        return text
    mark, body = _split(part, text)
    return mark + part.replaces.take_out(body)


def is_blank(part: FilePart, text: str) -> bool:
    format = FORMATS[part.format]
    if isinstance(format, HookEntries | JsonServers):  # JSON is judged by its value.
        _, text = _split(part, text)
    return format.is_blank(text)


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
    """Return the state of one item, or None if there is nothing to do about it."""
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
    """Decide which of a part's items to write, which are ours, and which are not right.

    `written` has the receipt's digests of what sessrec last wrote.
    """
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


def written_items(part: FilePart, record: FileRecord | None) -> dict[str, list[str]]:
    """Return the digests of what sessrec last wrote for this part."""
    if record is None:
        return {}
    return record.items.get(part.owner, {})


def _without_part(text: str, part: FilePart, record: FileRecord | None) -> str:
    written = written_items(part, record)
    removals: Items = {}
    for key in read_items(part, text, written):
        if FORMATS[part.format].self_evident or key in written:
            removals[key] = None
    if not removals:
        return text
    return with_edits(part, text, removals)


def without_ours(text: str | None, parts: list[FilePart], record: FileRecord | None) -> str | None:
    """Return a file's text as it would be without sessrec, or None if there would be no file."""
    if text is None:
        return None
    if record:
        patch = record.undo.get(digest(text))
        if patch is not None:
            return apply_patch(text, patch)
    stripped = text
    for part in parts:
        if record and part.format == "script":
            return record.displaced
        stripped = _without_part(stripped, part, record)
    # Without a record it is a file of ours that a hook manager has renamed.
    created = record.created if record else stripped != text
    if created and is_blank(parts[0], stripped):
        return None
    return stripped
