"""Deciding which feature each turn and commit belongs to. docs/notes.md states the rules."""

import re
import time
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record import checkpoints, credit, features, planning, shell
from sessrec.record.journal import HOOK, Row, first, rows, run, value
from sessrec.record.site import Site

TRUNK_GAP = 2 * 3600 * SECOND
_MERGE_SUBJECT = re.compile(r"Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'")


class Destination(NamedTuple):
    feature: int
    trunk: str | None = None


def trunk_name(site: Site, start: int, end: int) -> str:
    near = first(
        site.db,
        "SELECT trunk, at FROM filings WHERE repo = ? AND trunk IS NOT NULL AND until > ?"
        " ORDER BY until LIMIT 1",
        site.id,
        start - TRUNK_GAP,
    )
    if near and near["at"] < end + TRUNK_GAP:
        return str(near["trunk"])
    return time.strftime("session-%Y%m%d-%H%M", time.localtime(start // SECOND))


class _Filer:
    def __init__(self, site: Site) -> None:
        self._site, self._db = site, site.db
        self._recordings = rows(
            site.db, "SELECT * FROM recordings WHERE repo = ? ORDER BY id DESC", site.id
        )
        self._features: dict[str, int] = {}

    def _named(self, name: str) -> int:
        if name not in self._features:
            self._features[name] = features.named(self._db, self._site.id, name)
        return self._features[name]

    def _manual(self, worktree: str, at: int) -> Destination | None:
        for one in self._recordings:
            if one["worktree"] == worktree and one["started"] <= at < (one["ended"] or at + 1):
                return Destination(self._named(one["name"]))
        return None

    def _by_branch(self, branch: str | None, at: int, span: tuple[int, int]) -> Destination:
        branch = branch and self._site.present_name(branch, at)
        if branch and not self._site.is_trunk(branch):
            return Destination(self._named(features.of_branch(branch)))
        name = trunk_name(self._site, *span)
        return Destination(self._named(name), name)

    def _after_moves(self, destination: Destination, session: int | None) -> Destination:
        query = "SELECT target FROM session_moves WHERE session = ? AND source = ?"
        target = value(self._db, query, session, destination.feature)
        return destination._replace(feature=target) if target else destination

    def _of_merge(self, commit: Row) -> Destination | None:
        """The feature that the commit merges, if it merges one."""
        site, parents = self._site, commit["parents"].split()
        if commit["squashed"]:
            source = first(self._db, "SELECT * FROM commits WHERE id = ?", commit["squashed"])
            return self.of_commit(source, merges=False) if source else None
        if len(parents) < 2:
            return None
        said = _MERGE_SUBJECT.match(commit["subject"])
        name = said[1] if said else commit["merged_name"]
        spellings = (name, name.partition("/")[2]) if name and not said else (name,)
        if name and any(one == commit["branch"] or site.is_trunk(one) for one in spellings):
            return None
        source = checkpoints.find(self._db, site.id, parents[1])
        if source and source["shown_at"] and not site.is_trunk(source["branch"]):
            return self.of_commit(source, merges=False)
        is_branch = said or value(
            self._db, "SELECT 1 FROM branches WHERE repo = ? AND new = ?", site.id, name
        )
        return self._by_branch(name, commit["at"], (commit["at"],) * 2) if is_branch else None

    def of_commit(self, commit: Row, merges: bool = True) -> Destination:
        at = commit["shown_at"] or commit["at"]
        start = (
            value(self._db, "SELECT started FROM turns WHERE id = ?", commit["shown_turn"]) or at
        )
        destination = (
            (commit["action"] != "pulled" and self._manual(commit["worktree"], at))
            or (merges and self._of_merge(commit))
            or self._by_branch(commit["branch"], commit["at"], (min(start, at), at))
        )
        return self._after_moves(destination, commit["shown_session"])

    def _fast_forwarded(self, events: list[Row]) -> str | None:
        """A merge that makes no commit is still about its feature."""
        commands = [e["text"] for e in events if e["kind"] == "command" and e["status"] == "ok"]
        query = "SELECT 1 FROM commits WHERE repo = ? AND branch = ?"
        names = (name for command in commands for name in shell.merged_branches(command))
        return next((name for name in names if value(self._db, query, self._site.id, name)), None)

    def _without_commits(self, turn: Row, events: list[Row], edits: list[Row]) -> Destination:
        own = [event for event in events if not event["subagent"]] or events
        # A transcript's branch lags behind a checkout, so a hook's outranks it.
        decisive = (edits or [event for event in own if event["seen"] & HOOK] or own)[-1]
        branch = decisive["branch"]
        if self._site.is_trunk(branch):
            planned = value(
                self._db,
                "SELECT branch FROM plans WHERE repo = ? AND turn = ?",
                self._site.id,
                turn["id"],
            )
            branch = planned or (not edits and self._fast_forwarded(events)) or branch
        destination = self._manual(decisive["worktree"], decisive["at"]) or self._by_branch(
            branch, decisive["at"], (turn["started"], turn["ended"])
        )
        return self._after_moves(destination, turn["session"])

    def of_turn(self, turn: Row) -> tuple[list[Destination], bool]:
        """Where the turn goes, and whether it changed anything."""
        commits = rows(
            self._db,
            "SELECT * FROM commits WHERE (turn = ?1 OR shown_turn = ?1) AND +repo = ?2"
            " AND shown_at IS NOT NULL AND NOT forgotten ORDER BY at",
            *(turn["id"], self._site.id),
        )
        if commits:
            current = [commit for commit in commits if not commit["replaced"]] or commits
            found = (self._after_moves(self.of_commit(c), turn["session"]) for c in current)
            return list({one.feature: one for one in found}.values()), True
        events = rows(
            self._db,
            "SELECT kind, status, seen, at, worktree, branch, subagent, iif(kind = 'command',"
            " text, '') AS text FROM events WHERE turn = ? AND +repo = ? ORDER BY at, id",
            *(turn["id"], self._site.id),
        )
        edits = [e for e in events if e["kind"] in ("edit", "changed") and e["status"] == "ok"]
        return [self._without_commits(turn, events, edits)] if events else [], bool(edits)


def _put(
    site: Site, kind: str, item: int, span: tuple[int, int], to: list[Destination], substance: bool
) -> None:
    stale = (
        "UPDATE features SET stale = 1 WHERE id IN (SELECT feature FROM filings"
        f" WHERE {kind} = ? AND +repo = ?)"
    )
    run(site.db, stale, item, site.id)
    run(site.db, f"DELETE FROM filings WHERE {kind} = ? AND +repo = ?", item, site.id)
    for destination in to:
        run(
            site.db,
            f"INSERT INTO filings (repo, {kind}, at, until, feature, trunk, substance)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(site.id, item, *span, *destination, substance),
        )
        run(site.db, "UPDATE features SET stale = 1 WHERE id = ?", destination.feature)


def file_all(site: Site) -> None:
    """File every turn and commit that is new or has changed."""
    credit.settle_all(site)
    unfiled = (
        "SELECT t.* FROM unfiled u JOIN turns t ON t.id = u.turn WHERE u.repo = ?"
        " AND NOT t.forgotten"
    )
    for turn in rows(site.db, unfiled, site.id):
        planning.note_plans(site, turn)
    described = "repo = ? AND dirty AND subject IS NOT NULL"
    work = [(turn["started"], True, turn) for turn in rows(site.db, unfiled, site.id)]
    work += [
        (c["shown_at"], False, c)
        for c in rows(site.db, f"SELECT * FROM commits WHERE {described}", site.id)
    ]
    filer = _Filer(site)
    # In time order, because work on a trunk continues whatever came just before it.
    for at, is_turn, row in sorted(work, key=lambda item: item[0]):
        if is_turn:
            _put(site, "turn", row["id"], (at, row["ended"]), *filer.of_turn(row))
        else:
            to = [] if row["replaced"] or row["forgotten"] else [filer.of_commit(row)]
            _put(site, "checkpoint", row["id"], (at, at), to, substance=True)
    run(site.db, "DELETE FROM unfiled WHERE repo = ?", site.id)
    run(site.db, f"UPDATE commits SET dirty = 0 WHERE {described}", site.id)
