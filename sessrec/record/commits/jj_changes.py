"""Recording the commits that jj makes in a colocated repo.

jj runs no hooks, and its reflog entries don't say what happened. So the repo is compared with the
record. Each change that has a description, but for the working copy, is one commit on record.
"""

import re
from collections import defaultdict

from sessrec.base.clock import SECOND
from sessrec.base.patterns import lazy_pattern
from sessrec.git import history, jj, refs
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.commits import squashes
from sessrec.record.commits.commands import CommandRun
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE
from sessrec.record.journal.commits import BY_JJ, CommitRow, WhereMade

_RUNS_JJ = lazy_pattern(r"\bjj\s")


def _bookmarks(context: RepoContext, commits: list[Commit]) -> dict[str, str]:
    """Give each unmerged commit the nearest bookmark above it, or else that of its parent.

    A bookmark doesn't move along with new commits, as a branch does. Parents must come first.
    """
    top = context.repo.top
    stacks = {}
    for name in refs.unmerged_branches(top, context.trunk_refs):
        if not context.is_trunk(name):
            stacks[name] = history.rev_list(top, f"refs/heads/{name}", "--not", *context.trunk_refs)
    found: dict[str, str] = {}
    for name in sorted(stacks, key=lambda name: len(stacks[name]), reverse=True):
        found |= dict.fromkeys(stacks[name], context.clean(name))
    for commit in commits:
        if commit.parents and commit.parents[0] in found:
            found.setdefault(commit.sha, found[commit.parents[0]])
    return found


def _added_lines(context: RepoContext, commit: Commit) -> set[tuple[str | None, bytes]]:
    from sessrec.git import patches  # Late, since every turn loads this module.

    lines = set()
    for patch in patches.of_commits(context.repo.top, [commit.sha], LARGEST_FILE):
        for file in patch.files:
            lines |= {(file.path, line) for hunk in file.added for line in hunk}
    return lines


def _was_squashed_into(context: RepoContext, gone: Commit, commit: Commit) -> bool:
    if commit.committed < gone.committed or set(gone.files).isdisjoint(commit.files):
        return False
    if history.same_tree(context.repo.top, gone.sha, commit.sha):
        return True
    lines = _added_lines(context, gone)
    return bool(lines) and lines <= _added_lines(context, commit)


