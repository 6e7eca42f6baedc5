"""The rules that choose the feature of a turn or a commit."""

import re
from typing import NamedTuple

from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import IMPORTED, CommitRow
from sessrec.record.journal.events import Event
from sessrec.record.journal.turns import TurnRow
from sessrec.shell import effects
from sessrec.views.filing import filing_table, names
from sessrec.views.filing.renames import name_now

_MERGE_SUBJECT = re.compile(r"Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'")


class Destination(NamedTuple):
    feature: str
    trunk: str | None = None  # The session-... name, if it was chosen by time.


def _decisive_event(events: list[Event]) -> Event:
    """The one that says where the turn's work was done."""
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

    def _by_recording(self, worktree: str | None, at: int) -> Destination | None:
        for recording in self._recordings:
            was_running = recording.started <= at and (not recording.ended or at < recording.ended)
            if was_running and recording.worktree == worktree:
                return Destination(self._routes.name_then(recording.name, at))
        return None

    def _by_branch(
        self, branch: str | None, at: int, start: int, end: int, kept: str | None = None
    ) -> Destination:
        """`kept` is the name that the work has had on a trunk."""
        if branch:
            branch = name_now(self._renames, branch, at)
        if branch and not self._context.is_trunk(branch):
            return Destination(self._routes.name_then(names.of_branch(branch), at))
        name = kept or names.of_trunk_work(self._db, self._repo, start, end)
        return Destination(self._routes.name_then(name, at), name)

    def _kept_name(self, commit: CommitRow) -> str | None:
        own = journal.trunk_names.kept(self._db, self._repo, commit=commit.id)
        return own or journal.trunk_names.kept(self._db, self._repo, turn=commit.shown_turn)

    def _after_moves(self, destination: Destination, session: int | None) -> Destination:
        if session is None:
            return destination
        _, agent, name = journal.sessions.get(self._db, session)
        target = self._routes.name_for_session(destination.feature, agent, name)
        return destination._replace(feature=target)

    def _only_updates(self, commit: CommitRow, merged: str, may_be_remote: bool) -> bool:
        """Whether the merge brings in a trunk, or the commit's own branch."""
        spellings = [merged]
        if may_be_remote:
            spellings.append(merged.partition("/")[2])
        return any(name == commit.branch or self._context.is_trunk(name) for name in spellings)

    def _by_merged_work(self, commit: CommitRow) -> Destination | None:
        """The feature that the commit merges, if it merges one."""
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
        if source and source.shown_at and not self._context.is_trunk(source.branch):
            return self.of_commit(source, follow_merges=False)
        if merged and (in_subject or journal.branches.is_known(self._db, self._repo, merged)):
            return self._by_branch(merged, commit.at, commit.at, commit.at)
        return None

    def _by_main_turn(self, commit: CommitRow, at: int) -> Destination | None:
        """For a commit that no turn made, and that its branch says little about."""
        if commit.shown_turn or commit.action == "cherry-pick":
            return None
        contributors = journal.lines.contributors(self._db, commit.id)
        if not contributors:
            return None
        main_turn = contributors[0].turn
        feature = journal.features.of_turn(self._db, self._repo, main_turn)
        if feature is None or not (
            commit.action == IMPORTED or self._context.is_trunk(commit.branch)
        ):
            return None
        # Where the time leads to the same feature, the commit also prolongs that stretch of work.
        by_time = self._kept_name(commit) or names.of_trunk_work(self._db, self._repo, at, at)
        if self._routes.name_now(by_time) == feature.name:
            return Destination(feature.name, by_time)
        return Destination(feature.name)

    def of_commit(self, commit: CommitRow, follow_merges: bool = True) -> Destination:
        at = commit.shown_at or commit.at
        destination = None
        if commit.action != "pulled":
            destination = self._by_recording(commit.worktree, at)
        if destination is None and follow_merges:
            destination = self._by_merged_work(commit)
        if destination is None:
            destination = self._by_main_turn(commit, at)
        if destination is None:
            start = at
            if commit.shown_turn:
                start = min(journal.turns.get(self._db, commit.shown_turn).started or at, at)
            destination = self._by_branch(
                commit.branch, commit.at, start, at, self._kept_name(commit)
            )
        return self._after_moves(destination, commit.shown_session or self._main_session(commit))

    def _main_session(self, commit: CommitRow) -> int | None:
        contributors = journal.lines.contributors(self._db, commit.id)
        return contributors[0].session if contributors else None

    def _fast_forwarded(self, events: list[Event]) -> str | None:
        """A merge that makes no commit is still about its feature."""
        for event in events:
            if event.kind != "command" or not event.exited_well:
                continue
            for branch in effects.merged_branches(event.text):
                if journal.commits.has_any_on_branch(self._db, self._repo, branch):
                    return branch
        return None

    def of_turn_without_commits(self, turn: TurnRow, events: list[Event]) -> Destination:
        decisive = _decisive_event(events)
        branch = decisive.branch
        if self._context.is_trunk(branch):
            about = filing_table.branch_led_up_to(self._db, self._repo, turn.id)
            if about is None and not decisive.changed_a_file:
                about = self._fast_forwarded(events)
            branch = about or branch
        destination = self._by_recording(decisive.worktree, decisive.at)
        if destination is None:
            kept = journal.trunk_names.kept(self._db, self._repo, turn=turn.id)
            destination = self._by_branch(branch, decisive.at, turn.started, turn.ended, kept)
        return self._after_moves(destination, turn.session)

    def of_turn_with_commits(self, turn: TurnRow, commits: list[CommitRow]) -> list[Destination]:
        """It goes wherever they go."""
        current = [commit for commit in commits if not commit.replaced]
        return [
            self._after_moves(self.of_commit(each), turn.session) for each in current or commits
        ]
