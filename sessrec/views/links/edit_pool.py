"""A repo's hashed edits, loaded as they are asked for, and how many of their lines are left."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents.changes import Precision
from sessrec.base.clock import SECOND
from sessrec.git import history
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.lines import HashedEdit
from sessrec.views.links.hunks import Arrival

_MOST_COPIES = 20  # Of one line in all files. One with more is too common to say anything.


class EditPool:
    def __init__(self, db: Journal, repo: str, top: Path) -> None:
        """`top` is the work tree whose commits are being matched."""
        self._db = db
        self._repo = repo
        self._top = top
        self._by_path: dict[str, dict[int, list[HashedEdit]]] = {}
        self._with_fragments: set[str] = set()
        self._by_event: dict[int, HashedEdit | None] = {}
        self._counts: dict[int, Counter[int]] = {}
        self._used: Counter[tuple[int, int]] = Counter()
        self._descends: dict[tuple[str, str], bool] = {}

    def hashes_of(self, edit: HashedEdit) -> Counter[int]:
        if edit.event not in self._counts:
            self._counts[edit.event] = Counter(edit.hashes)
        return self._counts[edit.event]

    def has_left(self, edit: HashedEdit, line_hash: int) -> bool:
        """An edit that wrote a line once doesn't account for a second copy of it."""
        return self._used.get((edit.event, line_hash), 0) < self.hashes_of(edit).get(line_hash, 0)

    def use(self, edit: HashedEdit, line_hash: int) -> None:
        self._used[edit.event, line_hash] += 1

    def start_over(self) -> None:
        """For another commit, which may be a copy of the last."""
        self._used.clear()

    def came_before(self, edit: HashedEdit, arrival: Arrival) -> bool:
        if arrival.sha is None or edit.at < arrival.committed:
            return True
        if edit.at >= arrival.committed + SECOND:
            return False
        # Git counts whole seconds. Within one, the HEAD that a hook stamped on the edit decides.
        if edit.head is None or edit.head == arrival.parent:
            return True
        pair = (edit.head, arrival.sha)
        if pair not in self._descends:
            self._descends[pair] = (
                history.merge_base(self._top, edit.head, [arrival.sha]) == pair[1]
            )
        return not self._descends[pair]

    def of_file(self, path: str) -> dict[int, list[HashedEdit]]:
        """By the hashes of their lines."""
        if path not in self._by_path:
            by_hash = defaultdict(list)
            for edit in journal.lines.edits_of_file(self._db, self._repo, path):
                if edit.precision == Precision.FRAGMENTS:
                    self._with_fragments.add(path)
                for line_hash in set(edit.hashes):
                    by_hash[line_hash].append(edit)
            self._by_path[path] = dict(by_hash)
        return self._by_path[path]

    def has_fragments(self, path: str) -> bool:
        self.of_file(path)
        return path in self._with_fragments

    def _with_ids(self, events: Iterable[int]) -> list[HashedEdit]:
        missing = [event for event in events if event not in self._by_event]
        if missing:
            self._by_event |= dict.fromkeys(missing)
            for edit in journal.lines.edits_with_ids(self._db, self._repo, missing):
                self._by_event[edit.event] = edit
        return list(filter(None, map(self._by_event.get, events)))

    def in_any_file(self, line_hash: int) -> list[HashedEdit]:
        events = journal.lines.events_with_hash(self._db, line_hash, _MOST_COPIES + 1)
        if len(events) > _MOST_COPIES:
            return []
        return self._with_ids(events)
