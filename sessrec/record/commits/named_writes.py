"""Inferring which lines a command wrote, where its line names the file but doesn't hold them.

A command can only have written lines of the file's first commit after it. Of those it is given the
ones that it explains: what its script makes of an earlier line, what the source of its copy has,
or what fits its text once the variables are filled in. A program's output fits any line.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import re2

from sessrec.agents.changes import Precision
from sessrec.base.clock import SECOND
from sessrec.base.text import decode, encode, storable
from sessrec.git import history
from sessrec.record import journal
from sessrec.record.commits.carried_lines import LONGEST_WAIT, SOON
from sessrec.record.commits.matching import EditPool, FileChange, Line
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LAYOUT, gist, hashes_in
from sessrec.record.journal.events import NAMED, Event
from sessrec.record.journal.lines import HashedEdit
from sessrec.shell.substitutions import inserted_by, substitutions_in
from sessrec.shell.syntax import UNKNOWN
from sessrec.shell.writes import How, Write, edit_scripts, writes_in

Explains = Callable[[Line], bool]
_MOST_LINES = 100_000  # Each substitution can double the versions of a line.


def _hashes(texts: list[str]) -> set[int]:
    return set(hashes_in(encode("\n".join(texts))))


def _is_for(write: Write, path: str) -> bool:
    """Tell whether this write of a command is the one to a file that it is known to have named."""
    name = os.path.basename(path)
    is_into_a_folder = write.how is How.COPIES and os.path.basename(write.text) == name
    return is_into_a_folder or "*" in write.path or os.path.basename(write.path) == name


def _fitting(text: str) -> Explains:
    """Match lines against those of the text that have unknown parts."""
    templates = [line for line in storable(text.replace(UNKNOWN, "\1")).split("\n") if "\1" in line]
    patterns = []
    for template in templates:
        parts = encode(template).translate(None, LAYOUT).split(b"\1")
        if any(parts):  # A variable alone would fit the user's own lines too.
            patterns.append(b".*".join(map(re2.escape, parts)))
    if not patterns:
        return lambda line: False
    pattern = re2.compile(b"|".join(patterns))
    return lambda line: pattern.fullmatch(gist(line.text)) is not None


class NamedWrites:
    """The commands that named one file since its commit before `change`."""

    def __init__(self, context: RepoContext, pool: EditPool, change: FileChange) -> None:
        self._db = context.db
        self._pool = pool
        self._change = change
        self._parent = change.parent if change.sha else "HEAD"
        self._writers: list[tuple[Event, Explains]] = []  # The latest is last.
        for event in self._since_last_commit(context):
            command = journal.events.command_behind(self._db, event)
            if command:
                self._add_writers(event, command.text)

    def _add_writers(self, event: Event, command: str) -> None:
        if event.tool != NAMED:  # A hook saw the file change, as under `find -exec sed -i`.
            self._writers += [(event, self._edited(each)) for each in edit_scripts(command)]
            return
        for write in writes_in(command).all:
            if not _is_for(write, event.text):
                continue
            is_another_commands = self._writers and self._writers[-1][0] is not event
            if write.how is How.REPLACES and is_another_commands:
                self._writers.clear()
            self._writers.append((event, self._explanation(write, event)))

    def writer_of(self, line: Line) -> Event | None:
        for event, explains in reversed(self._writers):
            if explains(line) and not self._change.had_already(line.hash, event.at):
                return event
        return None

    def _since_last_commit(self, context: RepoContext) -> list[Event]:
        change = self._change
        events = []
        for path in change.paths:
            for event in self._pool.shell_changes(path):
                is_here = change.sha or context.top_of(event.worktree or "") == change.top
                began = event.at - (event.duration or 0)
                if is_here and change.oldest_edit <= began < change.committed + SECOND:
                    events.append(event)
        events = [each for each in events if self._pool.came_before(_as_edit(each), change)]
        events.sort(key=lambda event: event.at)
        if not events or not self._parent:
            return events
        since = _as_edit(events[0]).at // SECOND
        times = history.times_of_changes(change.top, self._parent, since, {change.path_in_git})
        return [each for each in events if not self._was_committed(each, times)]

    def _was_committed(self, event: Event, times: dict[str, int]) -> bool:
        """Tell whether one of these commits of the file came after the event."""
        for sha, second in times.items():
            earlier = replace(self._change, sha=sha, parent=None, committed=second * SECOND)
            row = journal.commits.find(self._db, event.repo or "", sha)
            if row and row.hooked and row.at < _as_edit(event).at:
                continue  # A hook's time is more exact than git's.
            if self._pool.came_before(_as_edit(event), earlier):
                return True
        return False

    def _lines_at(self, sha: str | None, path: str) -> list[str]:
        text = history.file_at(self._change.top, sha, path) if sha else ""
        return storable(text).splitlines()

    @cached_property
    def _earlier_lines(self) -> list[str]:
        """The lines that the file had before. Each script that is gone through adds its own."""
        return self._lines_at(self._parent, self._change.path_in_git)

    def _explanation(self, write: Write, event: Event) -> Explains:
        if write.how is How.EDITS:
            return self._edited(write.text)
        if write.how is How.COPIES:
            return self._copied(write, event)
        if write.how is How.PATCHES:
            return lambda line: False
        if write.text.strip() == UNKNOWN:
            return self._any_line(event)
        return _fitting(write.text)

    def _any_line(self, event: Event) -> Explains:
        """Match what the command left in the file. If no hook saw that, only the time can tell."""
        seen = journal.lines.of_event(self._db, event.id)
        if seen and seen.precision == Precision.SEEN:
            hashes = {None, *seen.hashes}
            return lambda line: line.hash in hashes
        change = self._change
        written = change.authored
        if change.sha is None:
            written = (change.top / change.path_in_git).lstat().st_mtime_ns
        is_in_time = written - event.at <= (LONGEST_WAIT if change.creates_the_file else SOON)
        return lambda line: is_in_time

    def _puts_a_backup_back(self, copy: Write, event: Event) -> bool:
        """Tell whether the same turn made the copy's source from the file that it now replaces."""
        for command in journal.events.of_kind(self._db, event.turn, "command"):
            for write in writes_in(command.text).all if command.at <= event.at else ():
                if write.how is How.COPIES and write.text == copy.path:
                    in_a_folder = os.path.join(write.path, os.path.basename(write.text))
                    if copy.text in (write.path, in_a_folder):
                        return True
        return False

    def _copied(self, write: Write, event: Event) -> Explains:
        """Match the lines of a copy's source. If git never had that, any line may be the copy's."""
        if self._puts_a_backup_back(write, event):
            return lambda line: False
        path, target = event.text, write.path
        if os.path.basename(target) != os.path.basename(path):
            target = os.path.join(target, os.path.basename(path))
        lines = []
        if os.path.isabs(target) == os.path.isabs(write.text) and write.text:
            way = os.path.relpath(write.text, os.path.dirname(target) or ".")
            source = os.path.normpath(os.path.join(os.path.dirname(path), way))
            if not source.startswith("../"):
                lines = self._lines_at(self._parent, source)
                lines += self._lines_at(self._change.sha, source)
        if not lines:
            held = journal.lines.of_event(self._db, event.id)
            is_spelled_out = held is not None and held.precision != Precision.SEEN
            return (lambda line: False) if is_spelled_out else self._any_line(event)
        self._earlier_lines.extend(lines)
        hashes = _hashes(lines)
        return lambda line: line.hash in hashes

    def _edited(self, script: str) -> Explains:
        made = inserted_by(script)
        substitutions = substitutions_in(script)
        for substitution in substitutions:
            if len(self._earlier_lines) > _MOST_LINES:
                break
            results = [new for old in self._earlier_lines for new in substitution.apply(old)]
            results = list(set(results).difference(self._earlier_lines))
            self._earlier_lines.extend(results)
            made += results
        hashes = _hashes(made)
        fits = _fitting("\n".join(made))

        def was_an_edits(line: Line) -> bool:
            """Tell whether the line, with a substitution taken back, is one that an edit wrote."""
            text = decode(line.text)
            for each in substitutions:
                if each.replacement and each.replacement in text:
                    old = Line.of(encode(text.replace(each.replacement, each.pattern.pattern)))
                    if any(old.hash in self._pool.of_file(path) for path in self._change.paths):
                        return True
            return False

        return lambda line: line.hash in hashes or fits(line) or was_an_edits(line)


def _as_edit(event: Event) -> HashedEdit:
    began = event.at - (event.duration or 0)
    place = (event.worktree or "", event.branch, event.head)
    return HashedEdit(event.id, event.turn, event.text, began, *place, precision=0, packed=b"")
