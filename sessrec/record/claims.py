"""Linking commits to the commands that made them, when no git hook said who it was.

That is so for imported history, and for an agent that turns git's hooks off.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from sessrec.base.clock import SECOND
from sessrec.git import history as git_history
from sessrec.record import checkpoints, shell
from sessrec.record.checkpoints import Sighting
from sessrec.record.commands import Command
from sessrec.record.journal import run, value
from sessrec.record.site import Site

_GIVES_MESSAGE = re.compile(r"\scommit\b.*\s(?:-\w*m\b|--message)(?![ =]*\"?\$)")


def _words(text: str) -> str:
    # Quoting differs between a command line and the message that it gives.
    return re.sub(r"\W+", "", text)


class _History:
    """The user's commits around the time of some commands."""

    def __init__(self, site: Site, commands: list[Command]) -> None:
        top = site.repo.top
        recent = (
            f"--max-age={min(one.start for one in commands) // SECOND}",
            "-F",
            f"--author=<{site.email}>",
        )
        # A removed worktree takes its reflog along, but the stamped HEADs lead to its commits.
        heads = list({one.row["head"] for one in commands if one.row["head"]})[:500]
        commits = git_history.log(top, *recent, "--all", "--reflog", *heads)[::-1]
        self._reachable = set(
            git_history.rev_list(top, *recent, "--branches", "--remotes", "--tags")
        )
        self._by_time = sorted(
            ((at, one) for one in commits for at in {one.authored, one.committed}),
            key=lambda p: p[0],
        )
        self._versions: dict[tuple[int, str], list[git_history.Commit]] = defaultdict(list)
        for one in sorted(commits, key=lambda one: (one.committed, one.sha in self._reachable)):
            self._versions[one.authored, one.subject].append(one)
        reported = (sha for one in commands for sha in (one.row["commits"] or "").split())
        self._reported = sorted(git_history.commits(top, reported).items())

    def during(self, command: Command) -> list[git_history.Commit]:
        low = bisect_left(self._by_time, command.start // SECOND, key=lambda pair: pair[0])
        high = bisect_right(self._by_time, command.end // SECOND, key=lambda pair: pair[0])
        return list(dict.fromkeys(one for _, one in self._by_time[low:high]))

    def reported_by(self, command: Command) -> Iterator[git_history.Commit]:
        for prefix in (command.row["commits"] or "").split():
            at = bisect_left(self._reported, prefix, key=lambda pair: pair[0])
            yield from (one for sha, one in self._reported[at : at + 1] if sha.startswith(prefix))

    def survivor(self, commit: git_history.Commit) -> git_history.Commit | None:
        """What a commit that no branch has any more was rebased or amended into."""
        versions = self._versions[commit.authored, commit.subject]
        alive = [one for one in versions if one.sha in self._reachable]
        return alive[0] if alive and commit.sha not in self._reachable else None

    def is_copy(self, commit: git_history.Commit, command: Command) -> bool:
        """True for a later version of a commit that is itself still at hand."""
        original = self._versions[commit.authored, commit.subject][0]
        return original is not commit and not command.ran_in_second(commit.committed)


def _made_by(
    site: Site, command: Command, history: _History
) -> tuple[list[git_history.Commit], bool]:
    """The command's commits, and whether more than their time says so."""
    committing = shell.may_commit(command.text)
    reported = [
        c for c in history.reported_by(command) if committing or command.ran_in_second(c.committed)
    ]
    timely = [c for c in history.during(command) if committing and not history.is_copy(c, command)]
    words = _words(command.text)
    named = [c for c in timely if _words(c.subject) and _words(c.subject) in words]
    if reported or named:
        return reported or named, True
    if command.row["status"] != "ok" or _GIVES_MESSAGE.search(command.text):
        return [], False
    older = site.repo.baseline if command.hooked else ()
    merging = bool(shell.merged_branches(command.text)) and " commit" not in command.text
    timely = [c for c in timely if c.sha not in older and (len(c.parents) > 1 or not merging)]
    return [c for c in timely if command.ran_in_second(c.committed)][-1:], False


def _hook_saw_it(site: Site, command: Command) -> bool:
    query = "SELECT 1 FROM commits WHERE session = ? AND at BETWEEN ? AND ? AND hooked"
    return bool(value(site.db, query, command.row["session"], command.start, command.end))


def link(site: Site, commands: list[Command]) -> None:
    committing = [one for one in commands if one.row["commits"] or shell.may_commit(one.text)]
    unexplained = [one for one in committing if not _hook_saw_it(site, one)]
    if not unexplained:
        return
    history = _History(site, unexplained)
    for command in unexplained:
        row = command.row
        made, certain = _made_by(site, command, history)
        for commit in made:
            where = Sighting(site.id, command.end, row["worktree"], row["branch"])
            action = "cherry-pick" if "cherry-pick" in command.text else "commit"
            checkpoints.add(site.db, where, commit.sha, action)
            # A hook that saw no session saw a hand commit, unless the command plainly made it.
            run(
                site.db,
                "UPDATE commits SET session = ?1, turn = ?2, dirty = 1, at = iif(hooked, at, ?3)"
                " WHERE repo = ?4 AND sha = ?5 AND session IS NULL AND (?6 OR NOT hooked)",
                *(row["session"], row["turn"], command.end, site.id, commit.sha, certain),
            )
            if survivor := history.survivor(commit):
                checkpoints.add_rewrites(site.db, where, "rebase", [(commit.sha, survivor.sha)])
