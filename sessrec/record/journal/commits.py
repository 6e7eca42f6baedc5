"""The commits that are on record. A row is at first only an id, until git is asked about it."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record.journal import changes, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.sql import ERASED, LISTED, Journal

# post-merge also fires when HEAD only moves to a commit that somebody else made.
UNVERIFIED_MERGE = "unverified merge"
IMPORTED = "imported"  # The action of a commit that `import` found by its lines.
MERGE_HOOK_DELAY = 600 * SECOND  # An editor may be open between a merge's time and its hook.


class Sighting(NamedTuple):
    """Where and when a commit was seen to be made."""

    repo: str
    at: int
    worktree: str
    branch: str | None


class Origin(NamedTuple):
    """When a commit is shown as made, and by whom. An amend or a rebase passes this on."""

    at: int | None
    session: int | None
    turn: int | None


class Description(NamedTuple):
    """What git says of a commit, redacted."""

    subject: str
    body: str
    author: str
    parents: Iterable[str]
    files: list[str]


class CommitRow(NamedTuple):
    id: int
    repo: str
    sha: str
    at: int
    worktree: str
    branch: str | None
    action: str | None  # As the reflog has it. None in a repo that keeps no reflog.
    hooked: bool
    session: int | None  # With `turn`, who made this very commit.
    turn: int | None
    shown_at: int | None  # These three are its Origin.
    shown_session: int | None
    shown_turn: int | None
    replaced: bool
    subject: str | None  # None until git has been asked, like the next four.
    body: str | None
    author: str | None
    parents: str | None
    files: str | None
    merged_name: str | None  # What the reflog says was merged.
    squashed: int | None  # The commit that this one is inferred to squash.
    forgotten: bool

    @property
    def origin(self) -> Origin:
        return Origin(self.shown_at, self.shown_session, self.shown_turn)

    @property
    def parent_shas(self) -> list[str]:
        return (self.parents or "").split()

    @property
    def paths(self) -> list[str]:
        return list(json.loads(self.files or "[]"))

    @property
    def message(self) -> str:
        return f"{self.subject or ''}\n{self.body or ''}"


class BranchDiff(NamedTuple):
    """A branch's whole diff at one of its commits, by which a squash merge is recognised."""

    commit: int
    patch: str  # A digest.
    lines: bytes | None  # Checksums of the added lines. Only the branch's newest commit has them.


_SELECT = f"SELECT {sql.columns(CommitRow._fields, 'c')} FROM commits c"


def _rows(db: Journal, rest: str, *parameters: object) -> list[CommitRow]:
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
    return _rows(db, f"WHERE id IN {LISTED}", sql.listed(commits))


def rewritten_into(db: Journal, repo: str, sha: str) -> list[CommitRow]:
    """The commits that an amend or a rebase turned into this one, earliest first."""
    joined = "JOIN rewrites r ON r.repo = c.repo AND r.old = c.sha"
    return _rows(db, f"{joined} WHERE r.repo = ? AND r.new = ? ORDER BY c.shown_at", repo, sha)


def rewritten_from(db: Journal, repo: str, sha: str) -> list[CommitRow]:
    """The described commits that this one was turned into."""
    joined = "JOIN rewrites r ON r.repo = c.repo AND r.new = c.sha"
    return _rows(db, f"{joined} WHERE r.repo = ? AND r.old = ? AND c.subject NOT NULL", repo, sha)


def undescribed(db: Journal, repo: str) -> list[CommitRow]:
    return _rows(db, "WHERE repo = ? AND subject IS NULL ORDER BY at, id", repo)


def of_turn(db: Journal, repo: str, turn: int) -> list[CommitRow]:
    """Those that the turn made or is shown as making, replaced ones too."""
    return _rows(db, "WHERE (turn = ?1 OR shown_turn = ?1) AND +repo = ?2 ORDER BY at", turn, repo)


def of_session(db: Journal, session: int) -> list[CommitRow]:
    return _rows(db, "WHERE session = ? ORDER BY at", session)


def of_session_since(db: Journal, repo: str, session: int, since: int) -> list[CommitRow]:
    return _rows(db, "WHERE repo = ? AND at >= ? AND session = ?", repo, since, session)


def current_since(db: Journal, repo: str, since: int) -> list[CommitRow]:
    return _rows(db, "WHERE repo = ? AND at >= ? AND NOT replaced AND NOT forgotten", repo, since)


def on_branch_until(db: Journal, repo: str, branch: str | None, until: int) -> list[CommitRow]:
    return _rows(db, "WHERE repo = ? AND at <= ? AND branch = ?", repo, until, branch)


