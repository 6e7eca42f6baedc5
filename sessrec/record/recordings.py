"""Manual recordings: `sessrec start NAME` sends a worktree's work to NAME."""

import time

from sessrec.git.checkouts import checkout_at
from sessrec.git.refs import current_branch
from sessrec.record.journal import HOOK, Journal, Row, first, rows, run
from sessrec.record.site import Site


def running(db: Journal, repo: str, worktree: str) -> Row | None:
    query = "SELECT * FROM recordings WHERE repo = ? AND worktree = ? AND ended IS NULL"
    return first(db, query, repo, worktree)


def stop(db: Journal, repo: str, worktree: str, at: int) -> None:
    update = (
        "UPDATE recordings SET ended = max(started, ?) WHERE repo = ? AND worktree = ?"
        " AND ended IS NULL"
    )
    run(db, update, at, repo, worktree)


def start(
    site: Site, worktree: str, name: str, at: int, branch: str | None, from_file: bool = False
) -> None:
    stop(site.db, site.id, worktree, at)
    run(
        site.db,
        "INSERT INTO recordings (repo, worktree, name, started, watched, branch, from_file)"
        " VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)",
        *(site.id, worktree, name, at, None if site.is_trunk(branch) else branch, from_file),
    )


def _watch(site: Site, recording: Row) -> None:
    worktree, now = recording["worktree"], time.time_ns()
    stamps = rows(
        site.db,
        "SELECT at, branch FROM events WHERE repo = ?1 AND worktree = ?2 AND at > ?3 AND seen & ?4"
        " UNION SELECT at, branch FROM commits WHERE repo = ?1 AND worktree = ?2 AND at > ?3"
        " AND action IS NOT 'rebase' ORDER BY at",
        *(site.id, worktree, recording["watched"], HOOK),
    )
    top = site.top_of(worktree)
    last, watched = recording["branch"], recording["watched"]
    for at, branch in [
        *map(tuple, stamps),
        (now, current_branch(checkout_at(top)) if top else None),
    ]:
        if not site.is_trunk(branch):
            if last and site.present_name(last, watched) != site.present_name(branch, at):
                stop(site.db, site.id, worktree, at)
                return
            if at != now:
                last, watched = branch, at
    run(
        site.db,
        "UPDATE recordings SET branch = ?, watched = ? WHERE id = ?",
        last,
        watched,
        recording["id"],
    )
    if top is None and site.present:
        stop(site.db, site.id, worktree, now)


def end_those_left(site: Site) -> None:
    """End each recording whose worktree has gone from one feature branch to another, or is gone."""
    for recording in rows(
        site.db, "SELECT * FROM recordings WHERE repo = ? AND ended IS NULL", site.id
    ):
        _watch(site, recording)
