"""Matching the commits that are on record to the edits that they may carry."""

from sessrec.base.clock import SECOND
from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.commits.carried_lines import LONGEST_WAIT, NEW_EDITS, is_near, store
from sessrec.record.context import RepoContext


def match_new(context: RepoContext, new_commits: list[Commit]) -> None:
    """Match the new commits, and those made soon after an edit that has only now been reported."""
    db, repo = context.db, context.repo
    commits = {commit.sha: commit for commit in new_commits}
    new_edits = journal.events.with_ids(db, NEW_EDITS.take(db, repo.id))
    times = sorted(edit.at - (edit.duration or 0) for edit in new_edits if edit.changed_a_file)
    if times:
        later = "WHERE repo = ? AND at >= ? AND NOT replaced AND NOT forgotten"
        shas = set()
        for row in journal.commits.select(db, later, repo.id, times[0] - SECOND):
            made = journal.commits.first_made(db, row)
            if row.squashed or is_near(times, made, row.at, LONGEST_WAIT):
                shas.add(row.sha)
        commits |= history.commits(repo.top, shas - commits.keys(), files=False)
    if commits and journal.lines.first_edit_at(db, repo.id) is not None:
        # Late, since most turns make no commit.
        from sessrec.record.commits.commit_matcher import CommitMatcher

        for commit, carried in CommitMatcher(context, repo.top).match(commits.values()):
            store(context, commit.sha, carried)
