"""Keeping a memory that the user removed from being written again, until there is new cause."""

import re
import time

from sessrec.agents.common import checksum
from sessrec.record import journal
from sessrec.record.files.memory_file import DIGEST, MemoryFile
from sessrec.record.journal import Journal
from sessrec.record.journal.memories import Removal

_SAME_MEMORY = 0.7  # The share of words that two texts must have in common.
_NEW_CAUSE = 0.3  # The share of a memory's words that new evidence must have.


def _words(text: str) -> set[str]:
    return {checksum(word)[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def note(db: Journal, project: str, memory: MemoryFile) -> None:
    words = " ".join(sorted(_words(memory.body)))
    journal.memories.add_removal(db, project, Removal(memory.file, time.time_ns(), words))


def _is_again(memory: MemoryFile, removal: Removal) -> bool:
    old, new = set(removal.words.split()), _words(memory.body)
    has_its_words = len(old & new) > _SAME_MEMORY * len(old | new)
    return has_its_words or memory.file.lower() == removal.file.lower()


def is_forbidden(
    db: Journal, project: str, memory: MemoryFile, news: list[tuple[int, str]]
) -> bool:
    """Tell whether the user removed this memory, and nothing since gives cause to write it again.

    `news` is the evidence, each piece with its time.
    """
    for removal in journal.memories.removals(db, project):
        if not _is_again(memory, removal):
            continue
        later = " ".join(text for at, text in news if at > removal.at)
        words = _words(memory.body)
        is_supported = len(words & _words(later)) >= _NEW_CAUSE * len(words)
        if not later or not (is_supported or memory.file == DIGEST):
            return True
    return False
