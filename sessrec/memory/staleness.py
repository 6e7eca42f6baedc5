"""Memories that git has overtaken: their files are gone, or their commits were reverted."""

import os
import re
from collections.abc import Iterable
from functools import cache

from sessrec.base.text import first_few
from sessrec.git import history
from sessrec.memory.project import Project
from sessrec.record import journal
from sessrec.record.files.memory_file import DIGEST, MemoryFile
from sessrec.record.journal import Journal

_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")


def _is_named(path: str, words: set[str]) -> bool:
    name = path.rpartition("/")[2]
    return path in words or ("." in name and name in words)


class _Inspector:
    def __init__(self, db: Journal, project: Project) -> None:
        self._db = db
        self._project = project
        self._top = project.home.top
        self._changes_since = cache(self._read_changes_since)

    def _base(self, memory: MemoryFile) -> str | None:
        """Find the last commit that both the memory and the present branch know of."""
        if memory.commits:
            latest = history.resolve(self._top, memory.commits[0])
            return latest and history.merge_base(self._top, latest, ["HEAD"])
        written = int(os.path.getmtime(self._project.file(memory.file)))
        return next(iter(history.rev_list(self._top, "-1", f"--min-age={written}", "HEAD")), None)

    def _read_changes_since(self, base: str) -> tuple[list[str], list[str]]:
        """List the files that were deleted since a commit, and the commits that were reverted."""
        reverts = history.log(self._top, "--grep=This reverts commit", f"{base}..HEAD")
        reverted = [sha for commit in reverts for sha in _REVERTS.findall(commit.body)]
        return history.deleted_since(self._top, base), reverted

    def _edited_in(self, turns: Iterable[int]) -> set[str]:
        events = [event for turn in turns for event in journal.events.of_turn(self._db, turn)]
        here = [event for event in events if event.repo == self._project.known_id]
        return {event.text for event in here if event.changed_a_file and not event.worktree}

    def _was_thrown_away(self, path: str) -> bool:
        return not os.path.lexists(self._top / path) and not history.has_ever_had(self._top, path)

    def reason(self, memory: MemoryFile) -> str | None:
        base = self._base(memory)
        deleted, reverted = self._changes_since(base) if base else ([], [])
        undone = [sha[:8] for sha in reverted if sha.startswith(tuple(memory.commits))]
        if undone:
            return f"reverted since: {first_few(undone, 3)}"
        text = f"{memory.description} {memory.body}"
        words = {word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@+-]+", text)}
        edited = self._edited_in(memory.turns)
        named = sorted(path for path in edited if _is_named(path, words))
        gone = [path for path in deleted if _is_named(path, words)]
        gone += filter(self._was_thrown_away, named)
        if not gone and edited and edited.issubset(deleted):
            gone = sorted(edited)
        return f"gone since: {first_few(gone, 3)}" if gone else None


def reasons(db: Journal, project: Project, memories: Iterable[MemoryFile]) -> dict[str, str]:
    """Say why each stale memory is stale, by its file's name."""
    inspector = _Inspector(db, project)
    found = {}
    for memory in memories:
        reason = inspector.reason(memory) if memory.file != DIGEST else None
        if reason:
            found[memory.file] = reason
    return found
