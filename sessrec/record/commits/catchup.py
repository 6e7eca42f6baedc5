"""Finding in the reflogs the commits and rewrites that no git hook reported."""

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.git import history, jj, reflog, refs
from sessrec.git.checkouts import Checkout, all_checkouts
from sessrec.git.history import Commit
from sessrec.git.reflog import Made, Moved, Named, Rebased, RefUpdate
from sessrec.record import journal
from sessrec.record.commits import jj_changes, rewrites
from sessrec.record.context import RepoContext
from sessrec.record.intake.places import worktree_name
from sessrec.record.journal.branches import Naming
from sessrec.record.journal.commits import WhereMade
from sessrec.record.journal.repos import ReflogPosition

# An entry has the time at which git began, and an editor may have been open ever since.
_LOOK_BACK_SECONDS = 24 * 3600
_PULL_SECONDS = 60


@dataclass
class Caught:
    has_reflog: bool
    trunk_moves: list[RefUpdate] = field(default_factory=list)  # They may bring a squash merge.
    namings: list[Naming] = field(default_factory=list)


class _Logged(NamedTuple):
    update: RefUpdate
    worktree: str


def _heads(repo: Repo) -> dict[str, Checkout]:
    """List each worktree, by the name that its HEAD has in all of them."""
    home = repo.checkout()
    heads = {}
    for checkout in all_checkouts(home) if home else ():
        if checkout.git_dir == checkout.common_dir:
            heads["main-worktree/HEAD"] = checkout
        else:
            heads[f"worktrees/{checkout.git_dir.name}/HEAD"] = checkout
    return heads


def _read_updates(repo: Repo) -> list[_Logged]:
    """Read all reflogs, oldest first. A branch's log names the branch, and a HEAD's the rest."""
    heads = _heads(repo)
    logs = refs.reflogs(repo.top, heads)
    in_heads: dict[tuple[type, str], _Logged] = {}
    positions: dict[str, int] = {}
    for name, checkout in heads.items():
        entries = logs.get(name, [])
        for update in reflog.of_head(entries, refs.current_branch(checkout)):
            logged = _Logged(update, worktree_name(repo, checkout.top))
            in_heads.setdefault((type(update), update.new), logged)
        for position, entry in reversed(list(enumerate(entries))):
            positions[entry.sha] = position
    found = []
    for ref, entries in logs.items():
        if not ref.startswith("refs/heads/"):
            continue
        for update in reflog.of_branch(storable(ref.removeprefix("refs/heads/")), entries):
            twin = in_heads.pop((type(update), update.new), _Logged(update, ""))
            if isinstance(update, Rebased) and isinstance(twin.update, Rebased):
                update = replace(update, squashed=twin.update.squashed)
            found.append(_Logged(update, twin.worktree))
    found += in_heads.values()
    # Within one second, a commit has to come before the amend or rebase that replaces it.
    return sorted(
        found, key=lambda logged: (logged.update.time, positions.get(logged.update.new, -1))
    )


def _take_made(context: RepoContext, made: Made, where: WhereMade) -> None:
    top = context.repo.top
    journal.commits.add(context.db, where, made.new, made.action, made.merged)
    replaced = []
    if made.action == "amend" and made.old:
        replaced = [made.old]
    # `reset --soft` and a commit is a squash, if it comes to the same tree.
    elif made.action == "commit" and made.undone and history.same_tree(top, made.undone, made.new):
        replaced = history.rev_list(top, "--reverse", made.undone, f"^{made.new}")
    journal.rewrites.add(context.db, where, "amend", [(old, made.new) for old in replaced])


def _was_made_on_branch(rebase: Rebased, updates: list[RefUpdate]) -> bool:
    """Tell whether the commit that the rebase went onto is the rebased branch's own."""
    for update in updates:
        is_own = isinstance(update, Made | Rebased) and update.branch == rebase.branch
        if is_own and update is not rebase and update.new == rebase.onto:
            return True
    return False


def _pair_unreported(
    context: RepoContext, rebase: Rebased, new_commits: list[Commit], where: WhereMade
) -> None:
    db, repo = context.db, context.repo
    if any(journal.rewrites.is_result(db, repo.id, commit.sha) for commit in new_commits):
        return  # post-rewrite has said which became which.
    old_commits = history.log(repo.top, "--reverse", str(rebase.old), f"^{rebase.new}", files=True)
    pairs = rewrites.pair_up(old_commits, new_commits, rebase.squashed)
    journal.rewrites.add(db, where, "rebase", pairs)


