"""Filing every turn and commit that is new or has changed."""

from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.turns import TurnRow
from sessrec.views.filing import filing_table, lead_up, recordings
from sessrec.views.filing.filing_table import Filing
from sessrec.views.filing.rules import FilingRules
from sessrec.views.links import origins


def _replace(db: Journal, old: list[Filing], new: list[Filing]) -> None:
    for filing in old:
        filing_table.delete(db, filing.id)
    for filing in new:
        filing_table.add(db, filing)
    journal.features.mark_stale(db, {filing.feature for filing in old + new})


def _file_turn(db: Journal, repo: str, rules: FilingRules, turn: TurnRow) -> None:
    commits = []
    for commit in journal.commits.of_turn(db, repo, turn.id):
        if commit.shown_at is not None and not commit.forgotten:
            commits.append(commit)
    if commits:
        destinations = rules.of_turn_with_commits(turn, commits)
        substance = True
    else:
        events = [event for event in journal.events.of_turn(db, turn.id) if event.repo == repo]
        destinations = [rules.of_turn_without_commits(turn, events)] if events else []
        substance = any(event.changed_a_file for event in events)
    new = []
    for feature, trunk in destinations:
        new.append(
            Filing(0, repo, feature, turn.id, None, turn.started, turn.ended, trunk, substance)
        )
    _replace(db, filing_table.of_turn(db, repo, turn.id), new)


def _file_commit(db: Journal, rules: FilingRules, commit: CommitRow) -> None:
    new = []
    if not commit.replaced and not commit.forgotten:
        feature, trunk = rules.of_commit(commit)
        at = _start_of(commit)
        new.append(Filing(0, commit.repo, feature, None, commit.id, at, at, trunk, substance=True))
    _replace(db, filing_table.of_commit(db, commit.id), new)


def _start_of(work: TurnRow | CommitRow) -> int:
    if isinstance(work, TurnRow):
        return work.started
    return work.shown_at or work.at


def file_all(context: RepoContext) -> None:
    """Call inside a transaction."""
    db, repo = context.db, context.repo.id
    recordings.end_those_left(context)
    # A commit may be filed wherever its main turn is.
    changed_turns = [turn.id for turn in journal.turns.unfiled(db, repo)]
    journal.commits.mark_dirty(db, repo, journal.lines.commits_carrying(db, changed_turns))
    origins.update_all(db, repo)
    for turn in journal.turns.unfiled(db, repo):
        lead_up.look_back_from(context, turn)
    rules = FilingRules(context)
    waiting: list[TurnRow | CommitRow] = []
    waiting += journal.turns.unfiled(db, repo)
    waiting += journal.commits.to_file(db, repo)
    # In time order, because work on a trunk continues whatever came just before it.
    for work in sorted(waiting, key=_start_of):
        if isinstance(work, TurnRow):
            _file_turn(db, repo, rules, work)
        else:
            _file_commit(db, rules, work)
    filing_table.mark_filed(db, repo)
    journal.commits.mark_filed(db, repo)
