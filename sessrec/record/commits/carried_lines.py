"""Storing which edits each commit carries.

A commit carries a line of an edit if it is the first in its history to hold that line. A merge
carries the edits that resolved its conflicts. These are stored as facts, since git may lose the
commit. What they prove is decided in views/links.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event

NEW_EDITS = Reader("links", Subject.EDIT)
FEWEST_IN_A_BLOCK = 3  # So many distinctive lines are not the same by chance.
LONG_BLOCK = 8
_DAY = 86400 * SECOND
SOON = 3 * _DAY  # From a Friday's edit to Monday's commit.
LONGEST_WAIT = 30 * _DAY
_MOVED_SHARE = 0.05


class Carried(NamedTuple):
    """The edits that one commit carries."""

    lines: dict[Event, int]  # How many of its lines each edit wrote. For a merge, 0.
    added: int | None  # All the lines that it adds, if they were counted.
    paths: Collection[str] = ()  # The files that it changes.

    def _without_stock_lines(self) -> dict[Event, int]:
        """Leave out edits of files that the commit lacks, unless they make up much of it.

        In a commit of thousands of lines, a few dozen are the same as another file's by chance.
        """
        paths = set(self.paths)
        elsewhere = [edit for edit, n in self.lines.items() if n and edit.text not in paths]
        if sum(self.lines[edit] for edit in elsewhere) >= (self.added or 0) * _MOVED_SHARE:
            return self.lines
        return {edit: n for edit, n in self.lines.items() if edit not in elsewhere}

    def delivered_by_turn(self, made: int) -> set[int]:
        """Find the turns whose work the commit delivers, if it was first made at that time.

        This is the one rule for when lines are more than chance. Any line counts for three days.
        After that it takes half of the commit, or a block, which may be short if most of the commit
        is recorded. After a month nothing counts.
        """
        lines_of = self._without_stock_lines()
        recent = {edit: n for edit, n in lines_of.items() if made - edit.at <= LONGEST_WAIT}
        by_turn: Counter[int] = Counter()
        for edit, lines in recent.items():
            by_turn[edit.turn] += lines
        half = (self.added or 0) / 2
        block = FEWEST_IN_A_BLOCK if by_turn.total() >= half else LONG_BLOCK
        soon = {edit.turn for edit in recent if made - edit.at <= SOON}
        return soon | {turn for turn, lines in by_turn.items() if lines >= min(half, block)}


def stored(db: journal.Journal, commit: CommitRow) -> Carried:
    counts = journal.lines.carried(db, commit.id)
    edits = journal.events.with_ids(db, counts)
    return Carried({edit: counts[edit.id] for edit in edits}, commit.added, commit.paths)


def store(context: RepoContext, sha: str, carried: Carried) -> None:
    db = context.db
    row = journal.commits.find(db, context.repo.id, sha)
    if row is None or row.forgotten:
        return
    # What was matched while git still had every file of the commit stands.
    counts = journal.lines.carried(db, row.id) if sha in context.incomplete_commits else {}
    counts |= {edit.id: lines for edit, lines in carried.lines.items()}
    if journal.lines.set_carried(db, row.id, counts) or row.added != carried.added:
        journal.commits.put(db, row._replace(added=carried.added))


def is_near(edit_times: list[int], first_made: int, last_made: int, wait: int) -> bool:
    """Tell whether any of the sorted times is at most `wait` before a commit."""
    position = bisect_left(edit_times, first_made - wait)
    return position < len(edit_times) and edit_times[position] <= last_made + SECOND
