"""Filling in the commits that are only an id so far, with what git says of them."""

import json
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.commits import erased
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import IMPORTED, MERGE_HOOK_DELAY, UNVERIFIED_MERGE, CommitRow


class NewCommit(NamedTuple):
    row: CommitRow
    commit: Commit


def _was_made_here(context: RepoContext, row: CommitRow, commit: Commit, has_reflog: bool) -> bool:
    if row.action != UNVERIFIED_MERGE:
        return True
    # The reflog has verified every true merge by now. Without one, the commit has to show it.
    if has_reflog or len(commit.parents) < 2:
        return False
    is_fresh = row.at - commit.committed * SECOND < MERGE_HOOK_DELAY
    return is_fresh and context.is_users("", commit.committer_email)


def _earlier_versions(context: RepoContext, row: CommitRow, commit: Commit) -> list[CommitRow]:
    rest = "WHERE repo = ?1 AND sha IN (SELECT old FROM rewrites WHERE repo = ?1 AND new = ?2)"
    versions = journal.commits.select(context.db, rest, row.repo, row.sha)
    # A commit that no reflog speaks of may be a cherry-pick too.
    if row.action in ("cherry-pick", IMPORTED, None):
        versions += erased.picked_from(context.db, context.repo, commit)
    return versions


def _described(
    context: RepoContext, row: CommitRow, commit: Commit, earlier: list[CommitRow]
) -> CommitRow:
    # Redacted as one text, since a secret can run from the subject into the body.
    message = context.clean(f"{commit.subject}\n{commit.body}")
    subject, _, body = erased.as_erased(message, earlier).partition("\n")
    files = [context.clean_path(path) for path in commit.files]
    return row._replace(
        subject=subject,
        body=body,
        author=context.clean(commit.author),
        parents=" ".join(commit.parents),
        files=json.dumps(files),
    )


def describe_new(context: RepoContext, has_reflog: bool) -> list[NewCommit]:
    """Describe the commits that are only an id so far, and return them, oldest first."""
    db = context.db
    undescribed = "WHERE repo = ? AND subject IS NULL ORDER BY at, id"
    waiting = journal.commits.select(db, undescribed, context.repo.id)
    in_git = history.commits(context.repo.top, [row.sha for row in waiting])
    cutoffs = journal.cutoffs.in_force(db)
    described = []
    for row in waiting:
        commit = in_git.get(row.sha)
        # A commit that was never shown gets no tombstone, which would erase it on other machines.
        is_cut_off = any(cutoff.covers(row.repo, row.at) for cutoff in cutoffs)
        if commit is None or is_cut_off or not _was_made_here(context, row, commit, has_reflog):
            journal.commits.delete(db, row.id)
            continue
        earlier = _earlier_versions(context, row, commit)
        if any(version.forgotten for version in earlier):
            journal.commits.mark_forgotten(db, [row.id])
            continue
        journal.commits.put(db, _described(context, row, commit, earlier))
        described.append(NewCommit(row, commit))
    return described
