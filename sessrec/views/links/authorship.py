"""Who wrote each line of a file, or a whole commit. `why` and `blame` both start from this."""

import shlex
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sessrec.base.clock import FOREVER, SECOND
from sessrec.base.text import consecutive_runs
from sessrec.git import blame, diffs, history
from sessrec.git.blame import BlamedCommit
from sessrec.git.checkouts import Checkout
from sessrec.git.history import Commit
from sessrec.git.refs import current_branch
from sessrec.record import journal
from sessrec.record.commits import matching
from sessrec.record.commits.carried_lines import FEWEST_IN_A_BLOCK
from sessrec.record.commits.commit_matcher import CommitMatcher
from sessrec.record.commits.matching import (
    EditPool,
    FileChange,
    FileMatcher,
    Line,
)
from sessrec.record.commits.named_writes import NamedWrites
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE, is_generated
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event
from sessrec.views.links import by_file, link_table, near_matches
from sessrec.views.links.link_table import Evidence

# What git is in the middle of applying to the work tree, if anything.
_BEING_APPLIED = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


class TrackedFile(NamedTuple):
    """A file of a recorded repo. It may be in a submodule, which has commits of its own."""

    checkout: Checkout  # The innermost.
    path: str  # From that checkout's top.
    prefix: str  # What the journal's paths have before that: the submodule's folder and a slash.
    worktree: str  # As the journal names it.
    lines: list[bytes]
    revision: str | None = None  # The commit that `lines` are from, if not the work tree.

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
    """Split a file into lines as git counts them."""
    if not content:
        return []
    return content.removesuffix(b"\n").split(b"\n")


def _keep_only_blocks(lines: list[Line], paths: frozenset[str]) -> None:
    """Drop the writers of stray lines in somebody else's commit. A block may be from a squash."""
    proof: Counter[int] = Counter()
    for line in lines:
        if line.writer and line.is_distinctive and line.writer.edit.path in paths:
            proof[line.writer.edit.event] += 1
    for line in lines:
        if line.writer and proof[line.writer.edit.event] >= FEWEST_IN_A_BLOCK:
            line.writer = line.writer._replace(inferred=True)
        else:
            line.writer = None


def _latest_in_each_turn(events: list[Event]) -> list[Author]:
    """Make an inferred author of each turn's last event, latest last."""
    authors: dict[int, Author] = {}
    for event in sorted(events, key=lambda event: event.at):
        authors.pop(event.turn, None)
        authors[event.turn] = Author(event.turn, event.id, inferred=True)
    return list(authors.values())


