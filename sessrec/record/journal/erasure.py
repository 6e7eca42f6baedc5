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
    hook_runs,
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


def _commits_where(db: Journal, condition: str, *parameters: object) -> list[int]:
    """Select the commits that meet the condition, in their later versions too."""
    chosen = sql.values(db, f"SELECT id FROM commits WHERE {condition}", *parameters)
    versions = commits.with_ids(db, commits.with_later_versions(db, chosen))
    return [commit.id for commit in versions if not commit.forgotten]


def of_session(db: Journal, session: int) -> Selection:
    """Select a session's turns and the commits that it made."""
    return Selection(turns.of_session(db, session), _commits_where(db, "session = ?", session))


def of_turn(db: Journal, turn: int) -> Selection:
    """Select a turn and the commits that it made."""
    live = [] if turns.is_forgotten(db, turn) else [turn]
    return Selection(live, _commits_where(db, "turn = ?", turn))


def with_earlier_versions(db: Journal, its_commits: list[int]) -> list[int]:
    """Add the versions that the commits had before they were amended or rebased."""
    found = list(its_commits)
    for commit in commits.with_ids(db, its_commits):
        found += [version.id for version in commits.earlier_versions(db, commit)]
    return list(dict.fromkeys(found))


def before(db: Journal, cutoff: Cutoff) -> Selection:
    its_turns = "SELECT DISTINCT turn FROM events WHERE ?1 IN ('', repo) AND at < ?2"
    its_commits = _commits_where(db, "?1 IN ('', repo) AND at < ?2", *cutoff)
    return Selection(sql.values(db, its_turns, *cutoff), its_commits, cutoff=cutoff)


def erase(db: Journal, selection: Selection) -> None:
    """Leave only tombstones of the selection. Call inside a transaction, and `purge` afterwards."""
    changes.mark_turns(db, selection.turns)
    # A commit names the turns whose lines it carries.
    for commit in commits.with_ids(db, lines.commits_carrying(db, selection.turns)):
        changes.mark(db, changes.Subject.COMMIT, commit.repo, [commit.id])
    texts.drop_those_quoting(db, selection.turns)
    events.delete_of_turns(db, selection.turns)
    sql.run(db, "DELETE FROM line_index WHERE event NOT IN (SELECT event FROM edit_lines)")
    for commit_id in selection.commits:
        lines.set_carried(db, commit_id, {})
    usage.delete_of_turns(db, selection.turns)
    turns.mark_forgotten(db, selection.turns)
    commits.mark_forgotten(db, selection.commits)
    if selection.cutoff:
        hook_runs.erase(db, selection.cutoff)
        cutoffs.add(db, selection.cutoff)


def purge(db: Journal) -> None:
    """Clear deleted text out of the free pages and the write-ahead log."""
    db.execute("VACUUM")
    if sql.value(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SessrecError(
            "the text is still in the journal's files, because another program is reading them",
            "Close that program and run the same command again.",
        )
