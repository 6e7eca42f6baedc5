"""What each table is, which module writes it, and the journal's to-do marks.

A drain is a chain of steps, and each step leaves marks for the next in the same transaction as its
own work. So a kill at any point loses nothing: the next drain finds the marks. In the order in
which a drain meets them:

`repos.pending`
    The repo has something new. A drain visits only these repos, and clears the mark last.
`events.unchecked`
    A command whose effect on the repo is not known yet: it may have made a commit or changed files.
`rewrites.applied`, while it is 0
    Git reported an amend or a rebase, and the old commit has yet to be replaced by the new one.
`edit_lines.unlinked`
    An edit's hashes are new, and the commits made since then have not been searched for its lines.
`commits.dirty`
    A commit that is new or has changed. It is described from git, given its turn, and filed again.
`unfiled`
    A turn that is new or has changed, and has to be filed again in that repo.
`features.stale`
    Something was filed under the feature or taken from it, so its raw.md has to be written again.
`unpriced`
    A session with new tokens. It is priced by the next command that shows a cost.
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


class TableInfo(NamedTuple):
    nature: Nature
    writer: str  # The one module of this package that changes it.


TABLES = {
    "sessions": TableInfo(Nature.FACT, "sessions"),
    "turns": TableInfo(Nature.FACT, "turns"),
    "turn_keys": TableInfo(Nature.FACT, "turns"),
    "events": TableInfo(Nature.FACT, "events"),
    "edit_lines": TableInfo(Nature.FACT, "lines"),
    "line_index": TableInfo(Nature.FACT, "lines"),  # Only it knows which lines were long.
    "stretches": TableInfo(Nature.FACT, "stretches"),
    "identities": TableInfo(Nature.FACT, "identities"),
    "usage": TableInfo(Nature.FACT, "usage"),
    "commits": TableInfo(Nature.FACT, "commits"),
    "rewrites": TableInfo(Nature.FACT, "rewrites"),
    "branches": TableInfo(Nature.FACT, "branches"),
    # These hold the user's corrections: `move`, `start` and `forget`.
    "features": TableInfo(Nature.FACT, "features"),
    "feature_names": TableInfo(Nature.FACT, "features"),
    "session_moves": TableInfo(Nature.FACT, "features"),
    "recordings": TableInfo(Nature.FACT, "recordings"),
    "moves": TableInfo(Nature.FACT, "moves"),
    "erased_texts": TableInfo(Nature.FACT, "erased_texts"),
    "cutoffs": TableInfo(Nature.FACT, "cutoffs"),
    "off_record": TableInfo(Nature.FACT, "sessions"),
    # These hold the user's own text, and memories.
    "notes": TableInfo(Nature.FACT, "notes"),
    "saved_edits": TableInfo(Nature.FACT, "notes"),
    "versions": TableInfo(Nature.FACT, "texts"),
    "arrivals": TableInfo(Nature.FACT, "texts"),
    "memories": TableInfo(Nature.FACT, "memories"),
    "memory_digests": TableInfo(Nature.FACT, "memories"),
    "memory_removals": TableInfo(Nature.LOCAL, "memories"),
    "memory_withheld": TableInfo(Nature.FACT, "memories"),
    "filings": TableInfo(Nature.DERIVED, "filings"),
    "plans": TableInfo(Nature.DERIVED, "filings"),
    "commit_edits": TableInfo(Nature.DERIVED, "lines"),
    "costs": TableInfo(Nature.DERIVED, "costs"),
    "rates": TableInfo(Nature.DERIVED, "costs"),
    "price_basis": TableInfo(Nature.DERIVED, "costs"),
    "sections": TableInfo(Nature.DERIVED, "notes"),
    "search": TableInfo(Nature.DERIVED, "search"),
    "search_docs": TableInfo(Nature.DERIVED, "search"),
    "masks_applied": TableInfo(Nature.LOCAL, "masking"),
    "repos": TableInfo(Nature.LOCAL, "repos"),
    "worktrees": TableInfo(Nature.LOCAL, "repos"),
    "deletions": TableInfo(Nature.LOCAL, "repos"),
    "fired": TableInfo(Nature.LOCAL, "repos"),
    "drained": TableInfo(Nature.LOCAL, "deliveries"),
    "echoes": TableInfo(Nature.LOCAL, "deliveries"),
    "probes": TableInfo(Nature.LOCAL, "deliveries"),
    "transcripts": TableInfo(Nature.LOCAL, "transcripts"),
    "notices": TableInfo(Nature.LOCAL, "notices"),
    "unpriced": TableInfo(Nature.LOCAL, "costs"),
    "unfiled": TableInfo(Nature.LOCAL, "filings"),
    "unindexed": TableInfo(Nature.LOCAL, "search"),
    "memory_runs": TableInfo(Nature.LOCAL, "memory_runs"),
    "memory_homes": TableInfo(Nature.LOCAL, "memory_runs"),
    "memory_held": TableInfo(Nature.LOCAL, "memory_runs"),
}
