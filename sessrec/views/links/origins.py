"""When, and by which turn, a commit is shown as made. An amend or a rebase passes that on."""

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow, Origin

# An amend can be undone into the very same commit, so a chain of rewrites may be a loop.
_MOST_ROUNDS = 100


def _making_turn(db: Journal, commit: CommitRow) -> int | None:
    if not commit.hooked or commit.session is None:
        return commit.turn
    # A subagent can commit while a later turn runs, so the command counts before the clock.
    with_command = journal.events.turn_of_command_at(db, commit.repo, commit.session, commit.at)
    turn = with_command or journal.turns.running_at(db, commit.session, commit.at)
    return None if turn is None or journal.turns.is_forgotten(db, turn) else turn


def _update(db: Journal, commit: CommitRow, turns: set[int]) -> bool:
    """Work out the commit's origin, add the turns concerned, and return whether it has changed."""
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
    turns.update(filter(None, (turn, origin.turn, commit.turn, commit.shown_turn)))
    return origin != commit.origin


def update_all(db: Journal, repo: str, commits: set[int], turns: set[int]) -> None:
    """Work out the origins of these commits, and of those that they were rewritten into.

    Every commit and turn that this touches is added to the two sets.
    """
    journal.commits.move_after_parents(db, commits)
    rows = sorted(journal.commits.with_ids(db, commits), key=lambda row: (row.at, row.id))
    queue = [row.id for row in rows if row.repo == repo and row.subject is not None]
    for _ in range(_MOST_ROUNDS):
        commits.update(queue)
        successors = []
        for commit_id in queue:
            commit = journal.commits.get(db, commit_id)
            if commit and not commit.forgotten and _update(db, commit, turns):
                successors += journal.commits.rewritten_from(db, repo, commit.sha)
        queue = list(dict.fromkeys(successor.id for successor in successors))
        if not queue:
            return
