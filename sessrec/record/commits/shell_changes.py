"""Files that a turn changed through the shell, which no edit event names.

A file counts if it differs from HEAD, or was committed, and last changed while a command ran that
does more than have git put files away and back.
"""

import os
import stat
from collections import defaultdict
from pathlib import Path

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.commits.commands import CommandRun
from sessrec.record.context import RepoContext
from sessrec.record.journal.events import CHANGED, HOOK, Event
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


def _committed_paths(context: RepoContext, runs: list[CommandRun]) -> set[str]:
    """List the files that the commands' sessions have committed since the first of them began."""
    starts: dict[int, int] = {}
    for run in runs:
        starts.setdefault(run.event.session, run.start)
    paths = set()
    for session, start in starts.items():
        since = "WHERE repo = ? AND at >= ? AND session = ?"
        for commit in journal.commits.select(context.db, since, context.repo.id, start, session):
            if commit.action != "rebase":
                paths.update(commit.paths)
    return paths


def _change_event(command: Event, path: str) -> Event:
    """Make the event for a changed file, with the time and the place of the command."""
    return command._replace(
        id=0,
        key=f"{CHANGED}:{command.turn}:{path}",
        kind=CHANGED,
        status="ok",
        seen=HOOK,
        duration=None,
        head=None,
        tool=None,
        text=path,
        detail="",
        exit_code=None,
        commits=None,
        outcome=None,
        verdicts=None,
    )


def _in_worktree(context: RepoContext, worktree: str, top: Path, runs: list[CommandRun]) -> None:
    db, repo = context.db, context.repo.id
    committed = _committed_paths(context, runs)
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
        journal.events.add(db, _change_event(run.event, stored_path))
        journal.changes.mark_turns(db, [run.event.turn])


def attribute(context: RepoContext, runs: list[CommandRun]) -> None:
    by_worktree = defaultdict(list)
    for run in runs:
        if run.event.hooked and not effects.is_look_around(run.text):
            by_worktree[run.event.worktree or ""].append(run)
    for worktree, its_runs in by_worktree.items():
        top = context.top_of(worktree)
        if top:
            _in_worktree(context, worktree, top, its_runs)
