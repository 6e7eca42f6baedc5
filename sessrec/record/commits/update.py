"""Asking git for a repo's new commits, and for the files that its commands changed."""

from sessrec.record.commits import (
    catchup,
    command_links,
    commands,
    describing,
    jj_changes,
    recorded_commits,
    rewrites,
    shell_changes,
    squashes,
)
from sessrec.record.context import RepoContext
from sessrec.record.journal.branches import Naming


def update(context: RepoContext, search_history: bool) -> list[Naming]:
    """Store what git has to tell, and return the branches' creations and renames, for filing.

    Call inside a transaction. With `search_history`, also look for commits from before
    recording began.
    """
    new_commands = commands.take_unchecked(context)
    shell_changes.note_dirty_files(context, new_commands)
    # Before the reflogs are read, so that they explain any rebase whose results these show.
    candidates = command_links.find_candidates(context, new_commands)
    caught = catchup.read_reflogs(context)
    if candidates:
        command_links.store_makers(context, candidates)
    rewrites.apply(context)
    new_commits = describing.describe_new(context, caught.has_reflog)
    jj_changes.store_makers(context, new_commands)
    squashes.infer(context, new_commits, caught.trunk_moves)
    new_commits += describing.describe_new(context, caught.has_reflog)  # Pulled squash merges.
    shell_changes.attribute(context, new_commands)
    recorded_commits.match_new(context, [new.commit for new in new_commits])
    if search_history:
        from sessrec.record.commits import past_commits  # Late, since only `import` searches.

        past_commits.search_history(context)
        describing.describe_new(context, caught.has_reflog)
    return caught.namings
