"""Finding the command that made each commit, when no git hook said who it was.

That is so for imported history, and for an agent that turns git's hooks off.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import itemgetter

from sessrec.base.clock import SECOND
from sessrec.git import history, jj
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.commits.commands import CommandRun
from sessrec.record.context import RepoContext
from sessrec.record.journal import sql
from sessrec.record.journal.commits import WhereMade
from sessrec.shell import effects

_MOST_HEADS = 500


class Candidates:
    """The user's commits around the time of some commands."""

    def __init__(self, context: RepoContext, runs: list[CommandRun]) -> None:
        self.runs = runs
        top = context.repo.top
        earliest = min(run.start for run in runs) // SECOND
        since = f"--max-age={earliest}"
        # A removed worktree takes its reflog along, but the stamped HEADs lead to its commits.
        heads = list({run.event.head for run in runs if run.event.head})[:_MOST_HEADS]
        anyones = history.log(top, since, f"--exclude={jj.OWN_REFS}", "--all", "--reflog", *heads)
        latest = max(run.end for run in runs) // SECOND
        in_time = [each for each in anyones[::-1] if min(each.authored, each.committed) <= latest]
        commits = [each for each in in_time if context.is_users(each.author, each.author_email)]
        reachable = history.rev_list(top, since, "--branches", "--remotes", "--tags")
        self._reachable = set(reachable)

        self._by_time: list[tuple[int, Commit]] = []
        for commit in commits:
            self._by_time += [(second, commit) for second in {commit.authored, commit.committed}]
        self._by_time.sort(key=itemgetter(0))

        self._versions: dict[tuple[int, str, str], list[Commit]] = defaultdict(list)
        commits.sort(key=lambda commit: (commit.committed, commit.sha in self._reachable))
        for commit in commits:
            self._versions[commit.identity].append(commit)

        reported = []
        for run in runs:
            reported += run.reported_commits
        self._reported = history.commits(top, reported)
        self._reported_shas = sorted(self._reported)

    def during(self, run: CommandRun) -> list[Commit]:
        """List the commits made while the command ran, but for copies of one that git still has."""
        low = bisect_left(self._by_time, run.start // SECOND, key=itemgetter(0))
        high = bisect_right(self._by_time, run.end // SECOND, key=itemgetter(0))
        found = []
        for _, commit in self._by_time[low:high]:
            original = self._versions[commit.identity][0]
            if commit not in found and (commit is original or run.ran_in_second(commit.committed)):
                found.append(commit)
        return found

    def reported_by(self, run: CommandRun) -> list[Commit]:
        found = []
        for prefix in run.reported_commits:
            position = bisect_left(self._reported_shas, prefix)
            for sha in self._reported_shas[position : position + 1]:
                if sha.startswith(prefix):
                    found.append(self._reported[sha])
        return found

    def survivor(self, commit: Commit) -> Commit | None:
        """Find what a commit that no branch has any more was rebased or amended into."""
        if commit.sha in self._reachable:
            return None
        for version in self._versions[commit.identity]:
            if version.sha in self._reachable:
                return version
        return None


def _letters(text: str) -> str:
    # Quoting differs between a command line and the message that it gives.
    return re.sub(r"\W+", "", text)


def _plainly_made_by(run: CommandRun, candidates: Candidates) -> list[Commit]:
    """List the commits that the command printed, or else those whose subject it spells out."""
    reported = candidates.reported_by(run)
    if not effects.may_commit(run.text):
        return [commit for commit in reported if run.ran_in_second(commit.committed)]
    if reported:
        return reported
    command = _letters(run.text)
    named = []
    for commit in candidates.during(run):
        subject = _letters(commit.subject)
        if subject and subject in command:
            named.append(commit)
    return named


def _likely_made_by(context: RepoContext, run: CommandRun, candidates: Candidates) -> list[Commit]:
    """Find the last commit made while the command ran, if nothing speaks against it."""
    if not effects.may_commit(run.text) or not run.event.exited_well:
        return []
    if effects.spells_out_a_message(run.text):  # And no commit has that message.
        return []
    only_merges = effects.only_merges(run.text)
    for commit in reversed(candidates.during(run)):
        was_there_before = run.event.hooked and commit.sha in context.repo.baseline
        is_right_kind = len(commit.parents) > 1 or not only_merges
        if is_right_kind and not was_there_before and run.ran_in_second(commit.committed):
            return [commit]
    return []


def _store_maker(context: RepoContext, run: CommandRun, candidates: Candidates) -> None:
    db, event = context.db, run.event
    where = WhereMade(context.repo.id, run.end, event.worktree or "", event.branch)
    action = "cherry-pick" if "cherry-pick" in run.text else "commit"
    certain = _plainly_made_by(run, candidates)
    for commit in certain or _likely_made_by(context, run, candidates):
        journal.commits.add(db, where, commit.sha, action)
        row = journal.commits.find(db, where.repo, commit.sha)
        # A hook that saw no session saw a hand commit, unless the command plainly made it.
        if row and row.session is None and (certain or not row.hooked):
            at = row.at if row.hooked else run.end  # A hook's time is the more exact.
            journal.commits.put(db, row._replace(session=event.session, turn=event.turn, at=at))
        survivor = candidates.survivor(commit)
        if survivor:
            journal.rewrites.add(db, where, "rebase", [(commit.sha, survivor.sha)])


def find_candidates(context: RepoContext, runs: list[CommandRun]) -> Candidates | None:
    """Load the commits that these commands may have made. None if hooks have explained them all."""
    hook_saw_one = "SELECT 1 FROM commits WHERE session = ? AND at BETWEEN ? AND ? AND hooked"
    unexplained = []
    for run in runs:
        if not run.reported_commits and not effects.may_commit(run.text):
            continue
        if not sql.exists(context.db, hook_saw_one, run.event.session, run.start, run.end):
            unexplained.append(run)
    return Candidates(context, unexplained) if unexplained else None


def store_makers(context: RepoContext, candidates: Candidates) -> None:
    for run in candidates.runs:
        _store_maker(context, run, candidates)
