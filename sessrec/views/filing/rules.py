"""The rules that choose the feature of a turn or a commit."""

from functools import cache, partial
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import sql
from sessrec.record.journal.commits import BY_JJ, IMPORTED, CommitRow
from sessrec.record.journal.events import Event
from sessrec.record.journal.turns import TurnRow
from sessrec.shell import effects
from sessrec.views.filing import filing_table, handed_over, names
from sessrec.views.filing.renames import name_now
from sessrec.views.links import link_table
from sessrec.views.links.link_table import Evidence

_MERGE_SUBJECT = lazy_pattern(r"Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'")


class Destination(NamedTuple):
    feature: str
    trunk: str | None = None  # The session-... name, if it was chosen by time.


def _decisive_event(events: list[Event]) -> Event:
    """Choose the event that says where the turn's work was done."""
    edits = [event for event in events if event.changed_a_file]
    own = [event for event in events if not event.subagent] or events
    # A transcript's branch lags behind a checkout, so a hook's outranks it.
    hooked = [event for event in own if event.hooked]
    return (edits or hooked or own)[-1]


class FilingRules:
    def __init__(self, context: RepoContext) -> None:
        self._context = context
        self._db = context.db
        self._repo = context.repo.id
        self._recordings = journal.recordings.of_repo(self._db, self._repo)
        self._renames = journal.branches.renames(self._db, self._repo)
        self._routes = journal.moves.routes(self._db, self._repo)
        self._handed_over = cache(partial(handed_over.to_session, context))

    def _by_hand_over(self, session: int, branch: str | None, at: int) -> Destination | None:
        """Continue the feature that a session on a trunk was handed, however long it had lain."""
        handed = self._handed_over(session) if self._context.is_trunk(branch) else None
        if handed is None or not handed.since <= at < handed.until:
            return None
        trunk = handed.feature if handed.feature.startswith(names.TRUNK_PREFIX) else None
        return Destination(self._routes.name_then(handed.feature, handed.since), trunk)

    def _by_recording(self, worktree: str | None, at: int) -> Destination | None:
        for recording in self._recordings:
            was_running = recording.started <= at and (not recording.ended or at < recording.ended)
            if was_running and recording.worktree == worktree:
                return Destination(self._routes.name_then(recording.name, at))
        return None

    def _by_branch(
        self, branch: str | None, at: int, start: int, end: int, kept: str | None = None
    ) -> Destination:
        """Name the feature after the branch. On a trunk, use the `kept` name or else the time."""
        if branch:
            branch = name_now(self._renames, branch, at)
        if branch and not self._context.is_trunk(branch):
            return Destination(self._routes.name_then(names.of_branch(branch), at))
        name = kept or names.of_trunk_work(self._db, self._repo, start, end)
        return Destination(self._routes.name_then(name, at), name)

    def _kept_name(self, commit: CommitRow, maker: int | None = None) -> str | None:
        own = journal.trunk_names.kept(self._db, self._repo, commit=commit.id)
        return own or journal.trunk_names.kept(self._db, self._repo, turn=maker)

    def _after_moves(self, destination: Destination, session: int | None) -> Destination:
        if session is None:
            return destination
        _, agent, name = journal.sessions.get(self._db, session)
        target = self._routes.name_for_session(destination.feature, agent, name)
        return destination._replace(feature=target)

    def _only_updates(self, commit: CommitRow, merged: str, may_be_remote: bool) -> bool:
        """Tell whether the merge brings in a trunk, or the commit's own branch."""
        spellings = [merged]
        if may_be_remote:
            spellings.append(merged.partition("/")[2])
        return any(name == commit.branch or self._context.is_trunk(name) for name in spellings)

    def _by_merged_work(self, commit: CommitRow) -> Destination | None:
        """Find the feature that the commit merges, if it merges one."""
        if commit.squashed:
            source = journal.commits.get(self._db, commit.squashed)
            return self.of_commit(source, follow_merges=False) if source else None
        if len(commit.parent_shas) < 2:
            return None
        in_subject = _MERGE_SUBJECT.match(commit.subject or "")
        merged = in_subject[1] if in_subject else commit.merged_name
        if merged and self._only_updates(commit, merged, may_be_remote=not in_subject):
            return None
        source = journal.commits.find(self._db, self._repo, commit.parent_shas[1])
        if source and source.subject is not None and not self._context.is_trunk(source.branch):
            return self.of_commit(source, follow_merges=False)
        if merged and (in_subject or journal.branches.is_known(self._db, self._repo, merged)):
            return self._by_branch(merged, commit.at, commit.at, commit.at)
        return None

    def _by_main_turn(self, commit: CommitRow, turn: int, at: int) -> Destination | None:
        """File a commit that no turn made with its main turn, if its branch says little."""
        if commit.action == "cherry-pick":
            return None
        feature = filing_table.feature_of_turn(self._db, self._repo, turn)
        if feature is None or not (
            commit.action == IMPORTED or self._context.is_trunk(commit.branch)
        ):
            return None
        # Where the time leads to the same feature, the commit also prolongs that feature.
        by_time = self._kept_name(commit) or names.of_trunk_work(self._db, self._repo, at, at)
        if self._routes.name_now(by_time) == feature.name:
            return Destination(feature.name, by_time)
        return Destination(feature.name)

    def of_commit(self, commit: CommitRow, follow_merges: bool = True) -> Destination:
        at = journal.commits.first_made(self._db, commit)
        main = link_table.main_of(self._db, commit.id)
        maker = main.turn if main and main.evidence == Evidence.MADE else None
        destination = None
        if commit.action != "pulled":
            destination = self._by_recording(commit.worktree, at)
        if destination is None and follow_merges:
            destination = self._by_merged_work(commit)
        if destination is None and main and main.turn and not maker:
            destination = self._by_main_turn(commit, main.turn, at)
        if destination is None and main:
            began = journal.turns.get(self._db, maker).started if maker else at
            destination = self._by_hand_over(main.session, commit.branch, began)
        if destination is None:
            start = min(journal.turns.get(self._db, maker).started or at, at) if maker else at
            kept = self._kept_name(commit, maker)
            destination = self._by_branch(commit.branch, commit.at, start, at, kept)
        return self._after_moves(destination, main.session if main else None)

    def _fast_forwarded(self, events: list[Event]) -> str | None:
        """Find a recorded branch that the events merged without making a commit."""
        has_commits = "SELECT 1 FROM commits WHERE repo = ? AND branch = ?"
        for event in events:
            if event.kind != "command" or not event.exited_well:
                continue
            for branch in effects.merged_branches(event.text):
                if sql.exists(self._db, has_commits, self._repo, branch):
                    return branch
        return None

    def _bookmark(self, turn: TurnRow) -> str | None:
        """Find the jj bookmark that holds the turn's work. Under jj, events have no branch."""
        for commit in journal.commits.with_ids(self._db, link_table.work_of(self._db, [turn.id])):
            is_current = commit.repo == self._repo and not commit.replaced
            if is_current and commit.action == BY_JJ and not self._context.is_trunk(commit.branch):
                return commit.branch
        return None

    def of_turn_without_commits(self, turn: TurnRow, events: list[Event]) -> Destination:
        decisive = _decisive_event(events)
        branch = decisive.branch
        if self._context.is_trunk(branch):
            about = filing_table.branch_led_up_to(self._db, self._repo, turn.id)
            if about is None and not decisive.changed_a_file:
                about = self._fast_forwarded(events)
            branch = about or self._bookmark(turn) or branch
        destination = self._by_recording(decisive.worktree, decisive.at)
        if destination is None:
            destination = self._by_hand_over(turn.session, branch, turn.started)
        if destination is None:
            kept = journal.trunk_names.kept(self._db, self._repo, turn=turn.id)
            destination = self._by_branch(branch, decisive.at, turn.started, turn.ended, kept)
        return self._after_moves(destination, turn.session)

    def of_turn_with_commits(self, turn: TurnRow, commits: list[CommitRow]) -> list[Destination]:
        """File the turn wherever its commits go."""
        current = [commit for commit in commits if not commit.replaced]
        return [
            self._after_moves(self.of_commit(each), turn.session) for each in current or commits
        ]
