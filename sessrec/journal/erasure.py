"""Erasing from the journal, so that no import or catch-up brings it back.

What stays behind is a tombstone: a turn's row and ids, or a commit's id, with no text.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from sessrec.base.errors import SessrecError
from sessrec.base.text import encode
from sessrec.journal import (
    commits,
    costs,
    cutoffs,
    events,
    features,
    filings,
    lines,
    memories,
    memory_runs,
    notes,
    repos,
    search,
    sessions,
    sql,
    texts,
    turns,
    usage,
)
from sessrec.journal.cutoffs import Cutoff
from sessrec.journal.database import transaction
from sessrec.journal.features import FeatureRow
from sessrec.journal.sql import LISTED, Journal

# Text in these columns says what a thing is, so it can't be replaced.
_NAMES = (
    "features.name",
    "events.branch",
    "commits.branch",
    "sessions.name",
    "turns.model",
    "worktrees.path",
)


@dataclass(frozen=True)
class Selection:
    turns: list[int]
    commits: list[int]
    text: str | None = None  # If set, only this is erased from them.
    cutoff: Cutoff | None = None


def of_session(db: Journal, session: int) -> Selection:
    query = "SELECT id FROM commits WHERE ? IN (session, shown_session) AND NOT forgotten"
    return Selection(turns.of_session(db, session), sql.values(db, query, session))


def of_feature(db: Journal, feature: int) -> Selection:
    """With the versions that each commit had before it was amended or rebased."""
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


def of_text(db: Journal, text: str) -> Selection:
    its_turns = "SELECT DISTINCT turn FROM events WHERE instr(text, ?1) OR instr(detail, ?1)"
    its_commits = """
        SELECT id FROM commits
        WHERE instr(subject || char(10) || body || author, ?) OR instr(files, ?)"""
    in_json = json.dumps(text)[1:-1]
    found_turns = sql.values(db, its_turns, text)
    return Selection(found_turns, sql.values(db, its_commits, text, in_json), text)


def features_showing(db: Journal, selection: Selection) -> list[FeatureRow]:
    """Those whose notes show any of it."""
    filed = f"""
        SELECT feature FROM filings WHERE turn IN {LISTED}
        UNION SELECT feature FROM filings WHERE checkpoint IN {LISTED}"""
    shown = list(selection.commits)
    if not selection.text:  # A commit names the turns whose lines it carries.
        shown += lines.commits_carrying(db, selection.turns)
    found = sql.values(db, filed, sql.listed(selection.turns), sql.listed(shown))
    if selection.text:
        in_own_text = """
            SELECT feature FROM notes WHERE instr(before, ?1) OR instr(after, ?1)
            UNION SELECT feature FROM saved_edits WHERE instr(text, ?1)"""
        found += sql.values(db, in_own_text, encode(selection.text))
    return features.with_ids(db, found)


def _erase_text(db: Journal, text: str) -> None:
    events.erase_text(db, text)
    commits.erase_text(db, text)
    notes.erase_text(db, text)
    memories.erase_text(db, text)
    memory_runs.erase_text(db, text)
    repos.erase_text(db, text)
    sessions.erase_text(db, text)
    texts.erase_text(db, text)


def _erase_whole(db: Journal, selection: Selection) -> None:
    texts.drop_those_quoting(db, selection.turns)
    events.delete_of_turns(db, selection.turns)
    lines.clear_after_erasure(db, selection.commits)
    usage.delete_of_turns(db, selection.turns)
    costs.replace(db, selection.turns, [])
    costs.mark_unpriced(db, selection.turns)
    filings.delete_all_of(db, selection.turns, selection.commits)
    turns.mark_forgotten(db, selection.turns)
    commits.mark_forgotten(db, selection.commits)
    if selection.cutoff:
        cutoffs.add(db, selection.cutoff)


def erase(db: Journal, selection: Selection) -> None:
    """Call inside a transaction, and `purge` afterwards."""
    affected = features_showing(db, selection)
    ids = [feature.id for feature in affected]
    if selection.text:
        _erase_text(db, selection.text)
    else:
        _erase_whole(db, selection)
        notes.delete_saved_edits(db, ids)
    notes.delete_sections(db, ids)
    features.mark_stale(db, ids)
    for feature in affected:
        repos.mark_pending(db, feature.repo)
    search.start_over(db)


def erase_again(db: Journal, texts: Iterable[str]) -> None:
    """Format 1 kept less of a turn, and what an import has added may hold a forgotten string."""
    with transaction(db):
        changed = sum(events.erase_text(db, text, only_from_format_1=True) for text in texts)
        if changed:
            search.start_over(db)
    if changed:
        purge(db)


def purge(db: Journal) -> None:
    """Deleted text lingers in free pages and in the write-ahead log until this is done."""
    db.execute("VACUUM")
    if sql.value(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SessrecError(
            "the text is still in the journal's files, because another program is reading them",
            "Close that program and run the same command again.",
        )


def name_holding(db: Journal, text: str) -> str | None:
    """A column that holds the text and that can't be changed, such as a branch's name."""
    for column in _NAMES:
        table = column.partition(".")[0]
        if sql.exists(db, f"SELECT 1 FROM {table} WHERE instr({column}, ?)", text):
            return column
    return None
