"""Working out what a repo's new events mean: its commits, its changed files and its filing."""

from sessrec.record import (
    catchup,
    checkpoints,
    claims,
    commands,
    filing,
    recordings,
    squashes,
    state_file,
    tree_changes,
)
from sessrec.record.journal import transaction
from sessrec.record.site import Site


def _consult_git(site: Site) -> None:
    catch = catchup.run_on(site)
    unchecked = commands.take_unchecked(site)
    claims.link(site, unchecked)
    checkpoints.apply_rewrites(site)
    squashes.infer(site, checkpoints.describe(site, catch.has_reflog), catch.trunk_moves)
    checkpoints.describe(site, catch.has_reflog)  # Squash merges that were pulled.
    tree_changes.attribute(site, unchecked)


def settle(site: Site) -> None:
    try:
        if site.present:
            with transaction(site.db):
                state_file.obey(site)
            with transaction(site.db):
                _consult_git(site)
    finally:
        # Turns are filed even when git fails. Its part is tried again at the next event.
        with transaction(site.db):
            recordings.end_those_left(site)
            filing.file_all(site)
