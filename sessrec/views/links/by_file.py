"""The turns behind a change to a file, going by the file's name and the time alone.

It is all there is for a file that a shell command changed, and for edits that have no hashes. It
can't tell those turns' lines from others in the same commit, so its answers count as inferred.
"""

from collections.abc import Collection

from sessrec.base.clock import FOREVER, SECOND
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event
from sessrec.shell import effects


def _changes(
    db: Journal, repo: str, worktree: str, path: str, commit: CommitRow | None
) -> list[Event]:
    """Those since the commit before that had the file."""
    at = until = FOREVER
    maker = None
    if commit:
        at = until = commit.at
        maker = commit.turn
        if not commit.hooked and not maker:
            until += SECOND  # A commit that only the reflog knows was made within its second.
    last = journal.commits.last_with_file(db, repo, worktree, path, at)
    found = []
    for change in journal.events.changes_of_file(db, repo, worktree, path, last.at if last else 0):
        # A change through the shell bears the time of its command's end, which may follow the
        # commit that the command made.
        was_in_last = change.kind == "changed" and last is not None and change.turn == last.turn
        if change.turn == maker or (change.at <= until and not was_in_last):
            found.append(change)
    return found


def _without_hashes(db: Journal, changes: list[Event]) -> list[Event]:
    return [change for change in changes if not journal.lines.has_hashes(db, change.id)]


def _merged_tip(db: Journal, commit: CommitRow) -> CommitRow | None:
    if commit.squashed:
        return journal.commits.get(db, commit.squashed)
    if len(commit.parent_shas) > 1:
        return journal.commits.find(db, commit.repo, commit.parent_shas[1])
    return None


def sources(db: Journal, commit: CommitRow) -> list[CommitRow]:
    """The commit, those that it replaced, and for a merge those of the branch that it merged."""
    found = {}
    waiting = [commit]
    tip = _merged_tip(db, commit)
    if tip:
        waiting += journal.commits.on_branch_until(db, tip.repo, tip.branch, tip.at)
    while waiting:
        source = waiting.pop()
        if source.id not in found:
            found[source.id] = source
            waiting += journal.commits.rewritten_into(db, source.repo, source.sha)
    return [source for source in found.values() if source.subject and source.action != "rebase"]


def _writing_commands(db: Journal, commit: CommitRow, path: str) -> list[Event]:
    """Only a hook sees which files a command changed. In a transcript, its words must tell."""
    turns = {contributor.turn for contributor in journal.lines.contributors(db, commit.id)}
    if commit.turn:
        turns.add(commit.turn)
    found = []
    for turn in turns:
        for command in journal.events.of_kind(db, turn, "command"):
            ran_before = command.at - (command.duration or 0) <= commit.at
            if ran_before and not command.hooked and effects.writes_to(command.text, path):
                found.append(command)
    return found


def of_commit(db: Journal, commit: CommitRow, paths: Collection[str] | None = None) -> list[Event]:
    """The events that changed these files for the commit, or with None any of its files."""
    found = []
    for source in sources(db, commit):
        for path in source.paths:
            if not source.squashed and (paths is None or path in paths):
                found += _without_hashes(
                    db, _changes(db, source.repo, source.worktree, path, source)
                )
                found += _writing_commands(db, source, path)
    return found


def of_uncommitted(db: Journal, repo: str, worktree: str, paths: Collection[str]) -> list[Event]:
    found = []
    for path in paths:
        found += _without_hashes(db, _changes(db, repo, worktree, path, None))
    return found


def committers_before_hashes(db: Journal, commit: CommitRow, paths: Collection[str]) -> list[int]:
    """For a file with no edit on record, 1.0.0 named the turn that committed it."""
    everyone = []
    with_the_file = []
    for source in sources(db, commit):
        files = [path for path in source.paths if path in paths and not source.squashed]
        if any(_changes(db, source.repo, source.worktree, path, source) for path in files):
            return []
        if source.turn and journal.turns.predates_hashes(db, source.turn):
            everyone.append(source.turn)
            if files:
                with_the_file.append(source.turn)
    return with_the_file or everyone
