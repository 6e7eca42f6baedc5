"""The one queue: what has changed, and how far each later step has got.

Whatever stores a fact marks its subject here, in the same transaction, and knows nothing of the
steps after it. A step takes the changes that are new to it in the transaction that acts on them,
so a kill loses nothing. A subject has one row, which moves to the end when it changes again. To
build a view again, its step simply starts over.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal

EVERY_REPO = ""


class Subject(StrEnum):
    REPO = "repo"  # A hook fired there, so git may have news.
    TURN = "turn"
    COMMAND = "command"  # An event's id. It has ended, and may have committed or changed files.
    EDIT = "edit"  # An event's id. The hashes of its lines are new.
    COMMIT = "commit"
    REWRITE = "rewrite"
    MOVE = "move"  # Its time.
    FEATURE = "feature"  # Its work or its name.


def mark(db: Journal, kind: Subject, repo: str, subjects: Iterable[int] = (0,)) -> None:
    statement = "REPLACE INTO changes (kind, subject, repo) VALUES (?, ?, ?)"
    db.executemany(statement, ((kind.value, subject, repo) for subject in subjects))


def mark_turns(db: Journal, turns: Iterable[int]) -> None:
    """Mark each turn in every repo that it has worked in, also where that work has since gone."""
    statement = """
        REPLACE INTO changes (kind, subject, repo)
        SELECT 'turn', ?1, repo FROM events WHERE turn = ?1 AND repo IS NOT NULL
        UNION SELECT 'turn', ?1, repo FROM commits WHERE turn = ?1
        UNION SELECT 'turn', ?1, repo FROM changes WHERE kind = 'turn' AND subject = ?1"""
    db.executemany(statement, zip(turns))


def change_repo(db: Journal, old: str, new: str) -> None:
    statement = """
        REPLACE INTO changes (kind, subject, repo)
        SELECT kind, subject, ? FROM changes WHERE repo = ? ORDER BY id"""
    sql.run(db, statement, new, old)
    sql.run(db, "DELETE FROM changes WHERE repo = ?", old)


class Reader(NamedTuple):
    """One step's place in the queue. With no `kind`, it reads changes of every kind."""

    step: str
    kind: Subject | None = None

    @property
    def _name(self) -> str:
        return f"{self.step} {self.kind}" if self.kind else self.step

    def _unread(self, db: Journal, repo: str, most: int = -1) -> dict[int, int]:
        query = f"""
            SELECT id, subject FROM changes
            WHERE id > coalesce((SELECT change FROM progress WHERE reader = ?1 AND repo = ?2), 0)
            AND (?3 IS NULL OR +kind = ?3) {"AND repo = ?2" if repo else ""} ORDER BY id LIMIT ?4"""
        return dict(db.execute(query, (self._name, repo, self.kind and self.kind.value, most)))

    def is_behind(self, db: Journal, repo: str = EVERY_REPO) -> bool:
        return bool(self._unread(db, repo, most=1))

    def waiting(self, db: Journal, repo: str = EVERY_REPO) -> list[int]:
        """List the subjects that have changed since the step was last done, and leave them."""
        return list(dict.fromkeys(self._unread(db, repo).values()))

    def done(self, db: Journal, repo: str = EVERY_REPO, through: int | None = None) -> None:
        """Note that the step has dealt with every change so far, or with those up to one."""
        statement = """
            REPLACE INTO progress VALUES (?, ?, coalesce(?, (SELECT max(id) FROM changes), 0))"""
        sql.run(db, statement, self._name, repo, through)

    def take(self, db: Journal, repo: str = EVERY_REPO, most: int = -1) -> list[int]:
        """Take the changed subjects. Call inside the transaction that acts on them."""
        unread = self._unread(db, repo, most)
        self.done(db, repo, through=max(unread) if len(unread) == most else None)
        return list(dict.fromkeys(unread.values()))

    def start_over(self, db: Journal) -> None:
        sql.run(db, "DELETE FROM progress WHERE reader = ?", self._name)
