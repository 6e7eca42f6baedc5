"""A commit's diff, with the turn and the reason behind each part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath
from typing import Literal

from sessrec.git import commit_diff, tracking
from sessrec.git.checkouts import Checkout
from sessrec.git.commit_diff import AbsentError, Change, NotTextError, Row
from sessrec.git.history import Commit
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE
from sessrec.redaction.secret_files import names_a_secret_file
from sessrec.views.links.authorship import TrackedFile, split_lines
from sessrec.views.why import blame
from sessrec.views.why.blame import BlamedLine, TurnHeading

Obstacle = Literal["symlink", "submodule", "secret", "binary", "huge", "absent"]


@dataclass
class Part:
    """A hunk, or as much of one as has one turn and one reason."""

    rows: list[Row] = field(default_factory=list)
    origin: BlamedLine | None = None  # Its first added line, if that could be traced.
    inferred: set[int] = field(default_factory=set)  # The added lines that are not certain.

    @property
    def adds(self) -> bool:
        return any(row.sign == "+" for row in self.rows)

    @property
    def is_inferred(self) -> bool:
        return self.adds and all(row.new in self.inferred for row in self.rows if row.sign == "+")


@dataclass
class FileDiff:
    change: Change
    obstacle: Obstacle | None = None  # Why its lines are not shown.
    parts: list[Part] = field(default_factory=list)
    turns: dict[int, TurnHeading] = field(default_factory=dict)
    is_cut: bool = False


def _kept_back(checkout: Checkout, change: Change) -> Obstacle | None:
    """Tell why a file's lines are not for showing, if they aren't.

    A secrets file that git has stopped tracking was most likely committed by mistake.
    """
    modes = (change.old_mode, change.mode)
    if commit_diff.SUBMODULE in modes:
        return "submodule"
    if commit_diff.SYMLINK in modes:
        return "symlink"
    names = [PurePosixPath(path).name for path in (change.old_path, change.path)]
    if any(map(names_a_secret_file, names)) and not tracking.tracked(checkout.top, [change.path]):
        return "secret"
    return None


def _in_parts(rows: list[Row], origins: dict[int, BlamedLine]) -> Iterator[Part]:
    """Split rows at each hunk, and where the origin of the added lines changes."""
    part = Part()
    for row in rows:
        origin = origins.get(row.new or 0) if row.sign == "+" else None
        is_another = (origin and origin.account) != (part.origin and part.origin.account)
        if row.sign == "@" and part.rows:
            yield part
            part = Part()
        elif row.sign == "+" and is_another and part.adds:
            replaced: list[Row] = []  # Removed lines go with those that take their place.
            while part.rows[-1].sign == "-":
                replaced.insert(0, part.rows.pop())
            yield part
            part = Part(replaced)
        part.rows.append(row)
        part.origin = part.origin or origin
        if origin and origin.inferred:
            part.inferred.add(origin.line)
    if part.rows:
        yield part


def of_file(
    context: RepoContext,
    checkout: Checkout,
    commit: Commit,
    change: Change,
    wanted: range,
    even_if_huge: bool,
) -> FileDiff:
    """Read the `wanted` rows of one file's diff, and trace the added ones as `blame` does."""
    top = checkout.top
    if obstacle := _kept_back(checkout, change):
        return FileDiff(change, obstacle)
    if change.old_blob == change.blob:
        return FileDiff(change)
    every_row = commit_diff.rows(top, commit, change, None if even_if_huge else LARGEST_FILE)
    try:
        rows = list(islice(every_row, wanted.start, wanted.stop + 1))
    except NotTextError:
        is_huge = not even_if_huge and commit_diff.size(top, change) > LARGEST_FILE
        return FileDiff(change, "huge" if is_huge else "binary")
    except AbsentError:
        return FileDiff(change, "absent")
    diff = FileDiff(change, is_cut=len(rows) > len(wanted))
    rows = rows[: len(wanted)]
    added = {row.new for row in rows if row.new and row.sign == "+"}
    origins = {}
    if added:
        lines = split_lines(commit_diff.content(top, change))
        file = TrackedFile(checkout, change.path, "", "", lines, commit.sha)
        if not file.is_huge:
            blamed = blame.of_file(context, file, added)
            origins = {line.line: line for line in blamed.lines}
            diff.turns = blamed.turns
    diff.parts = list(_in_parts(rows, origins))
    return diff
