"""Filing every turn and commit that is new or has changed."""

from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.erasure import Selection
from sessrec.record.journal.turns import TurnRow
from sessrec.views.filing import filing_table, lead_up, recordings
from sessrec.views.filing.filing_table import Filing
from sessrec.views.filing.rules import Destination, FilingRules
from sessrec.views.links import link_table

_TURNS = Reader("filing", Subject.TURN)
_COMMITS = Reader("filing", Subject.COMMIT)
_MOVES = Reader("filing", Subject.MOVE)


class _Filer:
    def __init__(self, context: RepoContext) -> None:
        self._db = context.db
        self._repo = context.repo.id
        self._rules = FilingRules(context)
        self._ids: dict[str, int] = {}
        self.changed_features: set[int] = set()

    def _feature_id(self, name: str) -> int:
        if name not in self._ids:
            self._ids[name] = journal.features.find_or_add(self._db, self._repo, name).id
        return self._ids[name]

    def start_of(self, work: TurnRow | CommitRow) -> int:
        if isinstance(work, TurnRow):
            return work.started
        return journal.commits.first_made(self._db, work)

    def take_down(self, filings: list[Filing]) -> None:
        for filing in filings:
            filing_table.delete(self._db, filing.id)
            self.changed_features.add(filing.feature)

    def _put_up(self, filing: Filing, destinations: list[Destination]) -> None:
        trunk_by_feature = {self._feature_id(name): trunk for name, trunk in destinations}
        for feature, trunk in trunk_by_feature.items():
            filing_table.add(self._db, filing._replace(feature=feature, trunk=trunk))
            self.changed_features.add(feature)
            if trunk:
                journal.trunk_names.keep(self._db, self._repo, filing.turn, filing.commit, trunk)

    def file_turn(self, turn: TurnRow) -> None:
        db, repo = self._db, self._repo
        commits = link_table.commits_run_by(db, repo, turn.id)
        if commits:
            destinations = self._rules.of_turn_with_commits(turn, commits)
            substance = True
        else:
            events = [event for event in journal.events.of_turn(db, turn.id) if event.repo == repo]
            destinations = [self._rules.of_turn_without_commits(turn, events)] if events else []
            substance = any(event.changed_a_file for event in events)
        self.take_down(filing_table.of_turn(db, repo, turn.id))
        filing = Filing(0, repo, 0, turn.id, None, turn.started, turn.ended, None, substance)
        self._put_up(filing, destinations)

    def file_commit(self, commit: CommitRow) -> None:
        destination = self._rules.of_commit(commit)
        self.take_down(filing_table.of_commit(self._db, commit.id))
        at = self.start_of(commit)
        self._put_up(Filing(0, self._repo, 0, None, commit.id, at, at, None, True), [destination])


def _moved_work(db: Journal, repo: str) -> Selection:
    """Find the work under the features that a new move, or any later one, speaks of."""
    since = min(_MOVES.take(db, repo), default=None)
    if since is None:
        return Selection([], [])
    routes = journal.moves.routes(db, repo)
    names = set()
    for move in journal.moves.of_repo(db, repo):
        if move.at >= since:
            for name in (move.old, move.new):
                names |= {name, routes.name_now(name), routes.name_then(name, move.at - 1)}
    features = [journal.features.called(db, repo, name) for name in names]
    return filing_table.work_under(db, [feature.id for feature in features if feature])


def _changed_work(context: RepoContext) -> tuple[set[int], set[int]]:
    """Take the changed turns and commits, with all others whose place may depend on them."""
    db, repo = context.db, context.repo.id
    moved = _moved_work(db, repo)
    turns = {*_TURNS.take(db, repo), *moved.turns}
    commits = {*_COMMITS.take(db, repo), *moved.commits}
    # A commit may be filed wherever its main turn is, and a turn wherever its commits are.
    commits.update(link_table.work_of(db, turns))
    turns.update(link_table.turns_that_ran(db, commits))
    turns.update(link_table.turns_behind_jj(db, commits))
    for row in journal.turns.live_among(db, turns):
        turns.update(lead_up.turns_leading_to(context, row))
    return turns, commits


def file_all(context: RepoContext) -> None:
    """Link and file the repo's changed turns and commits again. Call inside a transaction."""
    db, repo = context.db, context.repo.id
    link_table.update(db, repo)
    recordings.end_those_left(context)
    turns, commits = _changed_work(context)
    filer = _Filer(context)
    live_turns = journal.turns.live_among(db, turns)
    rows = [row for row in journal.commits.with_ids(db, commits) if row.repo == repo]
    shown = [row for row in rows if link_table.is_shown(db, row)]
    for turn in turns - {row.id for row in live_turns}:
        filer.take_down(filing_table.of_turn(db, repo, turn))
    for commit in commits - {row.id for row in shown}:
        filer.take_down([each for each in filing_table.of_commit(db, commit) if each.repo == repo])
    waiting: list[TurnRow | CommitRow] = [*live_turns, *shown]
    # In time order, because work on a trunk continues whatever came just before it.
    for work in sorted(waiting, key=filer.start_of):
        if isinstance(work, TurnRow):
            filer.file_turn(work)
        else:
            filer.file_commit(work)
    # Whether a session's name titles a feature depends on what else the session did.
    filer.changed_features.update(filing_table.features_labelled_by(db, repo, turns))
    journal.changes.mark(db, Subject.FEATURE, repo, filer.changed_features)


def start_over(db: Journal) -> None:
    """Drop every filing, with its section of the notes, so that the next drain makes them again."""
    sql.run(db, "DELETE FROM filings")
    sql.run(db, "DELETE FROM lead_ups")
    for reader in (_TURNS, _COMMITS):
        reader.start_over(db)
