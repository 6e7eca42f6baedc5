"""The events that label a session: its name, its client's title and its pull requests."""

from sessrec.base.clock import FOREVER
from sessrec.record.journal import sql
from sessrec.record.journal.events import Event
from sessrec.record.journal.sql import Journal

IS_A_LABEL = "kind IN ('name', 'title', 'pull-request')"  # Word for word as in their index.


def of_session(db: Journal, session: int, kind: str) -> list[Event]:
    """List a session's labels of one kind, earliest first."""
    query = f"""
        SELECT {sql.columns(Event._fields)} FROM events
        WHERE {IS_A_LABEL} AND kind = ? AND session = ? ORDER BY at, key"""
    return sql.rows(db, Event, query, kind, session)


def latest(db: Journal, session: int, kind: str, until: int = FOREVER) -> str | None:
    """Return the text of the label that was in force at that time."""
    texts = [label.text for label in of_session(db, session, kind) if label.at <= until]
    return texts[-1] if texts else None


def names(db: Journal) -> dict[int, str]:
    """Return the present name of each session that the user has named."""
    query = f"""
        SELECT session, text FROM events WHERE {IS_A_LABEL} AND kind = 'name' ORDER BY at, key"""
    return dict(db.execute(query))
