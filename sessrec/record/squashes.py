"""Recognising a squash merge, which shares no id with the commits that it stands for.

Each checkpoint keeps a digest of its branch's whole diff, taken without context lines so that
nearby changes on the trunk don't alter it, and checksums of the lines that the diff adds.
"""

import hashlib
import json
import struct
import zlib
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.git import diffs, history
from sessrec.record import checkpoints
from sessrec.record.checkpoints import Sighting
from sessrec.record.journal import Row, rows, run
from sessrec.record.reflog import Step
from sessrec.record.site import Site

_SIMILAR, _FEWEST_LINES, _MOST_LINES = 0.8, 3, 20_000
_MOST_CHECKPOINTS, _MOST_PULLED = 30, 500
_OPEN_FOR = 180 * 86400 * SECOND


class _Diff(NamedTuple):
    patch: str | None  # None if it is empty.
    lines: frozenset[int]


def _diff(site: Site, old: str, new: str) -> _Diff:
    digest, lines = hashlib.sha256(), set[int]()
    blobs, empty = b"", True
    for line in diffs.diff_lines(site.repo.top, old, new):
        empty = False
        if line.startswith(b"index "):
            blobs = line
        elif line.startswith(b"Binary files"):
            digest.update(blobs)
        elif not line.startswith(b"@@"):
            bare = b"".join(line.split())
            digest.update(bare + b"\n")
            adds = line.startswith(b"+") and not line.startswith(b"+++ ") and len(bare) > 4
            if adds and len(lines) < _MOST_LINES:
                lines.add(zlib.crc32(bare))
    return _Diff(None if empty else digest.hexdigest()[:32], frozenset(lines))


def _keep_fingerprint(site: Site, row: Row) -> None:
    base = (
        history.merge_base(site.repo.top, row["sha"], site.trunk_refs) if site.trunk_refs else None
    )
    if base is None or base == row["sha"]:
        return
    diff = _diff(site, base, row["sha"])
    older = "UPDATE commits SET lines = NULL WHERE repo = ? AND branch = ? AND patch IS NOT NULL"
    run(site.db, older, site.id, row["branch"])
    packed = struct.pack(f"<{len(diff.lines)}I", *diff.lines)
    run(
        site.db,
        "UPDATE commits SET patch = ?, lines = ? WHERE id = ?",
        diff.patch,
        packed,
        row["id"],
    )


def _likeness(diff: _Diff, candidate: Row) -> float:
    if diff.patch == candidate["patch"]:
        return 2
    theirs = {one for (one,) in struct.iter_unpack("<I", candidate["lines"] or b"")}
    shared = len(diff.lines & theirs)
    return shared / max(len(diff.lines), len(theirs)) if shared >= _FEWEST_LINES else 0


def _squashed_by(site: Site, commit: history.Commit, candidates: list[Row]) -> Row | None:
    diff = _diff(site, commit.parents[0], commit.sha)
    likeness, best = max(((_likeness(diff, c), c) for c in candidates), key=lambda pair: pair[0])
    if diff.patch is None or likeness < _SIMILAR:
        return None
    already_merged = history.merge_base(site.repo.top, best["sha"], [commit.sha]) == best["sha"]
    return None if already_merged else best


def _pulled(site: Site, moves: list[Step]) -> dict[history.Commit, str | None]:
    found = {}
    for move in (one for one in moves if one.old):
        span = (f"-{_MOST_PULLED}", "--no-merges", move.new, f"^{move.old}")
        for commit in history.log(site.repo.top, *span, files=True):
            if not checkpoints.find(site.db, site.id, commit.sha):
                found[commit] = move.branch
    return found


def infer(site: Site, new: list[tuple[Row, history.Commit]], trunk_moves: list[Step]) -> None:
    on_branches = [row for row, _ in new if not site.is_trunk(row["branch"])]
    tips = {row["branch"]: row for row in on_branches}.values()
    recent = on_branches[-_MOST_CHECKPOINTS:]
    if len(on_branches) > _MOST_CHECKPOINTS:
        # Each costs two git calls, so of a long imported history only the tips are worth it.
        recent = [row for row in recent if row["hooked"] or row["at"] >= site.repo.since * SECOND]
    for row in (r for r in on_branches if r in recent or r in tips):
        _keep_fingerprint(site, row)
    # A cherry-pick has the same diff as its source, but belongs to the branch it was made on.
    own = {
        c: row["branch"]
        for row, c in new
        if site.is_trunk(row["branch"]) and row["action"] != "cherry-pick"
    }
    if not own and not trunk_moves:
        return
    since = max((s.time for s in trunk_moves), default=0) * SECOND or min(
        row["at"] for row, _ in new
    )
    query = "SELECT * FROM commits WHERE repo = ? AND patch IS NOT NULL AND at > ? ORDER BY at DESC"
    candidates = rows(site.db, query, site.id, since - _OPEN_FOR)
    touched = {path for row in candidates for path in json.loads(row["files"])}
    for commit, branch in (own | _pulled(site, trunk_moves) if candidates else {}).items():
        worth_a_look = branch and len(commit.parents) == 1 and not touched.isdisjoint(commit.files)
        if worth_a_look and (source := _squashed_by(site, commit, candidates)):
            at = max(commit.committed * SECOND, source["at"] + 1)
            checkpoints.add(site.db, Sighting(site.id, at, "", branch), commit.sha, "pulled")
            update = "UPDATE commits SET squashed = ?, dirty = 1 WHERE repo = ? AND sha = ?"
            run(site.db, update, source["id"], site.id, commit.sha)
