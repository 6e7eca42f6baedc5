"""Files that a turn changed through the shell, which no edit event names.

A file counts if it differs from HEAD, or was committed, and last changed while a command ran that
does more than have git put files away and back.
"""

import os
import stat
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from sessrec.agents.changes import Precision, TextChange
from sessrec.base.clock import SECOND
from sessrec.base.text import decode
from sessrec.record import journal
from sessrec.record.commits.commands import CommandRun
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE, added_by, is_generated
from sessrec.record.journal.events import NAMED, Event
from sessrec.shell import effects
from sessrec.shell.programs import git_arguments
from sessrec.shell.syntax import parse

_SHUFFLING = frozenset("stash checkout switch restore reset merge rebase pull cherry-pick".split())
_NEW_BRANCH = (["-b"], ["-c"], ["-qb"], ["-qc"])


def shuffles_files(command: str) -> bool:
    """Tell whether the command has git write files with content that was there before."""
    for arguments in map(git_arguments, parse(command).calls):
        if arguments and arguments[0] in _SHUFFLING and arguments[1:2] not in _NEW_BRANCH:
            return True
    return False


def _changed_at(path: Path) -> int | None:
    """Give the file's ctime, since a move keeps mtime. For a deleted file, give its folder's."""
    for candidate in (path, *path.parents):
        try:
            status = os.lstat(candidate)
        except OSError:
            continue
        is_submodule = candidate is path and stat.S_ISDIR(status.st_mode)
        return None if is_submodule else status.st_ctime_ns
    return None


def _likeliest(runs: list[CommandRun], path: str, at: int, deleted: bool) -> CommandRun | None:
    running = [run for run in runs if run.start <= at <= run.end]
    # A folder's time moves on with every later change in it.
    possible = runs if deleted else running
    naming = [run for run in possible if os.path.basename(path) in run.text]
    return min(naming or running, key=lambda run: run.end - run.start, default=None)


def _new_deletions(context: RepoContext, worktree: str, top: Path) -> set[str]:
    missing = [path for path in context.dirty_paths(top) if not os.path.lexists(top / path)]
    gone = set(map(context.clean, missing))
    known = journal.repos.deleted_files(context.db, context.repo.id, worktree)
    journal.repos.set_deleted_files(context.db, context.repo.id, worktree, gone)
    return gone - known


def _committed_paths(context: RepoContext, worktree: str, runs: list[CommandRun]) -> set[str]:
    """List the files that anyone has committed since the first of the commands began."""
    start = min(run.start for run in runs) - SECOND  # A reflog has only whole seconds.
    since = "WHERE repo = ? AND at >= ? AND worktree = ? AND action IS NOT 'rebase'"
    commits = journal.commits.select(context.db, since, context.repo.id, start, worktree)
    return {path for commit in commits for path in commit.paths}


def _note_lines(context: RepoContext, change: Event, file: Path) -> None:
    """Hash the lines that a command left in a file, to tell them from later ones."""
    with suppress(OSError):
        if file.is_symlink() or file.stat().st_size > LARGEST_FILE or is_generated(change.text):
            return
        seen = TextChange("", decode(file.read_bytes()), Precision.SEEN)
        lines = added_by(seen, context.redact)
        if lines:
            journal.lines.add(context.db, change.id, lines._replace(distinctive=[]))


def _in_worktree(context: RepoContext, worktree: str, top: Path, runs: list[CommandRun]) -> None:
    db, repo = context.db, context.repo.id
    committed = _committed_paths(context, worktree, runs)
    deletions = _new_deletions(context, worktree, top) | committed
    for path in dict.fromkeys([*context.dirty_paths(top), *sorted(committed)]):
        at = _changed_at(top / path)
        deleted = not os.path.lexists(top / path)
        if at is None or (deleted and path not in deletions):
            continue
        run = _likeliest(runs, path, at, deleted)
        if run is None or (shuffles_files(run.text) and not effects.writes_to(run.text, path)):
            continue
        stored_path = context.clean(path)
        if journal.events.has_edit(db, repo, stored_path, run.event.turn, at, at + SECOND):
            continue
        known = journal.events.shell_changes(db, repo, stored_path)
        named = [each for each in known if each.tool == NAMED and each.at == run.event.at]
        if named:
            _note_lines(context, named[0], top / path)
            continue
        journal.events.add(db, journal.events.change_by(run.event, stored_path, is_named=False))
        journal.changes.mark_turns(db, [run.event.turn])


def _by_worktree(runs: list[CommandRun]) -> dict[str, list[CommandRun]]:
    by_worktree = defaultdict(list)
    for run in runs:
        if run.event.hooked and not effects.is_look_around(run.text):
            by_worktree[run.event.worktree or ""].append(run)
    return by_worktree


def note_dirty_files(context: RepoContext, runs: list[CommandRun]) -> None:
    """Ask git which files differ from HEAD. Call before the new commits are read.

    The other way round, a file that is committed in between would be in neither answer.
    """
    for top in filter(None, map(context.top_of, _by_worktree(runs))):
        context.dirty_paths(top)


def attribute(context: RepoContext, runs: list[CommandRun]) -> None:
    for worktree, its_runs in _by_worktree(runs).items():
        top = context.top_of(worktree)
        if top:
            _in_worktree(context, worktree, top, its_runs)
