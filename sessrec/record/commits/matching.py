"""Finding the edit that wrote each line, by the line's exact hash.

Content decides, so rebases, squashes and stashes need no case of their own. A long line that stands
once in its file speaks for itself. A short or a repeated one is judged by the lines around it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.changes import Precision
from sessrec.base.clock import FOREVER, SECOND
from sessrec.base.files import read_bytes
from sessrec.base.text import encode
from sessrec.git import history
from sessrec.record import journal
from sessrec.record.commits.carried_lines import FEWEST_IN_A_BLOCK, LONG_BLOCK
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import SHORTEST_DISTINCTIVE, gist, hash_of, hashes_in
from sessrec.record.journal import sql
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event
from sessrec.record.journal.lines import HashedEdit

_MOST_FILES = 2  # A line that edits have put in more files is boilerplate.
_MOST_COPIES = 20  # Of one line in all files. One with more is too common to say anything.
_NEARBY = 4  # Lines on each side.


class Writer(NamedTuple):
    edit: HashedEdit
    inferred: bool


@dataclass(slots=True)
class Line:
    text: bytes
    hash: int | None  # None for a line that is blank or only punctuation.
    is_distinctive: bool
    writer: Writer | None = None

    @classmethod
    def of(cls, text: bytes) -> "Line":
        line_gist = gist(text)
        line_hash = hash_of(line_gist) if line_gist else None
        return cls(text, line_hash, len(line_gist) >= SHORTEST_DISTINCTIVE)


Hunk = list[Line]  # Next to each other in the file.


def repeated_among(hashes: Iterable[int | None]) -> set[int]:
    """Find the hashes that stand more than once."""
    copies = Counter(hashes)
    return {line_hash for line_hash, count in copies.items() if line_hash and count > 1}


def made_from(context: RepoContext, row: CommitRow | None) -> dict[str, int]:
    """List the commits that this one rewrites or squashes, each with its time."""
    if row is None:
        return {}
    sources = journal.commits.earlier_versions(context.db, row)
    sources += journal.commits.with_ids(context.db, filter(None, [row.squashed]))
    # Without a hook, the time is only a whole second.
    return {source.sha: source.at + (0 if source.hooked else SECOND) for source in sources}


@dataclass(frozen=True)
class FileChange:
    """One commit's change to one file, or the work tree's."""

    top: Path
    sha: str | None  # None for the work tree.
    parent: str | None  # None if it is not known.
    paths: frozenset[str]  # The names that the file has had, as the journal has them.
    path_in_git: str
    authored: int
    committed: int
    branch: str | None  # None if it is not known.
    creates_the_file: bool
    repeated: set[int]  # The hashes of the lines that stand several times.
    sources: dict[str, int]  # The commits that it rewrites or merges, each with its time.
    oldest_edit: int = 0  # Earlier edits are not looked at.

    @cached_property
    def _in_git_since(self) -> dict[int, int]:
        times: dict[int, int] = {}
        for sha in sorted(self.sources, key=self.sources.__getitem__, reverse=True):
            content = encode(history.file_at(self.top, sha, self.path_in_git))
            times |= dict.fromkeys(hashes_in(content), self.sources[sha])
        return times

    def had_already(self, line_hash: int | None, at: int) -> bool:
        """Tell whether one of the sources held the line at that time.

        Whoever resolves a conflict may type such a line again, but is not its author.
        """
        if not self.sources or line_hash is None or line_hash in self.repeated:
            return False
        if at <= min(self.sources.values()):
            return False
        return self._in_git_since.get(line_hash, FOREVER) < at


class EditPool:
    """A repo's edits, loaded as they are asked for, and how many of their lines are left."""

    def __init__(self, context: RepoContext) -> None:
        self._db = context.db
        self._repo = context.repo
        self._by_path: dict[str, dict[int, list[HashedEdit]]] = {}
        self._by_commands: dict[str, list[Event]] = {}
        self._by_event: dict[int, HashedEdit | None] = {}
        self._counts: dict[int, Counter[int]] = {}
        self._pairs: dict[int, set[tuple[int, int]]] = {}
        self._used: Counter[tuple[int, int]] = Counter()
        self._descends: dict[tuple[str, str], bool] = {}
        self._on_disk: dict[Path, set[int] | None] = {}

    def hashes_of(self, edit: HashedEdit) -> Counter[int]:
        if edit.event not in self._counts:
            self._counts[edit.event] = Counter(edit.hashes)
        return self._counts[edit.event]

    def pairs_of(self, edit: HashedEdit) -> set[tuple[int, int]]:
        """Give the hashes of each two lines that the edit wrote in a row."""
        if edit.event not in self._pairs:
            self._pairs[edit.event] = set(pairwise(edit.hashes))
        return self._pairs[edit.event]

    def has_left(self, edit: HashedEdit, line_hash: int) -> bool:
        """Tell whether the edit wrote more copies of the line than it has been given."""
        return self._used.get((edit.event, line_hash), 0) < self.hashes_of(edit).get(line_hash, 0)

    def use(self, edit: HashedEdit, line_hash: int) -> None:
        self._used[edit.event, line_hash] += 1

    def start_over(self) -> None:
        """Give every edit its lines back, for another commit that may be a copy of the last."""
        self._used.clear()

    def came_before(self, edit: HashedEdit, change: FileChange) -> bool:
        if change.sha is None or edit.at < change.committed:
            return True
        if edit.at >= change.committed + SECOND:
            return False
        # Git counts whole seconds. Within one, the HEAD that a hook stamped on the edit decides.
        if edit.head is None or edit.head == change.parent:
            return True
        pair = (edit.head, change.sha)
        if pair not in self._descends:
            base = history.merge_base(change.top, edit.head, [change.sha])
            self._descends[pair] = base == change.sha
        return not self._descends[pair]

    def of_file(self, path: str) -> dict[int, list[HashedEdit]]:
        """Give the file's edits, by the hashes of their lines."""
        if path not in self._by_path:
            by_hash = defaultdict(list)
            for edit in journal.lines.edits_of_file(self._db, self._repo.id, path):
                for line_hash in set(edit.hashes):
                    by_hash[line_hash].append(edit)
            self._by_path[path] = dict(by_hash)
        return self._by_path[path]

    def shell_changes(self, path: str) -> list[Event]:
        """Give the changes that commands made to the file."""
        if path not in self._by_commands:
            self._by_commands[path] = journal.events.shell_changes(self._db, self._repo.id, path)
        return self._by_commands[path]

    def may_have_written(self, paths: Iterable[str], hashes: Collection[int]) -> bool:
        """Tell cheaply whether an edit or a command could have written any of a file's lines."""
        for path in paths:
            if self.shell_changes(path) or not self.of_file(path).keys().isdisjoint(hashes):
                return True
        return bool(self.in_any_file(set(hashes)))

    def in_any_file(self, hashes: set[int]) -> dict[int, list[HashedEdit]]:
        """Give the edits that wrote each of these lines, but for lines that are too common."""
        query = f"""
            SELECT hash, event FROM line_index WHERE hash IN (
                SELECT hash FROM line_index WHERE hash IN {sql.LISTED}
                GROUP BY hash HAVING count(*) <= ?
            )"""
        rows = self._db.execute(query, (sql.listed(hashes), _MOST_COPIES)).fetchall()
        missing = {event for _, event in rows if event not in self._by_event}
        if missing:
            self._by_event |= dict.fromkeys(missing)
            for loaded in journal.lines.edits_with_ids(self._db, self._repo.id, missing):
                self._by_event[loaded.event] = loaded
        found = defaultdict(list)
        for line_hash, event in rows:
            edit = self._by_event[event]
            if edit:
                found[line_hash].append(edit)
        return found

    def now_in_its_file(self, edit: HashedEdit) -> set[int] | None:
        """Hash the lines of the edit's file as it is now. None if it can't be read."""
        file = Path(edit.worktree or self._repo.top) / edit.path
        if file not in self._on_disk:
            try:
                self._on_disk[file] = set(hashes_in(read_bytes(file) or b""))
            except OSError:
                self._on_disk[file] = None
        return self._on_disk[file]


