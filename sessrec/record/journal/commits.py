"""The commits that are on record. A row is at first only an id, until git is asked about it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.sql import ERASED, LISTED, Journal

# post-merge also fires when HEAD only moves to a commit that somebody else made.
UNVERIFIED_MERGE = "unverified merge"
IMPORTED = "imported"  # The action of a commit that `import` found by its lines.
BY_JJ = "jj"  # The action of a commit that jj made or rewrote.
MERGE_HOOK_DELAY = 600 * SECOND  # An editor may be open between a merge's time and its hook.


class WhereMade(NamedTuple):
    """Where and when a commit was seen to be made."""

    repo: str
    at: int
    worktree: str
    branch: str | None


class CommitRow(NamedTuple):
    id: int
    repo: str
    sha: str
    at: int
    worktree: str
    branch: str | None
    action: str | None  # As the reflog has it. None in a repo that keeps no reflog.
    hooked: bool
    session: int | None  # With `turn`, who ran git for this very commit.
    turn: int | None
    replaced: bool
    subject: str | None  # None until git has been asked, like the next four.
    body: str | None
    author: str | None
    parents: str | None
    files: str | None
    merged_name: str | None  # What the reflog says was merged.
    squashed: int | None  # The commit that this one is inferred to squash.
    added: int | None  # How many lines it adds, if they were counted.
    forgotten: bool

    @property
    def parent_shas(self) -> list[str]:
        return (self.parents or "").split()

    @property
    def paths(self) -> list[str]:
        return list(json.loads(self.files or "[]"))

    @property
    def message(self) -> str:
        return f"{self.subject or ''}\n{self.body or ''}"


_SELECT = f"SELECT {sql.columns(CommitRow._fields, 'c')} FROM commits c"


def select(db: Journal, rest: str, *parameters: object) -> list[CommitRow]:
    """Load the commits that the rest of a query, from its WHERE on, chooses."""
    return sql.rows(db, CommitRow, f"{_SELECT} {rest}", *parameters)


def _mark_where(db: Journal, condition: str, *parameters: object) -> None:
    """Mark the commits that meet the condition as changed."""
    for commit, repo in db.execute(
        f"SELECT id, repo FROM commits WHERE {condition}", parameters
    ).fetchall():
        changes.mark(db, Subject.COMMIT, repo, [commit])


def get(db: Journal, commit: int) -> CommitRow | None:
    return sql.first(db, CommitRow, f"{_SELECT} WHERE id = ?", commit)


def find(db: Journal, repo: str, sha: str) -> CommitRow | None:
    return sql.first(db, CommitRow, f"{_SELECT} WHERE repo = ? AND sha = ?", repo, sha)


def with_ids(db: Journal, commits: Iterable[int]) -> list[CommitRow]:
    return select(db, f"WHERE id IN {LISTED}", sql.listed(commits))


def earlier_versions(db: Journal, commit: CommitRow) -> list[CommitRow]:
    """List the commits that amends and rebases have turned into this one, earliest first."""
    # An amend can be undone into the very same commit, so the chain may be a loop.
    rest = """
        WHERE id IN (
            WITH RECURSIVE versions (id, sha) AS (
                SELECT ?1, ?3 UNION SELECT old.id, old.sha FROM versions v
                CROSS JOIN rewrites r ON r.repo = ?2 AND r.new = v.sha
                CROSS JOIN commits old ON old.repo = ?2 AND old.sha = r.old AND old.replaced
            ) SELECT id FROM versions
        ) AND id != ?1 ORDER BY at, id"""
    return select(db, rest, commit.id, commit.repo, commit.sha)


def with_later_versions(db: Journal, commits: Iterable[int]) -> list[int]:
    """Add the commits that amends and rebases have turned these into."""
    query = f"""
        WITH RECURSIVE versions (id) AS (
            SELECT value FROM {LISTED}
            UNION SELECT new.id FROM versions CROSS JOIN commits old USING (id)
            CROSS JOIN rewrites r ON r.repo = old.repo AND r.old = old.sha AND old.replaced
            CROSS JOIN commits new ON new.repo = r.repo AND new.sha = r.new
        ) SELECT id FROM versions"""
    return sql.values(db, query, sql.listed(commits))


def first_made(db: Journal, commit: CommitRow) -> int:
    """Give the time of the commit's first version, at which it is shown."""
    return min(version.at for version in (commit, *earlier_versions(db, commit)))


def of_turn(db: Journal, repo: str, turn: int) -> list[CommitRow]:
    """List the commits that the turn ran git for, in all their later versions too."""
    own = sql.values(db, "SELECT id FROM commits WHERE turn = ? AND +repo = ?", turn, repo)
    return sorted(with_ids(db, with_later_versions(db, own)), key=lambda row: row.at)


def of_session(db: Journal, session: int) -> list[CommitRow]:
    return select(db, "WHERE session = ? ORDER BY at", session)


