"""What each table is, which module writes it, and the journal's seven to-do marks.

A drain is a chain of steps, and each step leaves marks for the next in the same transaction as its
own work. So a kill at any point loses nothing: the next drain finds the marks. In the order in
which a drain meets them:

`repos.pending`
    The repo has something new. A drain visits only these repos, and clears the mark last.
`events.unchecked`
    A command whose effect on the repo is not known yet: it may have made a commit or changed files.
`rewrites.applied`, while it is 0
    Git reported an amend or a rebase, and the old commit has yet to be replaced by the new one.
`commits.dirty`
    A commit that is new or has changed. It is described from git, given its turn, and filed again.
`unfiled`
    A turn that is new or has changed, and has to be filed again in that repo.
`features.stale`
    Something was filed under the feature or taken from it, so its raw.md has to be written again.
`unindexed`
    Events and commits that the search index lacks. Triggers in the schema fill this queue. The
    worker empties it a little at a time, and a search empties the rest.
"""

from enum import Enum, auto
from typing import NamedTuple


class Nature(Enum):
    FACT = auto()  # What happened, or what the user decided. Nothing else could give it back.
    DERIVED = auto()  # Can be worked out again from the facts and git.
    LOCAL = auto()  # This machine's offsets, queues and paths.


class Table(NamedTuple):
    nature: Nature
    writer: str  # The one module of this package that changes it.


TABLES = {
    "sessions": Table(Nature.FACT, "sessions"),
    "turns": Table(Nature.FACT, "turns"),
    "turn_keys": Table(Nature.FACT, "turns"),
    "events": Table(Nature.FACT, "events"),
    "usage": Table(Nature.FACT, "usage"),
    "commits": Table(Nature.FACT, "commits"),
    "rewrites": Table(Nature.FACT, "rewrites"),
    "branches": Table(Nature.FACT, "branches"),
    # These hold the user's corrections: `move`, `start` and `forget`.
    "features": Table(Nature.FACT, "features"),
    "feature_names": Table(Nature.FACT, "features"),
    "session_moves": Table(Nature.FACT, "features"),
    "recordings": Table(Nature.FACT, "recordings"),
    "cutoffs": Table(Nature.FACT, "cutoffs"),
    # These hold the user's own text, and memories.
    "notes": Table(Nature.FACT, "notes"),
    "saved_edits": Table(Nature.FACT, "notes"),
    "memories": Table(Nature.FACT, "memories"),
    "memory_digests": Table(Nature.FACT, "memories"),
    "memory_withheld": Table(Nature.FACT, "memories"),
    "filings": Table(Nature.DERIVED, "filings"),
    "plans": Table(Nature.DERIVED, "filings"),
    "sections": Table(Nature.DERIVED, "notes"),
    "search": Table(Nature.DERIVED, "search"),
    "search_docs": Table(Nature.DERIVED, "search"),
    "repos": Table(Nature.LOCAL, "repos"),
    "worktrees": Table(Nature.LOCAL, "repos"),
    "deletions": Table(Nature.LOCAL, "repos"),
    "fired": Table(Nature.LOCAL, "repos"),
    "drained": Table(Nature.LOCAL, "deliveries"),
    "echoes": Table(Nature.LOCAL, "deliveries"),
    "probes": Table(Nature.LOCAL, "deliveries"),
    "transcripts": Table(Nature.LOCAL, "transcripts"),
    "unfiled": Table(Nature.LOCAL, "filings"),
    "unindexed": Table(Nature.LOCAL, "search"),
    "memory_runs": Table(Nature.LOCAL, "memory_runs"),
    "memory_held": Table(Nature.LOCAL, "memory_runs"),
}
