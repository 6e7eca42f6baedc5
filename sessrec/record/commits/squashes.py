"""Recognising a squash merge, which shares no id with the commits that it stands for.

Each commit on a branch keeps a digest of the branch's whole diff, taken without context lines so
that nearby changes on the trunk don't alter it, and the hashes of the lines that the diff adds.
"""

import hashlib
import struct
from functools import partial
from typing import NamedTuple

from sessrec.base import forked
from sessrec.base.clock import SECOND
from sessrec.git import diffs, history
from sessrec.git.history import Commit
from sessrec.git.reflog import RefUpdate
from sessrec.record import journal
from sessrec.record.commits.describing import NewCommit
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import hashes_in
from sessrec.record.journal import sql
from sessrec.record.journal.commits import CommitRow, WhereMade

_SIMILAR = 0.8  # The share of added lines that two diffs must have in common.
_IDENTICAL = 2.0  # Outranks any share.
_FEWEST_LINES = 3
_MOST_LINES = 20_000
_MOST_FINGERPRINTED = 30
_MOST_PULLED = 500
_BRANCH_STAYS_OPEN = 180 * 86400 * SECOND


class _Fingerprint(NamedTuple):
    patch: str | None  # None if the diff is empty.
    lines: frozenset[int]


class BranchDiff(NamedTuple):
    """A branch's stored fingerprint at one of its commits."""

    commit: int
    patch: str
    lines: bytes | None  # Only the branch's newest commit has them.


def _fingerprint(context: RepoContext, old: str, new: str) -> _Fingerprint:
    digest = hashlib.sha256()
    lines: set[int] = set()
    blobs = b""
    is_empty = True
    for line in diffs.diff_lines(context.repo.top, old, new):
        is_empty = False
        if line.startswith(b"index "):
            blobs = line
        elif line.startswith(b"Binary files"):
            digest.update(blobs)
        elif not line.startswith(b"@@"):
            digest.update(b"".join(line.split()) + b"\n")
            adds = line.startswith(b"+") and not line.startswith(b"+++ ")
            if adds and len(lines) < _MOST_LINES:
                lines.update(hashes_in(line[1:]))
    patch = None if is_empty else digest.hexdigest()[:32]
    return _Fingerprint(patch, frozenset(lines))


def _of_branch(context: RepoContext, row: CommitRow) -> _Fingerprint | None:
    """Fingerprint the commit's branch up to it. None if a trunk has the commit."""
    base = history.merge_base(context.repo.top, row.sha, context.trunk_refs)
    if base is None or base == row.sha:
        return None
    return _fingerprint(context, base, row.sha)


def _store(context: RepoContext, row: CommitRow, found: _Fingerprint) -> None:
    packed = struct.pack(f"<{len(found.lines)}I", *found.lines)
    older = "UPDATE commits SET lines = NULL WHERE repo = ? AND branch = ? AND patch IS NOT NULL"
    sql.run(context.db, older, row.repo, row.branch)
    newest = "UPDATE commits SET patch = ?, lines = ? WHERE id = ?"
    sql.run(context.db, newest, found.patch, packed, row.id)


def keep_fingerprints(context: RepoContext, rows: list[CommitRow]) -> None:
    """Store the diff of each commit's branch up to it, by which a squash is recognised later."""
    if not rows or not context.trunk_refs:
        return
    fingerprints = forked.mapped(partial(_of_branch, context), rows)
    for row, found in zip(rows, fingerprints, strict=True):
        if found:
            _store(context, row, found)


def _worth_a_fingerprint(context: RepoContext, on_branches: list[CommitRow]) -> list[CommitRow]:
    tips = {row.branch: row for row in on_branches}.values()
    recent = on_branches[-_MOST_FINGERPRINTED:]
    if len(on_branches) > _MOST_FINGERPRINTED:
        # Each costs two git calls, so of a long imported history only the tips are worth it.
        recent = [row for row in recent if row.hooked or row.at >= context.repo.since * SECOND]
    return [row for row in on_branches if row in recent or row in tips]


def _likeness(fingerprint: _Fingerprint, branch: BranchDiff) -> float:
    if fingerprint.patch == branch.patch:
        return _IDENTICAL
    theirs = {checksum for (checksum,) in struct.iter_unpack("<I", branch.lines or b"")}
    shared = len(fingerprint.lines & theirs)
    if shared < _FEWEST_LINES:
        return 0
    return shared / max(len(fingerprint.lines), len(theirs))


def _squashed_by(
    context: RepoContext, commit: Commit, branches: list[BranchDiff]
) -> CommitRow | None:
    fingerprint = _fingerprint(context, commit.parents[0], commit.sha)
    best = max(branches, key=lambda branch: _likeness(fingerprint, branch))
    tip = journal.commits.get(context.db, best.commit)
    if tip is None or fingerprint.patch is None or _likeness(fingerprint, best) < _SIMILAR:
        return None
    already_merged = history.merge_base(context.repo.top, tip.sha, [commit.sha]) == tip.sha
    return None if already_merged else tip


def _pulled(context: RepoContext, moves: list[RefUpdate]) -> dict[Commit, str | None]:
    """List the unrecorded commits that these moves brought, each with its branch."""
    found = {}
    for move in moves:
        if not move.old:
            continue
        span = (f"-{_MOST_PULLED}", "--no-merges", move.new, f"^{move.old}")
        for commit in history.log(context.repo.top, *span, files=True):
            if not journal.commits.find(context.db, context.repo.id, commit.sha):
                found[commit] = move.branch
    return found


def _recognise(
    context: RepoContext, on_trunks: dict[Commit, str | None], branches: list[BranchDiff]
) -> None:
    db, repo = context.db, context.repo.id
    touched = set()
    for row in journal.commits.with_ids(db, [branch.commit for branch in branches]):
        touched.update(row.paths)
    for commit, trunk in on_trunks.items():
        if not trunk or len(commit.parents) != 1 or touched.isdisjoint(commit.files):
            continue
        source = _squashed_by(context, commit, branches)
        if source:
            at = max(commit.committed * SECOND, source.at + 1)
            journal.commits.add(db, WhereMade(repo, at, "", trunk), commit.sha, "pulled")
            squash = journal.commits.find(db, repo, commit.sha)
            if squash:
                journal.commits.put(db, squash._replace(squashed=source.id))


def infer(context: RepoContext, new: list[NewCommit], trunk_moves: list[RefUpdate]) -> None:
    on_branches = []
    on_trunks = {}
    for row, commit in new:
        if not context.is_trunk(row.branch):
            on_branches.append(row)
        # A cherry-pick has the same diff as its source, but belongs to the branch it was made on.
        elif row.action != "cherry-pick":
            on_trunks[commit] = row.branch
    keep_fingerprints(context, _worth_a_fingerprint(context, on_branches))
    if trunk_moves:
        when = max(move.time for move in trunk_moves) * SECOND
    elif on_trunks:
        when = min(row.at for row, _ in new)
    else:
        return
    query = """
        SELECT id, patch, lines FROM commits WHERE repo = ? AND patch IS NOT NULL AND at > ?
        ORDER BY at DESC"""
    branches = sql.rows(context.db, BranchDiff, query, context.repo.id, when - _BRANCH_STAYS_OPEN)
    if branches:
        _recognise(context, on_trunks | _pulled(context, trunk_moves), branches)
