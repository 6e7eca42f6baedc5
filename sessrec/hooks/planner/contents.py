"""Reading and changing a part's items in the exact text of its file.

The formats never deal with a byte order mark: it is taken off here, and put back. The rest of the
planner keeps the exact text, because the receipt's digests and patches are of that.
"""

from collections.abc import Collection

from sessrec.base.formats import Items
from sessrec.base.text import split_mark
from sessrec.base.text_formats import BLOCK_OPENING, ShellBlocks, WholeFile
from sessrec.hooks.planner.formats import FORMATS
from sessrec.hooks.planner.formats.json_hooks import HookEntries
from sessrec.hooks.planner.formats.servers import JsonServers
from sessrec.hooks.planner.parts import FilePart


def _split(part: FilePart, text: str) -> tuple[str, str]:
    """What stays at the very start of the file, and the text that the format works on."""
    format = FORMATS[part.format]
    mark, body = split_mark(text)
    if isinstance(format, WholeFile):
        return "", text
    # To sh the mark is part of the first word. Before our block, it would undo the block's `#`.
    if isinstance(format, ShellBlocks) and not body.startswith(BLOCK_OPENING):
        return "", text
    return mark, body


def read_items(part: FilePart, text: str, written_keys: Collection[str]) -> Items:
    """What the file holds of the items that are wanted, were written, or are evidently ours."""
    _, body = _split(part, text)
    return FORMATS[part.format].read(body, part.layer, {*written_keys, *part.items})


def with_edits(part: FilePart, text: str | None, edits: Items) -> str:
    mark, body = _split(part, text or "")
    return mark + FORMATS[part.format].write(body, part.layer, edits)


def without_recipe(part: FilePart, text: str) -> str:
    if part.replaces_recipe is None:
        return text
    mark, body = _split(part, text)
    return mark + part.replaces_recipe(body)


def is_blank(part: FilePart, text: str) -> bool:
    format = FORMATS[part.format]
    if isinstance(format, HookEntries | JsonServers):  # JSON is judged by its value.
        _, text = _split(part, text)
    return format.is_blank(text)