class _FileAuthors:
    def __init__(
        self, context: RepoContext, file: TrackedFile, commits: list[BlamedCommit]
    ) -> None:
        self._context = context
        self._db = context.db
        self._file = file
        self._top = file.checkout.top
        self._pool = EditPool(context)
        self._is_matchable = not (file.is_binary or file.is_huge or is_generated(file.path))
        self._lines = list(map(Line.of, file.lines))
        self._repeated = matching.repeated_among(line.hash for line in self._lines)
        shas = [commit.sha for commit in commits if commit.sha]
        self._in_git = history.commits(self._top, shas, files=False)
        names = {file.path}
        for commit in commits:
            names |= commit.paths
        self._paths = frozenset(self._as_recorded(names))

    def _as_recorded(self, names: set[str]) -> set[str]:
        return {self._context.clean_path(self._file.prefix + name) for name in names}

    def _merged(self, commit: BlamedCommit) -> dict[str, int]:
        """List the sides of a merge, finished or not, each with its time."""
        sides = self._in_git[commit.sha].parents if commit.sha else ("HEAD", *_BEING_APPLIED)
        if len(sides) < 2:
            return {}
        found = history.commits(self._top, sides, files=False)
        if len(found) < 2 and commit.sha is None:
            return {}
        return {sha: (side.committed + 1) * SECOND for sha, side in found.items()}

    def _change(self, commit: BlamedCommit, row: CommitRow | None) -> FileChange:
        if commit.sha is None:
            authored = committed = FOREVER
            branch = current_branch(self._file.checkout)
        else:
            authored = (commit.authored + 1) * SECOND
            committed = commit.committed * SECOND
            branch = row.branch if row else None
        return FileChange(
            top=self._top,
            sha=commit.sha,
            parent=commit.parent,
            paths=self._paths,
            path_in_git=self._file.path if self._file.path in commit.paths else min(commit.paths),
            authored=authored,
            committed=committed,
            branch=branch,
            creates_the_file=commit.parent is None,
            repeated=self._repeated,
            sources=self._merged(commit) | matching.made_from(self._context, row),
        )

    def _match(self, commit: BlamedCommit, row: CommitRow | None, change: FileChange) -> None:
        context = self._context
        hunks = []
        for run in consecutive_runs(commit.lines):
            hunks.append([self._lines[number - 1] for number in run])
        near_matches.match(FileMatcher(self._pool, change), hunks, context.redact)
        lines = [line for hunk in hunks for line in hunk]
        may_be_anyones = commit.sha and not row and any(line.writer for line in lines)
        if may_be_anyones and not context.is_users(commit.author, commit.author_email):
            _keep_only_blocks(lines, self._paths)

    def _events_without_hashes(self, commit: BlamedCommit, row: CommitRow | None) -> list[Event]:
        names = {self._file.path, *commit.paths}
        if commit.sha:
            return by_file.of_commit(self._db, row, self._as_recorded(names)) if row else []
        names |= diffs.names_before(self._top, names)
        repo, worktree = self._context.repo.id, self._file.worktree
        return by_file.of_uncommitted(self._db, repo, worktree, self._as_recorded(names))

    def _by_named_writes(self, numbers: list[int], change: FileChange) -> dict[int, list[Author]]:
        named = NamedWrites(self._context, self._pool, change)
        authors: dict[int, list[Author]] = {}
        for number in numbers:
            line = self._lines[number - 1]
            event = named.writer_of(line)
            if event:
                authors[number] = [Author(event.turn, event.id, inferred=True)]
            elif line.hash is None and number - 1 in authors:
                authors[number] = authors[number - 1]
        return authors

    def _by_file(
        self, numbers: list[int], events: list[Event], change: FileChange
    ) -> dict[int, list[Author]]:
        path, is_new = change.path_in_git, change.creates_the_file
        whole = [event for event in events if by_file.writes_whole_file(event, path, is_new)]
        commands = [event for event in events if event not in whole]
        authors: dict[int, list[Author]] = {}
        for number in numbers:
            line = self._lines[number - 1]
            if line.hash is None and number - 1 in authors:
                authors[number] = authors[number - 1]
                continue
            naming = []
            if line.hash is not None:
                naming = [each for each in commands if by_file.spells_out(each, path, line.text)]
            writers = [
                each for each in whole + naming if not change.had_already(line.hash, each.at)
            ]
            authors[number] = _latest_in_each_turn(writers)
        return authors

    def of_commit(self, commit: BlamedCommit) -> CommitLines:
        row = None
        if commit.sha:
            row = journal.commits.find(self._db, self._context.repo.id, commit.sha)
        authors: dict[int, list[Author]] = {number: [] for number in commit.lines}
        if row and (row.forgotten or row.subject is None):
            return CommitLines(commit, row, authors)
        change = self._change(commit, row)
        if self._is_matchable:
            self._match(commit, row, change)
        unmatched = []
        for number in commit.lines:
            writer = self._lines[number - 1].writer
            if writer:
                authors[number] = [Author(writer.edit.turn, writer.edit.event, writer.inferred)]
            else:
                unmatched.append(number)
        is_users = not commit.sha or self._context.is_users(commit.author, commit.author_email)
        if unmatched and (row or is_users):
            authors |= self._by_named_writes(unmatched, change)
            unmatched = [number for number in unmatched if not authors[number]]
        events = self._events_without_hashes(commit, row) if unmatched else []
        if events:
            authors |= self._by_file(unmatched, events, change)
        return CommitLines(commit, row, authors)


def of_file(context: RepoContext, file: TrackedFile, wanted: Collection[int]) -> list[CommitLines]:
    """Find the authors of the file's lines, up to the last commit that has a `wanted` line.

    The oldest commit comes first, since a line's first copy is the one that its edit wrote.
    """
    commits = blame.blame(file.checkout.top, file.path, len(file.lines), file.revision)
    authors = _FileAuthors(context, file, commits)
    while commits and not any(number in wanted for number in commits[-1].lines):
        commits.pop()
    return [authors.of_commit(commit) for commit in commits]


def untraced(file: TrackedFile, wanted: Collection[int], commits: list[CommitLines]) -> str | None:
    """Say which of the wanted lines a partial clone has no commit for, if there are any."""
    traced = {number for commit in commits for number in commit.authors}
    runs = consecutive_runs([number for number in wanted if number not in traced])
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if not ranges or not history.is_partial(file.checkout.top):
        return None
    fetch = shlex.join(["git", "-C", str(file.checkout.top), "blame", "--", file.path])
    return (
        f"This partial clone lacks older versions of {file.path}, so these lines are left out:"
        f" {', '.join(ranges)}. To fetch those versions: {fetch}"
    )


def of_commit(context: RepoContext, top: Path, commit: Commit) -> list[Author]:
    """Find the turns whose work a commit is. A merge or a squash also has those of its branch."""
    row = journal.commits.find(context.db, context.repo.id, commit.sha)
    return of_recorded(context.db, row) if row else _of_unrecorded(context, top, commit)


def of_recorded(db: Journal, row: CommitRow) -> list[Author]:
    """Find the turns behind a commit that is on record, whether or not git still has it."""
    authors = []
    for source in link_table.sources(db, row):
        for link in link_table.of_commit(db, source.id):
            # Behind a squash, having run git is only as sure as the squash.
            inferred = link.evidence == Evidence.MADE and row.squashed is not None
            if link.turn:
                authors.append(Author(link.turn, None, inferred))
    return authors + [Author(event.turn, None, True) for event in by_file.of_commit(db, row)]


def _of_unrecorded(context: RepoContext, top: Path, commit: Commit) -> list[Author]:
    if not context.is_users(commit.author, commit.author_email):
        return []
    turns = set()
    for _, carried in CommitMatcher(context, top).match([commit]):
        turns |= carried.delivered_by_turn(commit.authored * SECOND)
    return [Author(turn, None, inferred=False) for turn in turns]
