"""The journal: one SQLite database, and all the SQL that reads or writes it.

Other packages call it as `journal.commits.find(db, ...)`. `tables.py` says which module writes each
table, and explains the to-do marks that carry work from one step of a drain to the next.
"""

from sessrec.journal import (
    branches,
    commits,
    cutoffs,
    deliveries,
    erasure,
    events,
    features,
    filings,
    lines,
    memories,
    memory_runs,
    notes,
    recordings,
    repos,
    rewrites,
    search,
    sessions,
    transcripts,
    turns,
    usage,
)
from sessrec.journal.database import opened, snapshot, transaction
from sessrec.journal.failures import JournalError, is_database_failure
from sessrec.journal.sql import ERASED, Journal

__all__ = [
    "ERASED",
    "Journal",
    "JournalError",
    "branches",
    "commits",
    "cutoffs",
    "deliveries",
    "erasure",
    "events",
    "features",
    "filings",
    "is_database_failure",
    "lines",
    "memories",
    "memory_runs",
    "notes",
    "opened",
    "recordings",
    "repos",
    "rewrites",
    "search",
    "sessions",
    "snapshot",
    "transaction",
    "transcripts",
    "turns",
    "usage",
]
