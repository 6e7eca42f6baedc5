"""The turns behind changes that have no hashes: a shell command's, or an edit's that gave no text.

These are found by the file's name and the time, so they count as inferred. That a command touched a
file doesn't show that it wrote any line of it, so a command is given only the lines that it spells
out, and the files that it creates.
"""

import json
import re
from collections.abc import Collection
from functools import lru_cache

from sessrec.base.clock import FOREVER, SECOND
from sessrec.base.text import encode
from sessrec.record import journal
from sessrec.record.commits.shell_changes import shuffles_files
from sessrec.record.intake.line_hashes import SHORTEST_DISTINCTIVE, gist, is_generated
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import CHANGED, NAMED, Event
from sessrec.shell import effects
from sessrec.shell.runs import runs_in
from sessrec.shell.syntax import parse
from sessrec.shell.writes import writes_in
from sessrec.views.links import link_table

_TIDYING = re.compile(r"fmt|format|prettier|lint|\bblack\b|\bisort\b|--fix|--write")


def _last_with_file(db: Journal, repo: str, worktree: str, path: str, at: int) -> CommitRow | None:
    """Find the worktree's last commit of the file before `at`. Rebases and squashes only copy."""
    rest = """
        WHERE repo = ? AND at < ? AND worktree = ? AND instr(files, ?)
        AND action IS NOT 'rebase' AND squashed IS NULL ORDER BY at DESC LIMIT 1"""
    found = journal.commits.select(db, rest, repo, at, worktree, json.dumps(path))
    return found[0] if found else None


def _changes(
    db: Journal, repo: str, worktree: str, path: str, commit: CommitRow | None
) -> list[Event]:
    """List the changes to the file since the commit before that had it."""
    at = until = FOREVER
    maker = None
    if commit:
        at = until = commit.at
        maker = commit.turn
        if not commit.hooked and not maker:
            until += SECOND  # A commit that only the reflog knows was made within its second.
    last = _last_with_file(db, repo, worktree, path, at)
    found = []
    for change in journal.events.changes_of_file(db, repo, worktree, path, last.at if last else 0):
        # A change through the shell bears the time of its command's end, which may follow the
        # commit that the command made.
        was_in_last = change.kind == CHANGED and last is not None and change.turn == last.turn
        if change.turn == maker or (change.at <= until and not was_in_last):
            found.append(change)
    return found


def _without_hashes(db: Journal, changes: list[Event]) -> list[Event]:
    """List the edits without hashes among the changes, and the commands seen to change the file.

    A command whose line names the file is left to record/commits/named_writes.py.
    """
    has_hashes = "SELECT 1 FROM edit_lines WHERE event = ?"
    edits = [change for change in changes if change.kind != CHANGED]
    found = [edit for edit in edits if not sql.exists(db, has_hashes, edit.id)]
    named = {change.at for change in changes if change.tool == NAMED}
    seen = [change for change in changes if change.kind == CHANGED and change.at not in named]
    return found + list(filter(None, (journal.events.command_behind(db, each) for each in seen)))


def _stored_without_changes(db: Journal, commit: CommitRow, path: str) -> list[Event]:
    """List the commands of the commit's turns that write the file, but have no change stored.

    Earlier releases stored none, and their transcripts may be gone.
    """
    known = {change.at for change in journal.events.shell_changes(db, commit.repo, path)}
    found = []
    for turn in {link.turn for link in link_table.of_commit(db, commit.id) if link.turn}:
        for command in journal.events.of_kind(db, turn, "command"):
            ran_before = command.at - (command.duration or 0) <= commit.at
            may_be_one = ran_before and command.exited_well and path in command.text
            if may_be_one and not command.hooked and command.at not in known:
                found += [command for write in writes_in(command.text).all if write.path == path]
    return found


def of_commit(db: Journal, commit: CommitRow, paths: Collection[str] | None = None) -> list[Event]:
    """List the events that changed these files for the commit, or with None any of its files."""
    found = []
    for source in link_table.sources(db, commit):
        if source.squashed or source.action == "rebase":
            continue
        for path in source.paths:
            if paths is None or path in paths:
                changes = _changes(db, source.repo, source.worktree, path, source)
                found += _without_hashes(db, changes)
                found += _stored_without_changes(db, source, path)
    return found


def of_uncommitted(db: Journal, repo: str, worktree: str, paths: Collection[str]) -> list[Event]:
    found = []
    for path in paths:
        changes = _changes(db, repo, worktree, path, None)
        found += _without_hashes(db, changes)
    return found


def writes_whole_file(event: Event, path: str, is_new: bool) -> bool:
    """Tell whether every line may be the event's. A check or a formatter makes no new file."""
    if event.kind != "command":
        return True
    if shuffles_files(event.text):
        return False
    if is_generated(path):
        return True
    calls = parse(event.text).calls
    name = path.rpartition("/")[2]
    is_redirected = any(file.endswith(name) for call in calls for file in call.writes)
    programs = [" ".join(run.call.words) for run in runs_in(event.text) if run.purpose is None]
    generates = any(not _TIDYING.search(words) for words in programs)
    return is_new and (is_redirected or generates)


@lru_cache(maxsize=64)
def _gist_of(command: str) -> bytes:
    return b"".join(map(gist, encode(command).split(b"\n")))


def spells_out(command: Event, path: str, line: bytes) -> bool:
    """Tell whether the command holds the line, as a script that writes it may."""
    line_gist = gist(line)
    is_telling = len(line_gist) >= SHORTEST_DISTINCTIVE
    is_there = line_gist in _gist_of(command.text)
    return is_there and (is_telling or effects.writes_to(command.text, path))