def erased(db: Journal, repo: str) -> list[CommitRow]:
    """List the commits that were forgotten, and those that a string was erased from."""
    changed = "forgotten OR instr(subject || body || files, ?)"
    return select(db, f"WHERE repo = ? AND ({changed})", repo, ERASED)


def plain_since(db: Journal, repo: str, since: int, but_by: list[str]) -> list[CommitRow]:
    """List the later commits that `git commit` made, but for those that these agents made."""
    query = f"""
        SELECT id FROM commits WHERE repo = ? AND at > ? AND action IN ('commit', 'amend')
        AND NOT EXISTS (
            SELECT 1 FROM sessions s WHERE s.id = commits.session AND s.agent IN {LISTED}
        )"""
    return with_ids(db, sql.values(db, query, repo, since, sql.listed(but_by)))


def times_of_unhooked(db: Journal, repo: str, since: int, but_by: list[str]) -> list[int]:
    """List the times of plain commits that no hook saw, but for those that these agents made."""
    return sorted(each.at for each in plain_since(db, repo, since, but_by) if not each.hooked)


def add(db: Journal, where: WhereMade, sha: str, action: str, merged: str | None = None) -> None:
    """Store a commit that was made here. What a hook has said about it stands."""
    statement = """
        INSERT INTO commits (repo, at, worktree, branch, sha, action, merged_name)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (repo, sha) DO UPDATE
        SET action = excluded.action, merged_name = excluded.merged_name
        WHERE action IS NULL OR action = ?"""
    if sql.run(db, statement, *where, sha, action, merged, UNVERIFIED_MERGE):
        _mark_where(db, "repo = ? AND sha = ?", where.repo, sha)


def add_hooked(
    db: Journal, where: WhereMade, sha: str, session: int | None, action: str | None = None
) -> None:
    """Store a commit that a git hook reported. Of post-merge, only a fresh merge is believed."""
    statement = """
        INSERT INTO commits (repo, at, worktree, branch, sha, session, action, hooked)
        VALUES (?, ?, ?, ?, ?, ?, ?, 1)
        ON CONFLICT (repo, sha) DO UPDATE
        SET at = excluded.at, hooked = 1, worktree = excluded.worktree,
            session = coalesce(excluded.session, session)
        WHERE NOT hooked AND (
            excluded.action IS NULL
            OR (action = 'merge' AND branch IS excluded.branch AND excluded.at - at < ?)
        )"""
    if sql.run(db, statement, *where, sha, session, action, MERGE_HOOK_DELAY):
        _mark_where(db, "repo = ? AND sha = ?", where.repo, sha)


def put(db: Journal, row: CommitRow) -> int:
    """Store the whole row, as a new one if its id is 0, and return its id."""
    names = sql.columns(CommitRow._fields[1:])
    marks = ", ".join("?" * len(row[1:]))
    if not row.id:
        commit = sql.insert(db, f"INSERT INTO commits ({names}) VALUES ({marks})", *row[1:])
        row = row._replace(id=commit)
    else:
        sql.run(db, f"UPDATE commits SET ({names}) = ({marks}) WHERE id = ?", *row[1:], row.id)
    changes.mark(db, Subject.COMMIT, row.repo, [row.id])
    return row.id


def any_starts_with(db: Journal, repo: str, start: str) -> bool:
    query = "SELECT 1 FROM commits WHERE repo = ?1 AND sha >= ?2 AND sha < ?2 || 'g'"
    return sql.exists(db, query, repo, start)


def in_both(db: Journal, repo: str, other: str) -> list[int]:
    query = (
        "SELECT id FROM commits WHERE repo = ? AND sha IN (SELECT sha FROM commits WHERE repo = ?)"
    )
    return sql.values(db, query, repo, other)


def delete(db: Journal, commit: int) -> None:
    _mark_where(db, "id = ?", commit)
    sql.run(db, "DELETE FROM commits WHERE id = ?", commit)


def move_to_turn(db: Journal, source: int, target: int) -> None:
    _mark_where(db, "turn = ?", source)
    sql.run(db, "UPDATE commits SET turn = ? WHERE turn = ?", target, source)


def move_to_session(db: Journal, source: int, target: int) -> None:
    _mark_where(db, "session = ?", source)
    sql.run(db, "UPDATE commits SET session = ? WHERE session = ?", target, source)


def mark_forgotten(db: Journal, commits: Iterable[int]) -> None:
    """Erase all but the commits' ids, which keep the reflog from bringing them back."""
    statement = f"""
        UPDATE commits SET subject = '', body = '', author = '', parents = '', files = '[]',
            patch = NULL, lines = NULL, merged_name = NULL, turn = NULL, added = NULL,
            forgotten = 1
        WHERE id IN {LISTED}"""
    listed = sql.listed(commits)
    sql.run(db, statement, listed)
    _mark_where(db, f"id IN {LISTED}", listed)
