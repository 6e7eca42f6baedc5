"""Files that a turn changed through the shell, which no edit event names.

A file counts if it differs from HEAD, or was committed, and last changed while a command ran.
"""

import json
import os
import stat
from pathlib import Path

from sessrec.base.clock import SECOND
from sessrec.record import shell
from sessrec.record.commands import Command
from sessrec.record.journal import HOOK, column, mark_unfiled, run, value
from sessrec.record.site import Site

CHANGED = "changed"
MAX_FILES = 500  # For one worktree at a time; a build can leave thousands.


def _changed_at(path: Path) -> int | None:
    """ctime, because a move keeps mtime. For a deleted file, that of the folder it was in."""
    for candidate in (path, *path.parents):
        try:
            status = os.lstat(candidate)
        except OSError:
            continue
        return None if candidate is path and stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
    return None


def _author(commands: list[Command], path: str, at: int, deleted: bool) -> Command | None:
    name = os.path.basename(path)
    running = [one for one in commands if one.start <= at <= one.end]
    # A folder's time moves on with every later change in it.
    naming = [one for one in (commands if deleted else running) if name in one.text]
    return min(naming or running, key=lambda one: one.end - one.start, default=None)


def _is_an_edit(site: Site, turn: int, path: str, at: int) -> bool:
    edits = "SELECT 1 FROM events WHERE kind = 'edit' AND status = 'ok' AND text = ? AND repo = ?"
    return bool(
        value(site.db, f"{edits} AND turn = ?", path, site.id, turn)
        or value(site.db, f"{edits} AND at BETWEEN ? AND ?", path, site.id, at, at + SECOND)
    )


def _new_deletions(site: Site, worktree: str, top: Path, dirty: list[str]) -> set[str]:
    where = "FROM deletions WHERE repo = ? AND worktree = ?"
    known = set(column(site.db, f"SELECT path {where}", site.id, worktree))
    gone = {site.clean(path) for path in dirty if not os.path.lexists(top / path)}
    run(site.db, f"DELETE {where}", site.id, worktree)
    site.db.executemany(
        "INSERT INTO deletions VALUES (?, ?, ?)", [(site.id, worktree, p) for p in gone]
    )
    return gone - known


def _in_worktree(site: Site, worktree: str, top: Path, commands: list[Command]) -> None:
    dirty = site.dirty_paths(top)
    query = (
        "SELECT files FROM commits WHERE repo = ? AND at >= ? AND session = ?"
        " AND action != 'rebase'"
    )
    committed = {
        path
        for session, start in {one.row["session"]: one.start for one in reversed(commands)}.items()
        for files in column(site.db, query, site.id, start, session)
        for path in json.loads(files or "[]")
    }
    deletions = _new_deletions(site, worktree, top, dirty) | committed
    found = 0
    for path in dict.fromkeys([*dirty, *sorted(committed)]):
        at, deleted = _changed_at(top / path), not os.path.lexists(top / path)
        command = (
            _author(commands, path, at, deleted)
            if at and (not deleted or path in deletions)
            else None
        )
        if (
            at is None
            or command is None
            or _is_an_edit(site, command.row["turn"], site.clean(path), at)
        ):
            continue
        run(
            site.db,
            "INSERT OR IGNORE INTO events (session, key, turn, kind, status, seen, at, repo,"
            " worktree, branch, text, detail, subagent, unchecked)"
            " SELECT session, ?2 || ':' || turn || ':' || ?3, turn, ?2, 'ok', ?4, at, repo,"
            " worktree, branch, ?3, '', subagent, 0 FROM events"
            " WHERE id = ?1",
            *(command.row["id"], CHANGED, site.clean(path), HOOK),
        )
        mark_unfiled(site.db, site.id, command.row["turn"])
        if (found := found + 1) == MAX_FILES:
            return


def attribute(site: Site, commands: list[Command]) -> None:
    acting = [one for one in commands if one.hooked and not shell.is_look_around(one.text)]
    for worktree in {one.row["worktree"] for one in acting}:
        if top := site.top_of(worktree):
            _in_worktree(site, worktree, top, [c for c in acting if c.row["worktree"] == worktree])
