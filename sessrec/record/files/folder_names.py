"""Making a feature's name safe as the path of its folder."""

from sessrec.record.files.notes_layout import is_ours

_LONGEST_PART_BYTES = 200
_MOST_PARTS = 8


def _safe_character(character: str) -> str:
    return character if character.isprintable() and character != "\\" else "-"


def _safe_part(part: str) -> str:
    part = "".join(map(_safe_character, part)).lstrip(". ")[:_LONGEST_PART_BYTES]
    while len(part.encode()) > _LONGEST_PART_BYTES:
        part = part[:-1]
    part = part.rstrip()
    return f"{part}-" if is_ours(part.lower()) else part


def safe_name(name: str) -> str:
    """Return the name as a path that stays inside the notes folder."""
    parts = map(_safe_part, name.split("/")[:_MOST_PARTS])
    return "/".join(filter(None, parts)) or "unnamed"