def _take_rebase(
    context: RepoContext, rebase: Rebased, where: WhereMade, updates: list[RefUpdate]
) -> None:
    db, repo = context.db, context.repo
    # A skipped first pick is reported as rewritten to the commit that it was to go onto.
    if not _was_made_on_branch(rebase, updates):
        journal.rewrites.withdraw(db, repo.id, rebase.onto, rebase.branch, rebase.time * SECOND)
    made_nothing = rebase.old is None or rebase.new == rebase.onto
    if made_nothing or journal.commits.find(db, repo.id, rebase.new):
        return
    only_new = (rebase.new, f"^{rebase.onto}", f"^{rebase.old}")
    new_commits = history.log(repo.top, "--reverse", *only_new, files=True)
    _pair_unreported(context, rebase, new_commits, where)
    for commit in new_commits:
        if context.is_users(commit.author, commit.author_email):
            journal.commits.add(db, where, commit.sha, "rebase")


def _take_move(context: RepoContext, move: Moved, where: WhereMade) -> None:
    """Follow a rewrite that ran no hook, as by `git history` or `git replay`."""
    db, repo = context.db, context.repo
    old_tip = journal.commits.find(db, repo.id, move.old or "")
    if old_tip is None or old_tip.replaced:
        return
    left_behind = (old_tip.sha, "--not", move.new, "--branches")
    old_commits = history.log(repo.top, "--reverse", *left_behind, files=True)
    if not old_commits:
        return
    since = min(commit.committed for commit in old_commits)
    only_new = (f"--max-age={since}", move.new, f"^{old_tip.sha}")
    new_commits = history.log(repo.top, "--reverse", *only_new, files=True)
    journal.rewrites.add(db, where, "rebase", rewrites.pair_copies(old_commits, new_commits))


def _before_first_sync(repo: Repo, updates: list[RefUpdate]) -> set[str]:
    """Find the commits that were made in the very second of the first sync, but before it."""
    making = [update for update in updates if isinstance(update, Made | Rebased)]
    doubtful = {update.new for update in making if update.time == repo.since}
    if not doubtful or not repo.baseline:
        return set()
    later = set(history.rev_list(repo.top, *doubtful, "--not", *repo.baseline))
    # So did whatever those commits replaced on their branches.
    earlier = set()
    branches = set()
    for update in reversed(making):
        if update.new in doubtful and (update.new not in later or update.branch in branches):
            earlier.add(update.new)
            branches.add(update.branch)
    return earlier


def _may_bring_commits(update: RefUpdate) -> bool:
    if isinstance(update, Made):
        return update.action == "merge"
    return isinstance(update, Moved | Rebased)


def _take_all(context: RepoContext, found: list[_Logged], last_read: int, caught: Caught) -> None:
    repo = context.repo
    last_second = last_read // SECOND
    since = max(repo.since, last_second - _LOOK_BACK_SECONDS)
    updates = [logged.update for logged in found]
    earlier = _before_first_sync(repo, [update for update in updates if update.time >= since])
    for update, worktree in found:
        if isinstance(update, Named):
            caught.namings.append(Naming(update.branch or "", update.former, update.time * SECOND))
            continue
        if update.time < since or update.new in earlier or "git" not in repo.layers:
            continue
        # What the last reading didn't see came after it, even within the same second.
        at = last_read if update.time == last_second else update.time * SECOND
        where = WhereMade(repo.id, at, worktree, update.branch)
        if isinstance(update, Made):
            _take_made(context, update, where)
        elif isinstance(update, Rebased):
            _take_rebase(context, update, where, updates)
        is_new = update.time >= last_second - _PULL_SECONDS
        if is_new and isinstance(update, Moved) and not update.by_jj:
            _take_move(context, update, where)
        if is_new and _may_bring_commits(update) and context.is_trunk(update.branch):
            caught.trunk_moves.append(update)


def read_reflogs(context: RepoContext) -> Caught:
    repo = context.repo
    now = ReflogPosition(time.time_ns(), refs.reflog_signature(repo.common))
    last = journal.repos.reflog_position(context.db, repo.id)
    caught = Caught(has_reflog=bool(now.signature))
    if now.signature and now.signature != last.signature:
        _take_all(context, _read_updates(repo), last.read_at, caught)
    may_have_changed = not now.signature or now.signature != last.signature
    if may_have_changed and "git" in repo.layers and jj.is_colocated(repo.top):
        jj_changes.read(context, last.read_at)
    journal.repos.set_reflog_position(context.db, repo.id, now)
    return caught
