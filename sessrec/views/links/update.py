"""Asking git what a repo's new events come to: its commits, and the files that commands changed."""

from sessrec.record.commits import (
    catchup,
    command_links,
    commands,
    describing,
    rewrites,
    shell_changes,
)
from sessrec.record.context import RepoContext
from sessrec.record.journal.branches import Naming
from sessrec.views.links import content_links, own_commits, squashes


def update(context: RepoContext, search_history: bool) -> list[Naming]:
    """Call inside a transaction. Returns the branches' creations and renames, for filing.

    With `search_history`, also look for commits from before recording began.
    """
    new_commands = commands.take_unchecked(context)
    # Before the reflogs are read, so that they explain any rebase whose results these show.
    candidates = command_links.find_candidates(context, new_commands)
    caught = catchup.read_reflogs(context)
    if candidates:
        command_links.link(context, candidates)
    rewrites.apply(context)
    new_commits = describing.describe_new(context, caught.has_reflog)
    squashes.infer(context, new_commits, caught.trunk_moves)
    new_commits += describing.describe_new(context, caught.has_reflog)  # Pulled squash merges.
    content_links.link(context, [new.commit for new in new_commits])
    if search_history:
        own_commits.bring_in(context)
        describing.describe_new(context, caught.has_reflog)
    shell_changes.attribute(context, new_commands)
    return caught.namings
