"""Who wrote each line of a file in a work tree. `why` and `blame` both start from this."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base.clock import FOREVER, SECOND
from sessrec.base.text import consecutive_runs
from sessrec.git import blame, diffs
from sessrec.git.blame import BlamedCommit
from sessrec.git.checkouts import Checkout
from sessrec.git.refs import current_branch
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE, is_generated
from sessrec.record.journal.commits import CommitRow
from sessrec.views.links import by_file
from sessrec.views.links.edit_pool import EditPool
from sessrec.views.links.hunks import Arrival, Hunk, Line
from sessrec.views.links.matching import FEWEST_IN_A_BLOCK, FileMatcher


class TrackedFile(NamedTuple):
    """A file of a recorded repo. It may be in a submodule, which has commits of its own."""

    checkout: Checkout  # The innermost.
    path: str  # From that checkout's top.
    prefix: str  # What the journal's paths have before that: the submodule's folder and a slash.
    worktree: str  # As the journal names it.
    lines: list[bytes]

    @property
    def is_binary(self) -> bool:
        return any(b"\0" in line for line in self.lines)

    @property
    def is_huge(self) -> bool:
        return sum(map(len, self.lines)) > LARGEST_FILE


class Author(NamedTuple):
    turn: int
    event: int | None  # The edit or the command, if one is known.
    inferred: bool


@dataclass
class CommitLines:
    """The lines that one commit gave the file."""

    blamed: BlamedCommit
    row: CommitRow | None  # None unless the commit is on record.
    authors: dict[int, list[Author]]  # By line number, latest last. A hand-written line has none.


def split_lines(content: bytes) -> list[bytes]:
    """As git counts them."""
    if not content:
        return []
    return content.removesuffix(b"\n").split(b"\n")


def _hunks(lines: dict[int, Line]) -> list[Hunk]:
    hunks = []
    for run in consecutive_runs(lines):
        hunks.append([lines[number] for number in run])
    return hunks


def _keep_only_blocks(lines: list[Line], paths: frozenset[str]) -> None:
    """Somebody else's commit can hold the user's work, as a squash does. But that takes proof."""
    proof: Counter[int] = Counter()
    for line in lines:
        if line.writer and line.is_distinctive and line.writer.edit.path in paths:
            proof[line.writer.edit.event] += 1
    for line in lines:
        if line.writer and proof[line.writer.edit.event] >= FEWEST_IN_A_BLOCK:
            line.writer = line.writer._replace(inferred=True)
        else:
            line.writer = None


class _FileAuthors:
    def __init__(
        self, context: RepoContext, file: TrackedFile, commits: list[BlamedCommit]
    ) -> None:
        self._context = context
        self._db = context.db
        self._file = file
        self._pool = EditPool(context.db, context.repo.id, file.checkout.top)
        self._is_matchable = not (file.is_binary or file.is_huge or is_generated(file.path))
        names = {file.path}
        for commit in commits:
            names |= commit.paths
        self._paths = frozenset(self._as_recorded(names))

    def _as_recorded(self, names: set[str]) -> set[str]:
        return {self._context.clean(self._file.prefix + name) for name in names}

    def _arrival(self, commit: BlamedCommit, row: CommitRow | None) -> Arrival:
        if commit.sha is None:
            authored = committed = FOREVER
            branch = current_branch(self._file.checkout)
        else:
            authored = (commit.authored + 1) * SECOND
            committed = commit.committed * SECOND
            branch = row.branch if row else None
        return Arrival(
            sha=commit.sha,
            parent=commit.parent,
            paths=self._paths,
            authored=authored,
            committed=committed,
            branch=branch,
            creates_the_file=commit.parent is None,
        )

    def _by_content(self, commit: BlamedCommit, row: CommitRow | None) -> dict[int, Author]:
        if not self._is_matchable:
            return {}
        context = self._context
        lines = {number: Line.of(self._file.lines[number - 1]) for number in commit.lines}
        arrival = self._arrival(commit, row)
        FileMatcher(self._pool, arrival, context.repo.top, context.redact).match(_hunks(lines))
        may_be_anyones = commit.sha and not row and any(line.writer for line in lines.values())
        if may_be_anyones and not context.is_users(commit.author, commit.author_email):
            _keep_only_blocks(list(lines.values()), self._paths)
        authors = {}
        for number, line in lines.items():
            if line.writer:
                edit, inferred = line.writer
                authors[number] = Author(edit.turn, edit.event, inferred)
        return authors

    def _by_file(self, commit: BlamedCommit, row: CommitRow | None) -> list[Author]:
        names = {self._file.path, *commit.paths}
        if commit.sha is None:
            names |= diffs.names_before(self._file.checkout.top, names)
            repo, worktree = self._context.repo.id, self._file.worktree
            events = by_file.of_uncommitted(self._db, repo, worktree, self._as_recorded(names))
        elif row:
            events = by_file.of_commit(self._db, row, self._as_recorded(names))
        else:
            return []
        latest_in_turn: dict[int, Author] = {}
        for event in sorted(events, key=lambda event: event.at):
            latest_in_turn.pop(event.turn, None)
            latest_in_turn[event.turn] = Author(event.turn, event.id, inferred=True)
        if latest_in_turn or row is None:
            return list(latest_in_turn.values())
        committers = by_file.committers_before_hashes(self._db, row, self._as_recorded(names))
        return [Author(turn, None, inferred=True) for turn in committers]

    def of_commit(self, commit: BlamedCommit) -> CommitLines:
        row = None
        if commit.sha:
            row = journal.commits.find(self._db, self._context.repo.id, commit.sha)
        if row and (row.forgotten or row.subject is None):
            return CommitLines(commit, row, {number: [] for number in commit.lines})
        by_content = self._by_content(commit, row)
        fallback = self._by_file(commit, row) if len(by_content) < len(commit.lines) else []
        authors = {}
        for number in commit.lines:
            authors[number] = [by_content[number]] if number in by_content else fallback
        return CommitLines(commit, row, authors)


def of_file(context: RepoContext, file: TrackedFile, wanted: range) -> list[CommitLines]:
    """Oldest commit first, since a line's first copy is the one that its edit wrote.

    It ends with the last commit that has a `wanted` line.
    """
    commits = blame.blame(file.checkout.top, file.path, len(file.lines))
    authors = _FileAuthors(context, file, commits)
    while commits and not any(number in wanted for number in commits[-1].lines):
        commits.pop()
    return [authors.of_commit(commit) for commit in commits]
