"""When, and by which turn, a commit is shown as made. An amend or a rebase passes that on."""

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow, Origin
from sessrec.views.filing import filing_table

# An amend can be undone into the very same commit, so a chain of rewrites may be a loop.
_MOST_ROUNDS = 100


def _making_turn(db: Journal, commit: CommitRow) -> int | None:
    if not commit.hooked or commit.session is None:
        return commit.turn
    # A subagent can commit while a later turn runs, so the command counts before the clock.
    with_command = journal.events.turn_of_command_at(db, commit.repo, commit.session, commit.at)
    turn = with_command or journal.turns.running_at(db, commit.session, commit.at)
    return None if turn is None or journal.turns.is_forgotten(db, turn) else turn


def _update(db: Journal, commit: CommitRow) -> bool:
    """True if the commit's origin has changed."""
    turn = _making_turn(db, commit)
    origin = Origin(commit.at, commit.session, turn)
    earliest = commit.at
    inherited_squash = None
    # Backwards, so that the earliest version has the last word.
    for version in reversed(journal.commits.rewritten_into(db, commit.repo, commit.sha)):
        if not version.replaced or version.shown_at is None:
            continue
        earliest = min(earliest, version.shown_at)
        inherited_squash = version.squashed or inherited_squash
        if version.shown_session:
            origin = version.origin
    origin = origin._replace(at=earliest)
    journal.commits.set_origin(db, commit.id, turn, commit.squashed or inherited_squash, origin)
    for concerned in {turn, origin.turn, commit.turn, commit.shown_turn}:
        if concerned:
            filing_table.mark_unfiled(db, commit.repo, concerned)
    return origin != commit.origin


def update_all(db: Journal, repo: str) -> None:
    """For the commits that are new or have changed, and those that they were rewritten into."""
    journal.commits.move_after_parents(db, repo)
    queue = [commit.id for commit in journal.commits.to_file(db, repo)]
    for _ in range(_MOST_ROUNDS):
        successors = []
        for commit_id in queue:
            commit = journal.commits.get(db, commit_id)
            if commit and _update(db, commit):
                successors += journal.commits.rewritten_from(db, repo, commit.sha)
        queue = list(dict.fromkeys(successor.id for successor in successors))
        if not queue:
            return
