"""Following a branch that is renamed: its work, and its notes, go with it."""

import time
from collections.abc import Iterable

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.branches import Naming
from sessrec.record.journal.moves import Move, fold
from sessrec.views.filing import names


def name_now(renames: Iterable[Naming], branch: str, at: int) -> str:
    """Return what the branch that had this name at that time is called after the renames."""
    for rename in renames:
        # The reflog's times are whole seconds.
        if rename.old == branch and at < rename.at + SECOND:
            branch = rename.new
    return branch


def _branches_of(db: Journal, feature: int) -> list[str | None]:
    query = """
        SELECT c.branch FROM filings f JOIN commits c ON c.id = f.checkpoint WHERE f.feature = ?1
        UNION SELECT e.branch FROM filings f JOIN events e USING (turn) WHERE f.feature = ?1"""
    return sql.values(db, query, feature)


def _rename_feature(db: Journal, repo: str, rename: Naming) -> None:
    old_name = names.of_branch(rename.old)
    new_name = names.of_branch(rename.new)
    feature = journal.features.find(db, repo, old_name)
    if feature is None or journal.features.find(db, repo, new_name):
        return
    if fold(feature.name) != fold(old_name):  # The user chose its name, and that stands.
        journal.features.move(db, repo, Move(time.time_ns(), new_name, feature.name))
        return
    # feat/x and fix/x share a feature, and the rename of one leaves the other's work where it is.
    for branch in _branches_of(db, feature.id):
        if branch and branch != rename.old and names.of_branch(branch) == feature.name:
            return
    journal.features.move(db, repo, Move(rename.at, feature.name, new_name, frees_name=True))


def follow(context: RepoContext, namings: Iterable[Naming]) -> None:
    """Store the branches that were created or renamed. Those that are known are passed over."""
    db, repo = context.db, context.repo.id
    for naming in namings:
        if naming.old and context.is_trunk(naming.old):
            continue
        is_new_rename = journal.branches.add(db, repo, naming) and naming.old
        may_take_work_along = is_new_rename and not context.is_trunk(naming.new)
        if may_take_work_along and any(journal.branches.work_before(db, repo, naming)):
            _rename_feature(db, repo, naming)