def has_any_on_branch(db: Journal, repo: str, branch: str) -> bool:
    return sql.exists(db, "SELECT 1 FROM commits WHERE repo = ? AND branch = ?", repo, branch)


def last_with_file(db: Journal, repo: str, worktree: str, path: str, at: int) -> CommitRow | None:
    """The worktree's last commit of the file before `at`. Rebases and squashes only copy."""
    query = f"""
        {_SELECT} WHERE repo = ? AND at < ? AND worktree = ? AND instr(files, ?)
        AND action IS NOT 'rebase' AND squashed IS NULL ORDER BY at DESC LIMIT 1"""
    return sql.first(db, CommitRow, query, repo, at, worktree, json.dumps(path))


def branches_given_edits(db: Journal, repo: str, turn: int, until: int) -> list[str | None]:
    """The branches on which a file that the turn changed was committed, up to `until`."""
    query = """
        SELECT c.branch FROM events e, commits c, json_each(c.files) f
        WHERE e.turn = ? AND e.kind IN ('edit', 'changed')
        AND c.repo = ? AND c.at BETWEEN e.at AND ? AND f.value = e.text"""
    return sql.values(db, query, turn, repo, until)


def hook_saw_one(db: Journal, session: int, since: int, until: int) -> bool:
    query = "SELECT 1 FROM commits WHERE session = ? AND at BETWEEN ? AND ? AND hooked"
    return sql.exists(db, query, session, since, until)


def erased(db: Journal, repo: str) -> list[CommitRow]:
    """Those that were forgotten, and those that a string was erased from."""
    changed = "forgotten OR instr(subject || body || files, ?)"
    return _rows(db, f"WHERE repo = ? AND ({changed})", repo, ERASED)


def branch_diffs_since(db: Journal, repo: str, since: int) -> list[BranchDiff]:
    """Latest first."""
    query = """
        SELECT id, patch, lines FROM commits WHERE repo = ? AND patch IS NOT NULL AND at > ?
        ORDER BY at DESC"""
    return sql.rows(db, BranchDiff, query, repo, since)


def times_of_unhooked(db: Journal, repo: str, since: int, but_by: list[str]) -> list[int]:
    """Of plain commits that only the reflog told of, but for those that these agents made."""
    query = f"""
        SELECT at FROM commits
        WHERE repo = ? AND at > ? AND NOT hooked AND action IN ('commit', 'amend')
        AND NOT EXISTS (
            SELECT 1 FROM sessions s WHERE s.id = commits.session AND s.agent IN {LISTED}
        ) ORDER BY at"""
    return sql.values(db, query, repo, since, sql.listed(but_by))


def add(db: Journal, where: Sighting, sha: str, action: str, merged: str | None = None) -> None:
    """A commit known to have been made here. What a hook said about it stands."""
    statement = """
        INSERT INTO commits (repo, at, worktree, branch, sha, action, merged_name)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (repo, sha) DO UPDATE
        SET action = excluded.action, merged_name = excluded.merged_name
        WHERE action IS NULL OR action = ?"""
    if sql.run(db, statement, *where, sha, action, merged, UNVERIFIED_MERGE):
        _mark_where(db, "repo = ? AND sha = ?", where.repo, sha)


def add_hooked(
    db: Journal, where: Sighting, sha: str, session: int | None, action: str | None = None
) -> None:
    """A commit that a git hook reported. Of post-merge, only a merge just made is believed."""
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
    """As a backup has it. Returns its id."""
    names = sql.columns(CommitRow._fields[1:])
    marks = ", ".join("?" * len(row[1:]))
    if not row.id:
        commit = sql.insert(db, f"INSERT INTO commits ({names}) VALUES ({marks})", *row[1:])
        row = row._replace(id=commit)
    else:
        sql.run(db, f"UPDATE commits SET ({names}) = ({marks}) WHERE id = ?", *row[1:], row.id)
    changes.mark(db, Subject.COMMIT, row.repo, [row.id])
    return row.id


def every(db: Journal) -> Iterator[CommitRow]:
    """A squash comes after the commit that it squashes."""
    for row in db.execute(f"{_SELECT} WHERE subject IS NOT NULL ORDER BY squashed IS NOT NULL, id"):
        yield CommitRow(*row)


def branch_diff_of(db: Journal, commit: int) -> tuple[str | None, bytes | None]:
    [(patch, lines)] = db.execute("SELECT patch, lines FROM commits WHERE id = ?", (commit,))
    return patch, lines


