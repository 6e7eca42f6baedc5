"""Which edit wrote each line. Content decides, so rebases, squashes and stashes need no case.

A line is first looked for as it is: among the edits of its own file, then among those of others.
What remains may have been rewrapped, or be too short to speak for itself. A line that is none of
these was written by hand.
"""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from sessrec.agents.changes import Precision
from sessrec.base.files import read_bytes
from sessrec.record.intake.line_hashes import gist, hash_of
from sessrec.record.journal.lines import HashedEdit
from sessrec.views.links import rewrapped
from sessrec.views.links.edit_pool import EditPool
from sessrec.views.links.hunks import Arrival, Hunk, Line, Writer, nearby_hashes, without_writer

FEWEST_IN_A_BLOCK = 3  # So many distinctive lines are not the same by chance.
_LONG_BLOCK = 8
_MOST_FILES = 2  # A line that edits have put in more files is boilerplate.


def _is_same_file(path: str, other: str) -> bool:
    """A transcript from another machine may have its paths from a folder above or below the top."""
    return path.endswith(f"/{other}") or other.endswith(f"/{path}")


def _neighbours(hunk: Hunk, position: int) -> list[Line]:
    """The nearest line on each side that is known to be an edit's or the user's."""
    found = []
    for positions in (range(position - 1, -1, -1), range(position + 1, len(hunk))):
        for other in positions:
            if hunk[other].is_distinctive or hunk[other].writer:
                found.append(hunk[other])
                break
    return found


def _is_a_block(path: str, telling_lines: int, options: dict[int, list[HashedEdit]]) -> bool:
    """Whether enough of the lines come from that file. A few imports in a row are not enough."""
    if telling_lines < FEWEST_IN_A_BLOCK:
        return False
    is_from_there = [any(edit.path == path for edit in edits) for edits in options.values()]
    longest_run = max(len(list(run)) for found, run in groupby(is_from_there) if found)
    return longest_run >= _LONG_BLOCK or 2 * sum(is_from_there) >= len(options)


