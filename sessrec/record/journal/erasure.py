"""Erasing from the journal, so that no import or catch-up brings it back.

What stays behind is a tombstone: a turn's row and ids, or a commit's id, with no text.
"""

from dataclasses import dataclass

from sessrec.base.errors import SessrecError
from sessrec.record.journal import (
    commits,
    cutoffs,
    events,
    features,
    lines,
    notes,
    repos,
    sql,
    texts,
    turns,
    usage,
)
from sessrec.record.journal.cutoffs import Cutoff
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.sql import LISTED, Journal
from sessrec.views.costs import cost_table
from sessrec.views.filing import filing_table
from sessrec.views.search import search_index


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


def of_feature(db: Journal, feature: int) -> Selection:
    """Select a feature's turns and commits, with the versions from before an amend or a rebase."""
    its_turns = "SELECT turn FROM filings WHERE feature = ? AND turn IS NOT NULL"
    its_commits = """
        WITH RECURSIVE gone (id) AS (
            SELECT checkpoint FROM filings WHERE feature = ? AND checkpoint
            UNION SELECT old.id FROM gone JOIN commits new USING (id)
            JOIN rewrites r ON r.repo = new.repo AND r.new = new.sha
            JOIN commits old ON old.repo = r.repo AND old.sha = r.old
        ) SELECT id FROM gone"""
    return Selection(sql.values(db, its_turns, feature), sql.values(db, its_commits, feature))


def before(db: Journal, cutoff: Cutoff) -> Selection:
    its_turns = "SELECT DISTINCT turn FROM events WHERE ?1 IN ('', repo) AND at < ?2"
    its_commits = """
        SELECT id FROM commits
        WHERE ?1 IN ('', repo) AND coalesce(shown_at, at) < ?2 AND NOT forgotten"""
    found_turns = sql.values(db, its_turns, *cutoff)
    return Selection(found_turns, sql.values(db, its_commits, *cutoff), cutoff=cutoff)


def features_filing(db: Journal, selection: Selection) -> list[FeatureRow]:
    """Find the features that any of the selection is filed under."""
    query = f"""
        SELECT feature FROM filings WHERE turn IN {LISTED}
        UNION SELECT feature FROM filings WHERE checkpoint IN {LISTED}"""
    found = sql.values(db, query, sql.listed(selection.turns), sql.listed(selection.commits))
    return features.with_ids(db, found)


def features_showing(db: Journal, selection: Selection) -> list[FeatureRow]:
    """Find the features whose notes change when the selection goes.

    A commit names the turns whose lines it carries, so its feature counts too.
    """
    carrying = lines.commits_carrying(db, selection.turns)
    return features_filing(db, Selection(selection.turns, [*selection.commits, *carrying]))


def drop_views_of(db: Journal, affected: list[FeatureRow]) -> None:
    """Have these features' notes written again, and the search index built again."""
    ids = [feature.id for feature in affected]
    notes.delete_sections(db, ids)
    features.mark_stale(db, ids)
    for feature in affected:
        repos.mark_pending(db, feature.repo)
    search_index.start_over(db)


def erase(db: Journal, selection: Selection) -> None:
    """Leave only tombstones of the selection. Call inside a transaction, and `purge` afterwards."""
    affected = features_showing(db, selection)
    texts.drop_those_quoting(db, selection.turns)
    events.delete_of_turns(db, selection.turns)
    lines.clear_after_erasure(db, selection.commits)
    usage.delete_of_turns(db, selection.turns)
    cost_table.replace(db, selection.turns, [])
    cost_table.mark_unpriced(db, selection.turns)
    filing_table.delete_all_of(db, selection.turns, selection.commits)
    turns.mark_forgotten(db, selection.turns)
    commits.mark_forgotten(db, selection.commits)
    if selection.cutoff:
        cutoffs.add(db, selection.cutoff)
    notes.delete_saved_edits(db, [feature.id for feature in affected])
    drop_views_of(db, affected)


def purge(db: Journal) -> None:
    """Clear deleted text out of the free pages and the write-ahead log."""
    db.execute("VACUUM")
    if sql.value(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SessrecError(
            "the text is still in the journal's files, because another program is reading them",
            "Close that program and run the same command again.",
        )
