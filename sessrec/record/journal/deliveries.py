"""Which spooled events have arrived, so that each is taken exactly once."""

from collections.abc import Iterable

from sessrec.record.journal import sql
from sessrec.record.journal.sql import LISTED, Journal


def mark_taken(db: Journal, spool_file: str) -> bool:
    """Note that a spool file is stored, and return whether that is news.

    A drain may have been killed before it deleted the file.
    """
    return bool(sql.run(db, "INSERT OR IGNORE INTO drained VALUES (?)", spool_file))


def unmark_taken(db: Journal, spool_file: str) -> None:
    sql.run(db, "DELETE FROM drained WHERE name = ?", spool_file)


def clear_taken(db: Journal) -> None:
    """Forget which files were taken, once they are deleted."""
    sql.run(db, "DELETE FROM drained")


def is_first_copy(db: Journal, digest: bytes, at: int) -> bool:
    """Tell whether a report is new. Some agents send each through two hooks, with no id."""
    return bool(sql.run(db, "INSERT OR IGNORE INTO recent_reports VALUES (?, ?)", digest, at))


def expire_copies(db: Journal, before: int) -> None:
    sql.run(db, "DELETE FROM recent_reports WHERE at < ?", before)


def note_probe(db: Journal, token: str, repo: str | None) -> None:
    sql.run(db, "REPLACE INTO probes VALUES (?, ?)", token, repo)


def probes(db: Journal) -> dict[str, str | None]:
    """Map each of the audit's probes to the repo that it arrived in."""
    return dict(db.execute("SELECT token, repo FROM probes"))


def delete_probes(db: Journal, tokens: Iterable[str]) -> None:
    sql.run(db, f"DELETE FROM probes WHERE token IN {LISTED}", sql.listed(tokens))
