"""What `forget --before` and `forget --repo` leave: this machine imports nothing earlier.

A cutoff erases nothing, and never reaches another machine. Only tombstones travel.
"""

from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal

EVERY_REPO = ""


class Cutoff(NamedTuple):
    repo: str
    at: int

    def covers(self, repo: str | None, at: int) -> bool:
        return at < self.at and self.repo in (EVERY_REPO, repo)


def add(db: Journal, cutoff: Cutoff) -> None:
    if cutoff not in in_force(db):
        sql.run(db, "INSERT INTO cutoffs VALUES (?, ?)", *cutoff)


def in_force(db: Journal) -> list[Cutoff]:
    return sql.rows(db, Cutoff, "SELECT repo, at FROM cutoffs")