def _is_same_file(path: str, other: str) -> bool:
    """Compare two paths, of which one may start at a folder above or below the repo's top."""
    return path.endswith(f"/{other}") or other.endswith(f"/{path}")


def _is_a_block(path: str, telling_lines: int, options: dict[int, list[HashedEdit]]) -> bool:
    """Tell whether enough of the lines come from that file. A few imports are not enough."""
    if telling_lines < FEWEST_IN_A_BLOCK:
        return False
    is_from_there = [any(edit.path == path for edit in edits) for edits in options.values()]
    longest_run = max(len(list(run)) for found, run in groupby(is_from_there) if found)
    return longest_run >= LONG_BLOCK or 2 * sum(is_from_there) >= len(options)


def _unmatched(hunk: Hunk) -> Iterator[tuple[int, Line, int]]:
    """Yield each line that has a hash and no writer yet, with its position and its hash."""
    for position, line in enumerate(hunk):
        if line.writer is None and line.hash is not None:
            yield position, line, line.hash


def _nearby_hashes(hunk: Hunk, position: int) -> list[int]:
    nearby = hunk[max(position - _NEARBY, 0) : position + _NEARBY + 1]
    return [line.hash for line in nearby if line.hash is not None]


class FileMatcher:
    """Sets `writer` on the lines that one change brought into one file."""

    def __init__(self, pool: EditPool, change: FileChange) -> None:
        self.pool = pool
        self.paths = set(change.paths)  # Also those of the files that lines were moved from.
        self._change = change

    def match(self, hunks: list[Hunk]) -> None:
        self.match_distinctive(hunks)
        self.match_by_neighbours(hunks)

    def match_distinctive(self, hunks: list[Hunk]) -> None:
        """Match the lines that speak for themselves, to edits of this file and then of others."""
        for hunk in hunks:
            for position, line, line_hash in _unmatched(hunk):
                edits = self.candidates(line_hash) if self._speaks_for_itself(line) else []
                if edits:
                    self._assign(line, self._likeliest(edits, hunk, position))
        left = set()
        for hunk in hunks:
            left |= {line_hash for _, line, line_hash in _unmatched(hunk) if line.is_distinctive}
        everywhere = self.pool.in_any_file(left) if left else {}
        for hunk in hunks:
            if any(line.hash in everywhere for line in hunk):
                self._match_in_other_files(hunk, everywhere)

    def match_by_neighbours(self, hunks: list[Hunk]) -> None:
        """Match the short and the repeated lines, first those that stand beside their edit."""
        if not any(map(self.pool.of_file, self.paths)):
            return
        self._for_dependent_lines(hunks, self._match_beside_its_edit)
        self._for_dependent_lines(hunks, self._match_apart_from_its_edit)

    def candidates(self, line_hash: int) -> list[HashedEdit]:
        """List the edits of this file that could have written such a line."""
        found = []
        for path in self.paths:
            for edit in self.pool.of_file(path).get(line_hash, ()):
                if self._is_possible(edit, line_hash):
                    found.append(edit)
        return found

    def _speaks_for_itself(self, line: Line) -> bool:
        return line.is_distinctive and line.hash not in self._change.repeated

    def _is_possible(self, edit: HashedEdit, line_hash: int) -> bool:
        return (
            edit.at >= self._change.oldest_edit
            and self.pool.has_left(edit, line_hash)
            and self.pool.came_before(edit, self._change)
            and not self._change.had_already(line_hash, edit.at)
        )

    def _likeliest(self, edits: list[HashedEdit], hunk: Hunk, position: int) -> HashedEdit:
        if len(edits) == 1:
            return edits[0]
        nearby = _nearby_hashes(hunk, position)
        is_unique = self._speaks_for_itself(hunk[position])

        def rank(edit: HashedEdit) -> tuple[int, ...]:
            # A file written whole repeats its old lines, so there the first to have one wins.
            if edit.precision == Precision.WHOLE_FILE:
                return False, -edit.at
            its_hashes = self.pool.hashes_of(edit)
            wrote_nearby = sum(line_hash in its_hashes for line_hash in nearby)
            in_this_order = len(self.pool.pairs_of(edit).intersection(pairwise(nearby)))
            on_the_branch = edit.branch == self._change.branch
            # A copy keeps the author's time. A later edit may only have resolved its conflict.
            in_time = edit.at <= self._change.authored
            support = wrote_nearby + in_this_order
            return True, is_unique and in_time, support, on_the_branch, in_time, edit.at

        return max(edits, key=rank)

    def _assign(self, line: Line, edit: HashedEdit, inferred: bool = False) -> None:
        may_have_been_there = not self._change.creates_the_file
        inferred |= edit.precision == Precision.WHOLE_FILE and may_have_been_there
        line.writer = Writer(edit, inferred)
        if line.hash is not None:
            self.pool.use(edit, line.hash)

    def _has_left_its_file(self, edit: HashedEdit, in_hunk: set[int | None]) -> bool:
        """Tell whether most of what the edit wrote is here, and no longer where it was written."""
        its_hashes = self.pool.hashes_of(edit).keys()
        here = its_hashes & in_hunk
        if 2 * len(here) < len(its_hashes):
            return False
        still_there = self.pool.now_in_its_file(edit)
        return still_there is not None and 2 * len(here & still_there) < len(here)

    def _files_moved_from(
        self, hunk: Hunk, options: dict[int, list[HashedEdit]], evidence: Counter[str]
    ) -> set[str]:
        """Choose among the files whose edits have some of the lines. `evidence` counts those."""
        origins = {path for path, lines in evidence.items() if _is_a_block(path, lines, options)}
        in_hunk = {line.hash for line in hunk}
        for edit in set().union(*options.values()):
            if edit.path in origins or edit.path in self._change.paths:
                continue
            is_this_file = any(_is_same_file(edit.path, path) for path in self._change.paths)
            if is_this_file or (evidence[edit.path] and self._has_left_its_file(edit, in_hunk)):
                origins.add(edit.path)
        return origins

    def _match_in_other_files(self, hunk: Hunk, everywhere: dict[int, list[HashedEdit]]) -> None:
        """Match a file or a block that was moved. A few stray lines in common are chance."""
        wanted = {}
        for position, line, line_hash in _unmatched(hunk):
            if line.is_distinctive and not self.candidates(line_hash):
                wanted[position] = line_hash
        options: dict[int, list[HashedEdit]] = {}
        evidence: Counter[str] = Counter()
        for position, line_hash in wanted.items():
            edits = everywhere.get(line_hash, [])
            options[position] = [edit for edit in edits if self._is_possible(edit, line_hash)]
            if len({edit.path for edit in edits}) <= _MOST_FILES:
                evidence.update({edit.path for edit in options[position]})
        origins = self._files_moved_from(hunk, options, evidence)
        self.paths |= origins
        for position, edits in options.items():
            edits = [edit for edit in edits if edit.path in origins]
            if edits:
                self._assign(hunk[position], self._likeliest(edits, hunk, position))

    def _for_dependent_lines(
        self, hunks: list[Hunk], match: Callable[[Hunk, int, list[HashedEdit]], None]
    ) -> None:
        for hunk in hunks:
            for position, line, line_hash in _unmatched(hunk):
                edits = [] if self._speaks_for_itself(line) else self.candidates(line_hash)
                if edits:
                    match(hunk, position, edits)

    def _neighbours(self, hunk: Hunk, position: int) -> list[Line]:
        """Find the nearest line on each side that is known to be an edit's or the user's."""
        found = []
        for positions in (range(position - 1, -1, -1), range(position + 1, len(hunk))):
            for other in positions:
                if hunk[other].writer or self._speaks_for_itself(hunk[other]):
                    found.append(hunk[other])
                    break
        return found

    def _match_beside_its_edit(self, hunk: Hunk, position: int, edits: list[HashedEdit]) -> None:
        line = hunk[position]
        neighbours = self._neighbours(hunk, position)
        writers = {other.writer.edit: other for other in neighbours if other.writer}
        beside = [edit for edit in writers if edit in edits]
        # Between two edits, it goes to the one that wrote it next to that neighbour.
        in_a_row = []
        for edit in beside:
            neighbour = writers[edit]
            is_before = neighbour is neighbours[0]
            pair = (neighbour.hash, line.hash) if is_before else (line.hash, neighbour.hash)
            if pair in self.pool.pairs_of(edit):
                in_a_row.append(edit)
        if beside:
            edit = self._likeliest(in_a_row or beside, hunk, position)
            self._assign(line, edit, inferred=not line.is_distinctive)

    def _match_apart_from_its_edit(
        self, hunk: Hunk, position: int, edits: list[HashedEdit]
    ) -> None:
        """Match the line, unless it stands among the user's own and its edit wrote other things."""
        line = hunk[position]
        edit = self._likeliest(edits, hunk, position)
        is_whole_edit = self.pool.hashes_of(edit).keys() <= {other.hash for other in hunk}
        neighbours = self._neighbours(hunk, position)
        is_in_users_code = neighbours and not any(other.writer for other in neighbours)
        if is_whole_edit or not is_in_users_code:
            self._assign(line, edit, inferred=not (is_whole_edit or line.is_distinctive))