class FileMatcher:
    """Matches the lines that one commit brought into one file."""

    def __init__(
        self, pool: EditPool, arrival: Arrival, repo_top: Path, redact: Callable[[str], str]
    ) -> None:
        self._pool = pool
        self._arrival = arrival
        self._repo_top = repo_top
        self._redact = redact
        self._paths = set(arrival.paths)

    def match(self, hunks: list[Hunk]) -> None:
        """Sets `writer` on each line that has one."""
        self._match_distinctive(hunks)
        for line in without_writer(hunks):
            line.hash_as_redacted(self._redact)
        self._match_distinctive(hunks)
        for hunk in hunks:
            self._match_in_other_files(hunk)
        if not any(map(self._pool.of_file, self._paths)):
            return
        for hunk in hunks:
            rewrapped.match(hunk, self._candidates)
            self._match_short_beside_their_edit(hunk)
        for hunk in hunks:
            self._match_other_short(hunk)
            self._match_fragments(hunk)
            _follow_neighbours(hunk)

    def _is_possible(self, edit: HashedEdit, line_hash: int) -> bool:
        return self._pool.has_left(edit, line_hash) and self._pool.came_before(edit, self._arrival)

    def _candidates(self, line_hash: int) -> list[HashedEdit]:
        """The edits of this file that could have written such a line."""
        found = []
        for path in self._paths:
            for edit in self._pool.of_file(path).get(line_hash, ()):
                if self._is_possible(edit, line_hash):
                    found.append(edit)
        return found

    def _likeliest(self, edits: list[HashedEdit], hunk: Hunk, position: int) -> HashedEdit:
        if len(edits) == 1:
            return edits[0]
        nearby = nearby_hashes(hunk, position)

        def rank(edit: HashedEdit) -> tuple[bool, int, bool, bool, int]:
            # A file written whole repeats its old lines, so there the first to have one wins.
            if edit.precision == Precision.WHOLE_FILE:
                return False, 0, False, False, -edit.at
            its_hashes = self._pool.hashes_of(edit)
            wrote_nearby = sum(line_hash in its_hashes for line_hash in nearby)
            on_the_branch = edit.branch == self._arrival.branch
            return True, wrote_nearby, on_the_branch, edit.at <= self._arrival.authored, edit.at

        return max(edits, key=rank)

    def _assign(self, line: Line, edit: HashedEdit, inferred: bool = False) -> None:
        may_have_been_there = not self._arrival.creates_the_file
        inferred |= edit.precision == Precision.WHOLE_FILE and may_have_been_there
        line.writer = Writer(edit, inferred)
        if line.hash is not None:
            self._pool.use(edit, line.hash)

    def _match_distinctive(self, hunks: list[Hunk]) -> None:
        for hunk in hunks:
            for position, line in enumerate(hunk):
                if line.writer is None and line.is_distinctive and line.hash is not None:
                    edits = self._candidates(line.hash)
                    if edits:
                        self._assign(line, self._likeliest(edits, hunk, position))

    def _has_left_its_file(self, edit: HashedEdit, hunk: Hunk) -> bool:
        """Whether most of what the edit wrote is here, and no longer where it was written."""
        its_hashes = self._pool.hashes_of(edit).keys()
        here = its_hashes & {line.hash for line in hunk}
        if 2 * len(here) < len(its_hashes):
            return False
        try:
            content = read_bytes(Path(edit.worktree or self._repo_top) / edit.path) or b""
        except OSError:
            return False
        still_there = {hash_of(gist(line)) for line in content.split(b"\n")}
        return 2 * len(here & still_there) < len(here)

    def _match_in_other_files(self, hunk: Hunk) -> None:
        """For a file or a block that was moved. A few stray lines in common are chance."""
        options: dict[int, list[HashedEdit]] = {}
        evidence: Counter[str] = Counter()
        for position, line in enumerate(hunk):
            if line.writer or not line.is_distinctive or line.hash is None:
                continue
            everywhere = self._pool.in_any_file(line.hash)
            options[position] = [edit for edit in everywhere if self._is_possible(edit, line.hash)]
            if len({edit.path for edit in everywhere}) <= _MOST_FILES:
                evidence.update({edit.path for edit in options[position]})
        origins = {path for path, lines in evidence.items() if _is_a_block(path, lines, options)}
        for edit in set().union(*options.values()):
            if edit.path in origins or edit.path in self._arrival.paths:
                continue
            is_this_file = any(_is_same_file(edit.path, path) for path in self._arrival.paths)
            if is_this_file or (evidence[edit.path] and self._has_left_its_file(edit, hunk)):
                origins.add(edit.path)
        self._paths |= origins
        for position, edits in options.items():
            edits = [edit for edit in edits if edit.path in origins]
            if edits:
                self._assign(hunk[position], self._likeliest(edits, hunk, position))

    def _match_short_beside_their_edit(self, hunk: Hunk) -> None:
        for position, line in enumerate(hunk):
            if line.writer or line.is_distinctive or line.hash is None:
                continue
            for neighbour in _neighbours(hunk, position):
                if neighbour.writer and self._pool.has_left(neighbour.writer.edit, line.hash):
                    self._assign(line, neighbour.writer.edit, inferred=True)
                    break

    def _match_other_short(self, hunk: Hunk) -> None:
        short_hashes = {line.hash for line in hunk if not line.is_distinctive}
        for position, line in enumerate(hunk):
            if line.writer or line.is_distinctive or line.hash is None:
                continue
            edits = self._candidates(line.hash)
            if not edits:
                continue
            edit = self._likeliest(edits, hunk, position)
            is_whole_edit = self._pool.hashes_of(edit).keys() <= short_hashes
            neighbours = _neighbours(hunk, position)
            is_in_users_code = neighbours and not any(other.writer for other in neighbours)
            if is_whole_edit or not is_in_users_code:
                self._assign(line, edit, inferred=not is_whole_edit)

    def _fragment_candidates(self, fragment_hash: int) -> list[HashedEdit]:
        edits = self._candidates(fragment_hash)
        return [edit for edit in edits if edit.precision == Precision.FRAGMENTS]

    def _match_fragments(self, hunk: Hunk) -> None:
        """Some agents report only the few words of a line that they replaced."""
        if not any(map(self._pool.has_fragments, self._paths)):
            return
        for line in without_writer([hunk]):
            for fragment_hash in rewrapped.hashes_of_parts(line.text):
                edits = self._fragment_candidates(fragment_hash)
                if edits:
                    line.writer = Writer(max(edits, key=lambda edit: edit.at), inferred=True)
                    self._pool.use(line.writer.edit, fragment_hash)
                    break


def _follow_neighbours(hunk: Hunk) -> None:
    """A blank line or a bracket goes with the line before it or, at the hunk's start, after it."""
    telling = [line for line in hunk if line.hash is not None]
    previous = telling[0] if telling else None
    for line in hunk:
        if line.hash is not None:
            previous = line
        elif previous and previous.writer:
            line.writer = Writer(previous.writer.edit, inferred=True)
