"""Features' names, which are also folders' names, and finding a feature by one."""

import re
import time

from sessrec.base.clock import SECOND
from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files.folder_names import safe_name
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow
from sessrec.views.filing import filing_table

TRUNK_PREFIX = "session-"
TRUNK_GAP = 2 * 3600 * SECOND  # A longer pause on a trunk begins a new feature.


def check_name(name: str) -> None:
    if safe_name(name) != name:
        raise UsageError(
            f"{name!r} cannot name a feature, because it becomes a folder inside the notes folder",
            f"Try {safe_name(name)!r}.",
        )


def of_branch(branch: str) -> str:
    return safe_name(re.sub(r"^[^/]*/", "", branch))


def of_trunk_work(db: Journal, repo: str, start: int, end: int) -> str:
    """Name work on a trunk as the work just before or after it, or else by its time."""
    near = filing_table.first_on_trunk_after(db, repo, start - TRUNK_GAP)
    if near and near.trunk and near.at < end + TRUNK_GAP:
        return near.trunk
    return time.strftime(f"{TRUNK_PREFIX}%Y%m%d-%H%M", time.localtime(start // SECOND))


def require(db: Journal, repo: str, name: str) -> FeatureRow:
    """Find the feature with this name, or with the name that this branch gives, or fail."""
    known = filing_table.feature_names(db, repo)
    for candidate in (name, of_branch(name)):
        feature = journal.features.find(db, repo, safe_name(candidate))
        if feature and feature.name in known:
            return feature
    raise SessrecError(unknown("feature", name, known), "`sessrec log` lists a repo's features.")


def automatic_feature(context: RepoContext, branch: str | None) -> str:
    """Return the feature that work on `branch` would go to now, with no manual recording."""
    if branch and not context.is_trunk(branch):
        name = of_branch(branch)
    else:
        now = time.time_ns()
        name = of_trunk_work(context.db, context.repo.id, now, now)
    return journal.features.current_name(context.db, context.repo.id, name)
