"""Recorded commands whose effect on the repo has yet to be looked at, and when each ran."""

from dataclasses import dataclass

from sessrec.base.clock import SECOND
from sessrec.record.journal import HOOK, Row, rows, value
from sessrec.record.site import Site

_HOOK_DELAY = 2 * SECOND  # Between a command's end and its spool file, on a busy machine.


@dataclass(frozen=True)
class Command:
    row: Row
    start: int
    end: int

    @property
    def text(self) -> str:
        return str(self.row["text"])

    @property
    def hooked(self) -> bool:
        return bool(self.row["seen"] & HOOK)

    def ran_in_second(self, second: int) -> bool:
        return self.start // SECOND <= second <= self.end // SECOND


def _start(site: Site, row: Row) -> int:
    start = int(row["at"] - (row["duration"] or 0))
    if row["duration"] is not None and not row["seen"] & HOOK:
        return start
    # It began no earlier than the turn's previous event.
    query = "SELECT max(at) FROM events WHERE turn = ? AND at < ? AND seen & ?"
    previous = value(site.db, query, row["turn"], start, row["seen"] & HOOK or row["seen"]) or 0
    if previous and row["duration"] is None:
        return int(previous)
    return int(max(previous, start - _HOOK_DELAY))


def take_unchecked(site: Site) -> list[Command]:
    """Call inside the transaction that acts on them."""
    finished = "repo = ? AND unchecked AND status != 'pending'"
    found = rows(
        site.db, f"SELECT * FROM events INDEXED BY events_unchecked WHERE {finished}", site.id
    )
    site.db.executemany("UPDATE events SET unchecked = 0 WHERE id = ?", [(r["id"],) for r in found])
    return sorted((Command(r, _start(site, r), r["at"]) for r in found), key=lambda one: one.end)