def fill_in_branch_diff(db: Journal, commit: int, patch: str, lines: bytes | None) -> None:
    statement = "UPDATE commits SET patch = ?, lines = ? WHERE id = ? AND patch IS NULL"
    sql.run(db, statement, patch, lines, commit)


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


def describe(db: Journal, commit: int, said: Description) -> None:
    statement = """
        UPDATE commits SET (subject, body, author, parents, files) = (?, ?, ?, ?, ?) WHERE id = ?"""
    parents = " ".join(said.parents)
    files = json.dumps(said.files)
    sql.run(db, statement, said.subject, said.body, said.author, parents, files, commit)
    _mark_where(db, "id = ?", commit)


def set_replaced(db: Journal, repo: str, sha: str, replaced: bool) -> None:
    statement = "UPDATE commits SET replaced = ? WHERE repo = ? AND sha = ?"
    sql.run(db, statement, replaced, repo, sha)
    _mark_where(db, "repo = ? AND sha = ?", repo, sha)


def set_maker(db: Journal, commit: int, session: int, turn: int, at: int) -> None:
    """A hook's time stands, since it is the more exact."""
    statement = """
        UPDATE commits SET session = ?, turn = ?, at = iif(hooked, at, ?) WHERE id = ?"""
    sql.run(db, statement, session, turn, at, commit)
    _mark_where(db, "id = ?", commit)


def set_origin(
    db: Journal, commit: int, turn: int | None, squashed: int | None, origin: Origin
) -> None:
    statement = """
        UPDATE commits SET (turn, squashed, shown_at, shown_session, shown_turn) = (?, ?, ?, ?, ?)
        WHERE id = ?"""
    sql.run(db, statement, turn, squashed, *origin, commit)


def set_squashed(db: Journal, repo: str, sha: str, source: int) -> None:
    statement = "UPDATE commits SET squashed = ? WHERE repo = ? AND sha = ?"
    sql.run(db, statement, source, repo, sha)
    _mark_where(db, "repo = ? AND sha = ?", repo, sha)


def set_branch_diff(db: Journal, commit: CommitRow, patch: str | None, lines: bytes) -> None:
    older = "UPDATE commits SET lines = NULL WHERE repo = ? AND branch = ? AND patch IS NOT NULL"
    sql.run(db, older, commit.repo, commit.branch)
    sql.run(db, "UPDATE commits SET patch = ?, lines = ? WHERE id = ?", patch, lines, commit.id)


def move_to_turn(db: Journal, source: int, target: int) -> None:
    _mark_where(db, "turn = ?", source)
    sql.run(db, "UPDATE commits SET turn = ? WHERE turn = ?", target, source)


def move_to_session(db: Journal, source: int, target: int) -> None:
    _mark_where(db, "session = ?", source)
    sql.run(db, "UPDATE commits SET session = ? WHERE session = ?", target, source)


def move_after_parents(db: Journal, commits: Iterable[int]) -> None:
    """Put each commit's time after its parent's, which a reflog's whole seconds may not show."""
    query = f"""
        SELECT id FROM commits WHERE id IN {LISTED} AND NOT hooked AND parents != ''
        ORDER BY at / ?, id"""
    statement = """
        UPDATE commits AS c SET at = coalesce((
            SELECT max(p.at) + 1 FROM commits p
            WHERE p.repo = c.repo AND p.at BETWEEN c.at AND c.at + ?2
            AND (instr(c.parents, p.sha) OR p.id = c.squashed)
        ), at) WHERE id = ?1"""
    for commit in sql.values(db, query, sql.listed(commits), SECOND):
        sql.run(db, statement, commit, 2 * SECOND)


def made_during(db: Journal, turn: int) -> list[int]:
    """List the commits that the turn may have made. A commit can be stored before its turn."""
    query = """
        SELECT c.id FROM turns t JOIN commits c USING (session)
        WHERE t.id = ?1 AND c.turn IS NOT ?1 AND c.hooked
        AND (c.turn IS NULL OR c.at BETWEEN t.started AND t.ended)"""
    return sql.values(db, query, turn)


def mark_forgotten(db: Journal, commits: Iterable[int]) -> None:
    """The id stays, so that the reflog can't bring the commit back."""
    statement = f"""
        UPDATE commits SET subject = '', body = '', author = '', parents = '', files = '[]',
            patch = NULL, lines = NULL, merged_name = NULL, turn = NULL, shown_turn = NULL,
            forgotten = 1
        WHERE id IN {LISTED}"""
    listed = sql.listed(commits)
    sql.run(db, statement, listed)
    _mark_where(db, f"id IN {LISTED}", listed)
