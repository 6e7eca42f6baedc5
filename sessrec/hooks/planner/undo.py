"""Working out what a file would hold without sessrec."""

from sessrec.base.formats import Items
from sessrec.hooks.planner import contents
from sessrec.hooks.planner.formats import FORMATS
from sessrec.hooks.planner.parts import FilePart
from sessrec.hooks.planner.receipt import FileRecord, apply_patch, digest


def written_items(part: FilePart, record: FileRecord | None) -> dict[str, list[str]]:
    """The digests of what sessrec last wrote for this part."""
    if record is None:
        return {}
    return record.items.get(part.owner, {})


def _without_part(text: str, part: FilePart, record: FileRecord | None) -> str:
    written = written_items(part, record)
    removals: Items = {}
    for key in contents.read_items(part, text, written):
        if FORMATS[part.format].self_evident or key in written:
            removals[key] = None
    if not removals:
        return text
    return contents.with_edits(part, text, removals)


def without_ours(text: str | None, parts: list[FilePart], record: FileRecord | None) -> str | None:
    """The file as it would be had sessrec never touched it. None is no file."""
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
    if created and contents.is_blank(parts[0], stripped):
        return None
    return stripped
