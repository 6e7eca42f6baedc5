"""The feature that work goes to when the user has started none."""

import time

from sessrec.record.context import RepoContext
from sessrec.views.filing import names


def automatic_feature(context: RepoContext, branch: str | None) -> str:
    """Return the feature that work on `branch` would go to now, with no manual recording."""
    if branch and not context.is_trunk(branch):
        name = names.of_branch(branch)
    else:
        now = time.time_ns()
        name = names.of_trunk_work(context.db, context.repo.id, now, now)
    return names.current_name(context.db, context.repo.id, name)
