"""Manual recordings: `sessrec start NAME` sends a worktree's work to NAME."""

import time

from sessrec.git.checkouts import checkout_at
from sessrec.git.refs import current_branch
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.branches import BranchAt
from sessrec.record.journal.recordings import Recording
from sessrec.views.filing.renames import name_now


def start(
    context: RepoContext,
    worktree: str,
    name: str,
    at: int,
    branch: str | None,
    from_file: bool = False,
) -> None:
    db, repo = context.db, context.repo.id
    feature_branch = None if context.is_trunk(branch) else branch
    journal.recordings.stop(db, repo, worktree, at)
    journal.recordings.start(db, repo, worktree, name, at, feature_branch, from_file)


def _end_if_left(context: RepoContext, recording: Recording) -> None:
    db, repo = context.db, context.repo.id
    now = time.time_ns()
    top = context.top_of(recording.worktree)
    sightings = journal.branches.of_worktree(db, repo, recording.worktree, recording.watched)
    if top:
        sightings.append(BranchAt(now, current_branch(checkout_at(top))))
    renames = journal.branches.renames(db, repo)
    last = BranchAt(recording.watched, recording.branch)
    for seen in sightings:
        if seen.branch is None or context.is_trunk(seen.branch):
            continue
        name = name_now(renames, seen.branch, seen.at)
        if last.branch and name_now(renames, last.branch, last.at) != name:
            journal.recordings.stop(db, repo, recording.worktree, seen.at)
            return
        if seen.at != now:  # Only work on a branch ties the recording to it.
            last = seen
    journal.recordings.set_branch(db, recording.id, last.branch, last.at)
    if top is None and context.is_on_disk:
        journal.recordings.stop(db, repo, recording.worktree, now)


def end_those_left(context: RepoContext) -> None:
    """End each recording whose worktree has gone from one feature branch to another, or is gone."""
    for recording in journal.recordings.all_running(context.db, context.repo.id):
        _end_if_left(context, recording)
