"""The items of a briefing, from which the launcher picks what is new to a resumed session.

An `.items` file has fields between tabs, and its texts are escaped for a JSON string. The first
line has a dash, the room for items, and what goes before and after them. Each other line is an
item: its digest, session, heading and text. For each session the launcher keeps only the digests
that it was told, so there is no text to forget.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.text import clipped

_ITEM_CHARACTERS = 2_500
_MOST_SESSIONS = 2_000


class Item(NamedTuple):
    text: str
    heading: str = ""  # Given once for the items that share it.
    session: str = ""  # The one whose own work this is, and which needn't be told of it.


def _paragraph(text: str) -> str:
    if not text:
        return ""
    return json.dumps(f"\n\n{text}", ensure_ascii=False)[1:-1]


def _line(item: Item) -> str:
    digest = hashlib.sha256(item.text.encode()).hexdigest()[:16]
    session = json.dumps(item.session)[1:-1]
    text = clipped(item.text, _ITEM_CHARACTERS)
    return f"{digest}\t{session}\t{_paragraph(item.heading)}\t{_paragraph(text)}\n"


def render(preface: str, items: list[Item]) -> str:
    """Return the text of an `.items` file."""
    opening, closing = MEMORY_HOST.context_payload(f"{preface}\0").split("\\u0000")
    room = MEMORY_HOST.context_limit - len(preface)
    return f"-\t{room}\t{opening}\t{closing}\n" + "".join(map(_line, items))


def keep_told_folder(folder: Path) -> None:
    """Make the folder of what sessions were told, and drop all but the latest from it."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        files = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)
        for file in files[:-_MOST_SESSIONS]:
            file.unlink()
