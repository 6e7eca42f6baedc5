"""The journal: one SQLite database, and the SQL of its tables of facts and decisions.

Other packages call it as `journal.commits.find(db, ...)`. A view keeps the SQL of its own tables.
Times are nanoseconds since the epoch. `repo` is a repo's id, and `worktree` is a linked worktree's
path, or '' for the main checkout. A NULL `branch` is a detached HEAD.
"""

from sessrec.record.journal import (
    branches,
    changes,
    commits,
    cutoffs,
    deliveries,
    erased_texts,
    erasure,
    events,
    features,
    identities,
    lines,
    masking,
    memories,
    memory_runs,
    moves,
    notes,
    notices,
    recordings,
    repos,
    rewrites,
    safekeeping,
    sessions,
    texts,
    transcripts,
    trunk_names,
    turns,
    usage,
)
from sessrec.record.journal.database import check, opened, repeatable, snapshot, transaction, trial
from sessrec.record.journal.failures import JournalError, is_database_failure
from sessrec.record.journal.sql import ERASED, Journal

__all__ = [
    "ERASED",
    "Journal",
    "JournalError",
    "branches",
    "changes",
    "check",
    "commits",
    "cutoffs",
    "deliveries",
    "erased_texts",
    "erasure",
    "events",
    "features",
    "identities",
    "is_database_failure",
    "lines",
    "masking",
    "memories",
    "memory_runs",
    "moves",
    "notes",
    "notices",
    "opened",
    "recordings",
    "repeatable",
    "repos",
    "rewrites",
    "safekeeping",
    "sessions",
    "snapshot",
    "texts",
    "transaction",
    "transcripts",
    "trial",
    "trunk_names",
    "turns",
    "usage",
]
