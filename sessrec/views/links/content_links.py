"""Linking commits to the edits whose lines they carry."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.base.text import encode
from sessrec.git import history, patches
from sessrec.git.history import Commit
from sessrec.git.patches import FilePatch
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE, gist, is_generated
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.lines import HashedEdit
from sessrec.views.links.edit_pool import EditPool
from sessrec.views.links.hunks import Arrival, Line
from sessrec.views.links.matching import FileMatcher

NEW_EDITS = Reader("links", Subject.EDIT)
LinesByEdit = Counter[HashedEdit]


class _Change(NamedTuple):
    commit: Commit
    branch: str | None
    parent_time: int
    removed: set[bytes]  # The gists of the lines that it takes out of any file.


class CommitMatcher:
    def __init__(self, context: RepoContext, top_of_commits: Path) -> None:
        self._context = context
        self._top = top_of_commits
        self._pool = EditPool(context.db, context.repo.id, top_of_commits)
        self._gists_at = lru_cache(maxsize=8)(self._read_gists_at)

    def lines_by_edit(self, commits: Iterable[Commit]) -> Iterator[tuple[Commit, LinesByEdit]]:
        """For each commit that changes a text file."""
        by_sha = {commit.sha: commit for commit in commits}
        if not by_sha:
            return
        others = _first_parents(by_sha.values()) - by_sha.keys()
        with_parents = by_sha | history.commits(self._top, others, files=False)
        for sha, files in patches.of_commits(self._top, by_sha, LARGEST_FILE):
            commit = by_sha[sha]
            row = journal.commits.find(self._context.db, self._context.repo.id, sha)
            parent = with_parents.get(commit.parents[0]) if commit.parents else None
            parent_time = parent.committed if parent else 0
            change = _Change(commit, row.branch if row else None, parent_time, _removed(files))
            self._pool.start_over()
            found = LinesByEdit()
            for file in files:
                if file.path and not is_generated(file.path):
                    found += self._in_file(change, file)
            yield commit, found

    def _in_file(self, change: _Change, file: FilePatch) -> LinesByEdit:
        paths = filter(None, (file.path, file.old_path))
        arrival = Arrival(
            sha=change.commit.sha,
            parent=next(iter(change.commit.parents), None),
            paths=frozenset(map(self._context.clean, paths)),
            authored=(change.commit.authored + 1) * SECOND,
            committed=change.commit.committed * SECOND,
            branch=change.branch,
            creates_the_file=file.old_path is None,
        )
        hunks = [list(map(Line.of, added)) for added in file.added]
        FileMatcher(self._pool, arrival, self._context.repo.top, self._context.redact).match(hunks)
        written: dict[HashedEdit, list[Line]] = {}
        for hunk in hunks:
            for line in hunk:
                if line.writer and line.hash is not None:
                    written.setdefault(line.writer.edit, []).append(line)
        found = LinesByEdit()
        for edit, lines in written.items():
            if edit.at < change.parent_time * SECOND:
                lines = self._not_committed_before(change, edit, lines)
            found[edit] = len(lines)
        return found

    def _not_committed_before(
        self, change: _Change, edit: HashedEdit, lines: list[Line]
    ) -> list[Line]:
        """An edit from before the parent commit counts after a rebase, or if it was split.

        It doesn't where this commit only formats, moves or repeats what is committed already.
        """
        new = []
        for line in lines:
            if line.writer and not line.writer.inferred and gist(line.text) not in change.removed:
                new.append(line)
        if not new:
            return new
        old_lines = self._gists_at(change.commit.parents[0], edit.path)
        return [line for line in new if gist(line.text) not in old_lines]

    def _read_gists_at(self, sha: str, path: str) -> set[bytes]:
        return set(map(gist, encode(history.file_at(self._top, sha, path)).split(b"\n")))


def _first_parents(commits: Iterable[Commit]) -> set[str]:
    return {commit.parents[0] for commit in commits if commit.parents}


def _removed(files: list[FilePatch]) -> set[bytes]:
    gists: set[bytes] = set()
    for file in files:
        gists.update(map(gist, file.removed))
    return gists


def store(context: RepoContext, sha: str, lines_by_edit: LinesByEdit) -> None:
    row = journal.commits.find(context.db, context.repo.id, sha)
    if row is None or row.forgotten:
        return
    by_event = {edit.event: lines for edit, lines in lines_by_edit.items()}
    if journal.lines.set_carried(context.db, row.id, by_event):
        journal.changes.mark(context.db, Subject.COMMIT, row.repo, [row.id])


def link(context: RepoContext, new_commits: list[Commit]) -> None:
    """For the new commits, and those made since an edit that has only now been reported."""
    db, repo = context.db, context.repo
    commits = {commit.sha: commit for commit in new_commits}
    new_edits = journal.lines.edits_with_ids(db, repo.id, NEW_EDITS.take(db, repo.id))
    earliest = min((edit.at for edit in new_edits), default=None)
    if earliest is not None:
        later = journal.commits.current_since(db, repo.id, earliest - SECOND)
        commits |= history.commits(repo.top, {row.sha for row in later} - commits.keys())
    if not commits or journal.lines.first_edit_at(db, repo.id) is None:
        return
    for commit, lines_by_edit in CommitMatcher(context, repo.top).lines_by_edit(commits.values()):
        store(context, commit.sha, lines_by_edit)
