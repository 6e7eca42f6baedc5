"""Erasing from the journal, so that no import or catch-up brings it back.

What stays behind is a tombstone: a turn's row and ids, or a commit's id, with no text.
"""

from dataclasses import dataclass

from sessrec.base.errors import SessrecError
from sessrec.record.journal import (
    changes,
    commits,
    cutoffs,
    events,
    lines,
    sql,
    texts,
    turns,
    usage,
)
from sessrec.record.journal.cutoffs import Cutoff
from sessrec.record.journal.sql import Journal


@dataclass(frozen=True)
class Selection:
    turns: list[int]
    commits: list[int]
    cutoff: Cutoff | None = None


def of_session(db: Journal, session: int) -> Selection:
    query = "SELECT id FROM commits WHERE ? IN (session, shown_session) AND NOT forgotten"
    return Selection(turns.of_session(db, session), sql.values(db, query, session))


def of_turn(db: Journal, turn: int) -> Selection:
    """Select a turn and the commits that it made."""
    query = "SELECT id FROM commits WHERE ? IN (turn, shown_turn) AND NOT forgotten"
    live = [] if turns.is_forgotten(db, turn) else [turn]
    return Selection(live, sql.values(db, query, turn))


def with_earlier_versions(db: Journal, its_commits: list[int]) -> list[int]:
    """Add the versions that the commits had before they were amended or rebased."""
    query = f"""
        WITH RECURSIVE gone (id) AS (
            SELECT value FROM {sql.LISTED}
            UNION SELECT old.id FROM gone JOIN commits new USING (id)
            JOIN rewrites r ON r.repo = new.repo AND r.new = new.sha
            JOIN commits old ON old.repo = r.repo AND old.sha = r.old
        ) SELECT id FROM gone"""
    return sql.values(db, query, sql.listed(its_commits))


def before(db: Journal, cutoff: Cutoff) -> Selection:
    its_turns = "SELECT DISTINCT turn FROM events WHERE ?1 IN ('', repo) AND at < ?2"
    its_commits = """
        SELECT id FROM commits
        WHERE ?1 IN ('', repo) AND coalesce(shown_at, at) < ?2 AND NOT forgotten"""
    found_turns = sql.values(db, its_turns, *cutoff)
    return Selection(found_turns, sql.values(db, its_commits, *cutoff), cutoff=cutoff)


def erase(db: Journal, selection: Selection) -> None:
    """Leave only tombstones of the selection. Call inside a transaction, and `purge` afterwards."""
    changes.mark_turns(db, selection.turns)
    # A commit names the turns whose lines it carries.
    for commit in commits.with_ids(db, lines.commits_carrying(db, selection.turns)):
        changes.mark(db, changes.Subject.COMMIT, commit.repo, [commit.id])
    texts.drop_those_quoting(db, selection.turns)
    events.delete_of_turns(db, selection.turns)
    lines.clear_after_erasure(db, selection.commits)
    usage.delete_of_turns(db, selection.turns)
    turns.mark_forgotten(db, selection.turns)
    commits.mark_forgotten(db, selection.commits)
    if selection.cutoff:
        cutoffs.add(db, selection.cutoff)


def purge(db: Journal) -> None:
    """Clear deleted text out of the free pages and the write-ahead log."""
    db.execute("VACUUM")
    if sql.value(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SessrecError(
            "the text is still in the journal's files, because another program is reading them",
            "Close that program and run the same command again.",
        )