class _Comparison:
    def __init__(self, context: RepoContext, last_read: int) -> None:
        self._context = context
        self._last_read = last_read
        top, since = context.repo.top, context.repo.since
        self._change_ids = jj.change_ids(top, since)
        in_git = history.commits(top, self._change_ids)
        self._commits = [in_git[sha] for sha in reversed(self._change_ids)]
        self._bookmarks = _bookmarks(context, self._commits)
        self._head = history.resolve(top, "HEAD")

        def under(*tips: str) -> set[str]:
            return set(history.rev_list(top, f"--max-age={since}", *tips))

        self._live = under("HEAD", "--branches")
        self._on_remotes = under("--remotes")
        self._before_first_sync = under(*context.repo.baseline) if context.repo.baseline else set()
        entries = refs.reflogs(top, ["HEAD"]).get("HEAD", [])
        self._last_as_head = {entry.sha: position for position, entry in enumerate(entries)}

    def _row(self, commit: Commit) -> CommitRow | None:
        return journal.commits.find(self._context.db, self._context.repo.id, commit.sha)

    def _where(self, commit: Commit) -> WhereMade:
        at = commit.committed * SECOND
        if commit.committed == self._last_read // SECOND:
            at = self._last_read  # The last reading didn't see it, so it came afterwards.
        return WhereMade(self._context.repo.id, at, "", self._bookmarks.get(commit.sha))

    def _is_working_copy(self, commit: Commit) -> bool:
        """Tell the working copy from HEAD's other children: git sees its files as changed."""
        if commit.parents[:1] != (self._head,):
            return False
        changed = self._context.dirty_paths(self._context.repo.top)
        return not commit.files or not set(commit.files).isdisjoint(changed)

    def _is_users_checkpoint(self, commit: Commit) -> bool:
        is_by_jj = self._change_ids[commit.sha] is not None
        if not is_by_jj or not commit.subject or commit.sha in self._before_first_sync:
            return False
        # jj has its own setting for the user's address, which git may never have heard of.
        if commit.sha not in self._on_remotes and commit.author_email == commit.committer_email:
            return True
        return self._context.is_users(commit.author, commit.author_email)

    def _current(self, versions: list[Commit]) -> Commit | None:
        """Choose a change's version: that under HEAD or a bookmark, or the last that was HEAD."""
        live = [version for version in versions if version.sha in self._live]
        if live:
            return None if self._is_working_copy(live[-1]) else live[-1]
        visited = [version for version in versions if version.sha in self._last_as_head]
        return max(visited, key=lambda version: self._last_as_head[version.sha], default=None)

    def _replace(self, old: Commit, new: Commit) -> None:
        db = self._context.db
        row = self._row(old)
        if row and not row.replaced:
            journal.rewrites.add(db, self._where(new), "amend", [(old.sha, new.sha)])
            journal.commits.put(db, row._replace(replaced=True))

    def _store(self, commit: Commit, versions: list[Commit]) -> bool:
        """Make this version the one on record. Return whether it is new there."""
        db = self._context.db
        row = self._row(commit)
        older = [each for each in versions if each is not commit and each.sha not in self._live]
        known = [each for each in map(self._row, older) if each]
        if row is None and not known and not self._is_users_checkpoint(commit):
            return False
        if row and self._change_ids[commit.sha] is None and not known:
            return False  # Git made it, and jj has not touched it.
        where = self._where(commit)
        if row is None:
            # A bookmark that is merged or deleted still names the work.
            branch = where.branch or next((each.branch for each in known if each.branch), None)
            journal.commits.add(db, where._replace(branch=branch), commit.sha, BY_JJ)
        elif row.replaced and commit.sha in self._live:  # As after `jj undo`.
            journal.commits.put(db, row._replace(replaced=False))
        elif row.action == BY_JJ and where.branch not in (None, row.branch) and not row.forgotten:
            row = row._replace(branch=where.branch)
            journal.commits.put(db, row)
            squashes.keep_fingerprints(self._context, [row])
        for version in older:
            self._replace(version, commit)
        return row is None

    def store_all(self) -> None:
        changes = defaultdict(list)
        for commit in self._commits:
            change_id = self._change_ids[commit.sha] or jj.implied_change_id(commit.sha)
            changes[change_id].append(commit)
        new = []
        left_behind = []
        for versions in changes.values():
            current = self._current(versions)
            if current is None:
                continue
            if self._store(current, versions) and current.sha in self._live:
                new.append(current)
            if current.sha not in self._live:
                left_behind.append(current)
        for gone in left_behind:
            for commit in new:
                if _was_squashed_into(self._context, gone, commit):
                    self._replace(gone, commit)


def read(context: RepoContext, last_read: int) -> None:
    """Put jj's new commits on record, each in the place of its earlier versions."""
    _Comparison(context, last_read).store_all()


def store_makers(context: RepoContext, runs: list[CommandRun]) -> None:
    """Give each of jj's commits the turn whose jj command spelled out its subject."""
    unclaimed = "WHERE repo = ? AND action = ? AND session IS NULL AND subject != '' AND at >= ?"
    for run in runs:
        if not _RUNS_JJ.search(run.text):
            continue
        start = run.start // SECOND * SECOND
        for row in journal.commits.select(context.db, unclaimed, context.repo.id, BY_JJ, start):
            if re.search(rf"""(?:["'=]|-m\s+){re.escape(row.subject or "")}(?!\w)""", run.text):
                made = row._replace(session=run.event.session, turn=run.event.turn)
                journal.commits.put(context.db, made._replace(at=max(row.at, run.end)))
