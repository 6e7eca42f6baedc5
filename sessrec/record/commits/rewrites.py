"""Replacing the commits that an amend or a rebase has rewritten."""

from itertools import groupby

from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import WhereMade
from sessrec.record.journal.rewrites import Rewrite


def _match(
    olds: list[Commit], news: list[Commit], became: dict[str, Commit], reworded: bool
) -> None:
    for new in news:
        if new in became.values():
            continue
        for old in olds:
            alike = old.authorship == new.authorship if reworded else old.identity == new.identity
            if alike and old.sha not in became:
                became[old.sha] = new
                break


def _may_hold(new: Commit, squashed: Commit) -> bool:
    return squashed.subject in new.body or not set(squashed.files).isdisjoint(new.files)


def pair_up(olds: list[Commit], news: list[Commit], squashed: bool) -> list[tuple[str, str]]:
    """Work out which commit of a rebase became which, for when post-rewrite didn't say."""
    became: dict[str, Commit] = {}
    _match(olds, news, became, reworded=False)
    _match(olds, news, became, reworded=True)
    pairs = []
    for new in news:
        for old in olds:
            if squashed and _may_hold(new, old):
                became.setdefault(old.sha, new)
            if became.get(old.sha) is new:
                pairs.append((old.sha, new.sha))
    return pairs


def pair_copies(olds: list[Commit], news: list[Commit]) -> list[tuple[str, str]]:
    """Work out which commit became which, on a branch that may only have been reset.

    There the files must agree too. A commit that was split becomes each of its parts.
    """
    pairs = []
    unpaired = list(olds)
    for new in news:
        by_author = [old for old in unpaired if old.authorship == new.authorship]
        same = [old for old in by_author if old.files == new.files]
        split = [old for old in by_author if set() < set(new.files) < set(old.files)]
        if same:
            unpaired.remove(same[0])
        for old in (same or split)[:1]:
            pairs.append((old.sha, new.sha))
    return pairs


def _descends_from_any(new: Commit, olds: list[Commit]) -> bool:
    """Tell a true rewrite from a skipped pick, which git reports as rewritten to HEAD."""
    return any(old.authorship == new.authorship or old.subject == new.subject for old in olds)


def _replace(context: RepoContext, rewrites: list[Rewrite], in_git: dict[str, Commit]) -> None:
    """Apply rewrites that all have the same result. There are several after a squash."""
    db, repo = context.db, context.repo.id
    first = rewrites[0]
    new = in_git.get(first.new)
    if new is None:
        return
    olds = []
    known = []
    for rewrite in rewrites:
        if rewrite.old in in_git:
            olds.append(in_git[rewrite.old])
        row = journal.commits.find(db, repo, rewrite.old)
        if row:
            known.append(row)
    if first.kind == "rebase":
        is_ours = known or context.is_users(new.author, new.author_email)
        if not is_ours or not _descends_from_any(new, olds):
            return
    where = WhereMade(repo, first.at, first.worktree, first.branch)
    if known:
        # A rebase of a detached HEAD names no branch.
        where = where._replace(worktree=known[0].worktree, branch=first.branch or known[0].branch)
    journal.commits.add(db, where, new.sha, first.kind)
    for row in known:
        journal.commits.put(db, row._replace(replaced=True))
    result = journal.commits.find(db, repo, new.sha)
    if result:
        journal.commits.put(db, result._replace(replaced=False))


def apply(context: RepoContext) -> None:
    waiting = journal.rewrites.take_unapplied(context.db, context.repo.id)
    shas = set()
    for rewrite in waiting:
        shas |= {rewrite.old, rewrite.new}
    in_git = history.commits(context.repo.top, shas)
    for _, same_result in groupby(waiting, key=lambda rewrite: rewrite.new):
        _replace(context, list(same_result), in_git)
