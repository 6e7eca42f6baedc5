"""Commits in the journal: noting them, asking git about them, and replacing rewritten ones."""

import json
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.git import history
from sessrec.record import erased_commits
from sessrec.record.journal import Journal, Row, first, rows, run, value
from sessrec.record.site import Site

# post-merge also fires when HEAD only moves to a commit that somebody else made.
UNVERIFIED_MERGE = "unverified merge"
BLANK_COMMIT = (
    "subject = '', body = '', author = '', parents = '', files = '[]', patch = NULL, lines = NULL,"
    " merged_name = NULL, turn = NULL, shown_turn = NULL, forgotten = 1, dirty = 0"
)
_MERGE_HOOK_DELAY = 600 * SECOND  # An editor may be open between a merge's time and its hook.


class Sighting(NamedTuple):
    repo: str
    at: int
    worktree: str
    branch: str | None


def find(db: Journal, repo: str, sha: str) -> Row | None:
    return first(db, "SELECT * FROM commits WHERE repo = ? AND sha = ?", repo, sha)


def rewritten_into(db: Journal, repo: str, sha: str) -> list[Row]:
    """The commits that an amend or a rebase turned into this one, earliest first."""
    joined = "rewrites r JOIN commits c ON c.repo = r.repo AND c.sha = r.old"
    query = f"SELECT c.* FROM {joined} WHERE r.repo = ? AND r.new = ? ORDER BY c.shown_at"
    return rows(db, query, repo, sha)


def add(db: Journal, where: Sighting, sha: str, action: str, merged: str | None = None) -> None:
    """A commit known to have been made here. What a hook said about it stands."""
    run(
        db,
        "INSERT INTO commits (repo, at, worktree, branch, sha, action, merged_name)"
        " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (repo, sha) DO UPDATE SET"
        " action = excluded.action, merged_name = excluded.merged_name, dirty = 1"
        " WHERE action IS NULL OR action = ?",
        *where,
        sha,
        action,
        merged,
        UNVERIFIED_MERGE,
    )


def add_hooked(
    db: Journal, where: Sighting, sha: str, session: int | None, action: str | None = None
) -> None:
    run(
        db,
        "INSERT INTO commits (repo, at, worktree, branch, sha, session, action, hooked)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, 1) ON CONFLICT (repo, sha) DO UPDATE SET"
        " at = excluded.at, hooked = 1,"
        " worktree = excluded.worktree, session = coalesce(excluded.session, session), dirty = 1"
        " WHERE NOT hooked AND (excluded.action IS NULL OR (action = 'merge' AND branch IS"
        " excluded.branch AND excluded.at - at < ?))",
        *where,
        sha,
        session,
        action,
        _MERGE_HOOK_DELAY,
    )


def add_rewrites(db: Journal, where: Sighting, kind: str, pairs: Iterable[tuple[str, str]]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO rewrites (repo, at, worktree, branch, kind, old, new)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(*where, kind, old, new) for old, new in pairs if old != new],
    )


def _descends_from(new: history.Commit, old: history.Commit) -> bool:
    """Git reports a skipped pick as rewritten to whatever HEAD then was."""
    same_author = (old.authored, old.author_email) == (new.authored, new.author_email)
    return same_author or old.subject == new.subject


def _replace(
    site: Site, rewrite: Row, olds: list[str], described: dict[str, history.Commit]
) -> None:
    new = described.get(rewrite["new"])
    if new is None:
        return
    related = any(_descends_from(new, described[old]) for old in olds if old in described)
    if rewrite["kind"] == "rebase" and not related:
        return
    known = [row for old in olds if (row := find(site.db, site.id, old))]
    if rewrite["kind"] == "rebase" and not known and new.author_email != site.email:
        return
    worktree = known[0]["worktree"] if known else rewrite["worktree"]
    # A rebase of a detached HEAD names no branch.
    branch = rewrite["branch"] or (known[0]["branch"] if known else None)
    add(site.db, Sighting(site.id, rewrite["at"], worktree, branch), new.sha, rewrite["kind"])
    for row in known:
        run(site.db, "UPDATE commits SET replaced = 1, dirty = 1 WHERE id = ?", row["id"])
    run(
        site.db,
        "UPDATE commits SET replaced = 0, dirty = 1 WHERE repo = ? AND sha = ?",
        site.id,
        new.sha,
    )


def apply_rewrites(site: Site) -> None:
    waiting = rows(
        site.db, "SELECT * FROM rewrites WHERE repo = ? AND NOT applied ORDER BY id", site.id
    )
    described = history.commits(
        site.repo.top, (row[end] for row in waiting for end in ("old", "new"))
    )
    for _, group in groupby(waiting, key=lambda row: row["new"]):
        squashed = list(group)
        _replace(site, squashed[0], [row["old"] for row in squashed], described)
    run(site.db, "UPDATE rewrites SET applied = 1 WHERE repo = ? AND NOT applied", site.id)


def _merged_here(site: Site, row: Row, commit: history.Commit, has_reflog: bool) -> bool:
    # The reflog has verified every true merge by now. Without one, the commit has to show it.
    fresh = row["at"] - commit.committed * SECOND < _MERGE_HOOK_DELAY
    return (
        not has_reflog
        and fresh
        and len(commit.parents) > 1
        and commit.committer_email == site.email
    )


def describe(site: Site, has_reflog: bool) -> list[tuple[Row, history.Commit]]:
    """Fill in the commits that are only an id so far, and return them, oldest first."""
    query = "SELECT * FROM commits WHERE repo = ? AND dirty AND subject IS NULL ORDER BY at, id"
    waiting = rows(site.db, query, site.id)
    described = history.commits(site.repo.top, (row["sha"] for row in waiting))
    new = []
    for row in waiting:
        commit = described.get(row["sha"])
        unverified = row["action"] == UNVERIFIED_MERGE
        if commit is None or (unverified and not _merged_here(site, row, commit, has_reflog)):
            run(site.db, "DELETE FROM commits WHERE id = ?", row["id"])
            continue
        sources = rewritten_into(site.db, site.id, row["sha"])
        if row["action"] == "cherry-pick":
            sources += erased_commits.picked_from(site.db, site.repo, commit)
        cutoff = value(
            site.db, "SELECT 1 FROM cutoffs WHERE repo IN ('', ?) AND at > ?", site.id, row["at"]
        )
        if cutoff or any(source["forgotten"] for source in sources):
            run(site.db, f"UPDATE commits SET {BLANK_COMMIT} WHERE id = ?", row["id"])
            continue
        # Redacted as one text, since a secret can run from the subject into the body.
        subject, _, body = erased_commits.as_erased(
            site.clean(f"{commit.subject}\n{commit.body}"), sources
        ).partition("\n")
        run(
            site.db,
            "UPDATE commits SET (subject, body, author, parents, files) = (?, ?, ?, ?, ?)"
            " WHERE id = ?",
            subject,
            body,
            site.clean(commit.author),
            " ".join(commit.parents),
            json.dumps([site.clean(path) for path in commit.files]),
            row["id"],
        )
        new.append((row, commit))
    return new
