"""The net under the git hooks: finding in the reflogs what happened while they were off."""

import os
import time
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.clock import SECOND
from sessrec.base.files import signature
from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.git import history, refs
from sessrec.git.checkouts import all_checkouts
from sessrec.git.refs import current_branch
from sessrec.record import checkpoints, reflog, renames
from sessrec.record.checkpoints import Sighting
from sessrec.record.journal import Journal, first, run, value
from sessrec.record.places import worktree_name
from sessrec.record.reflog import Made, Moved, Named, Rebased, Step
from sessrec.record.site import Site

# An entry has the time at which git began, and an editor may have been open ever since.
_LOOK_BACK_SECONDS = 24 * 3600


@dataclass
class Catch:
    has_reflog: bool = True
    trunk_moves: list[Step] = field(default_factory=list)


def _log_files(common: str) -> list[str]:
    git_dirs = [common, *map(str, Path(common).glob("worktrees/*"))]
    files = [f"{one}/{name}" for one in git_dirs for name in ("logs/HEAD", "reftable/tables.list")]
    for folder, _, names in os.walk(f"{common}/logs/refs/heads"):
        files += [f"{folder}/{name}" for name in names]
    return files


def _signature(repo: Repo) -> str:
    """Empty if the repo keeps no reflog."""
    marks = "".join(sorted(map(signature, _log_files(repo.common))))
    return f"{zlib.crc32(marks.encode()):08x}{len(marks)}" if marks else ""


def is_behind(db: Journal, repo: Repo) -> bool:
    known = value(db, "SELECT reflog_signature FROM repos WHERE id = ?", repo.id)
    return bool(known != _signature(repo))


def _steps(site: Site) -> list[tuple[Step, str]]:
    """Each step and its worktree. A branch's log knows the branch best, a HEAD's the rest."""
    home = site.repo.checkout()
    heads = {
        "main-worktree/HEAD"
        if one.git_dir == one.common_dir
        else f"worktrees/{one.git_dir.name}/HEAD": one
        for one in (all_checkouts(home) if home else [])
    }
    logs = refs.reflogs(site.repo.top, heads)
    in_heads: dict[tuple[type, str], tuple[Step, str]] = {}
    for name, checkout in heads.items():
        entries = logs.get(name, [])
        for step in reflog.of_head(entries, current_branch(checkout)):
            worktree = worktree_name(site.repo, checkout.top)
            in_heads.setdefault((type(step), step.new), (step, worktree))
    steps = []
    for ref in (name for name in logs if name.startswith("refs/heads/")):
        for step in reflog.of_branch(storable(ref.removeprefix("refs/heads/")), logs[ref]):
            twin, worktree = in_heads.pop((type(step), step.new), (step, ""))
            if isinstance(step, Rebased) and isinstance(twin, Rebased):
                step = replace(step, squashed=twin.squashed)
            steps.append((step, worktree))
    # Within one second, a commit has to come before the amend or rebase that replaces it.
    order = {
        entry.sha: n for name in heads for n, entry in reversed(list(enumerate(logs.get(name, []))))
    }
    return sorted([*steps, *in_heads.values()], key=lambda s: (s[0].time, order.get(s[0].new, -1)))


def _pair(
    olds: list[history.Commit], news: list[history.Commit], squashed: bool
) -> list[tuple[str, str]]:
    """Which commit of a rebase became which, for when post-rewrite didn't say."""
    became: dict[str, history.Commit] = {}
    for strict in (True, False):
        for new in (one for one in news if one not in became.values()):
            for old in (one for one in olds if one.sha not in became):
                same = (old.authored, old.author_email) == (new.authored, new.author_email)
                if same and (old.subject == new.subject or not strict):
                    became[old.sha] = new
                    break
    for old in (one for one in olds if squashed and one.sha not in became):
        holders = [
            new for new in news if old.subject in new.body or set(old.files) & set(new.files)
        ]
        if holders:
            became[old.sha] = holders[0]
    return [(old.sha, new.sha) for new in news for old in olds if became.get(old.sha) is new]


def _made(site: Site, step: Made, where: Sighting) -> None:
    checkpoints.add(site.db, where, step.new, step.action, step.merged)
    replaced = [step.old] if step.action == "amend" and step.old else []
    # `reset --soft` and a commit is a squash, if it comes to the same tree.
    if (
        step.undone
        and step.action == "commit"
        and history.same_tree(site.repo.top, step.undone, step.new)
    ):
        replaced = history.rev_list(site.repo.top, "--reverse", step.undone, f"^{step.new}")
    checkpoints.add_rewrites(site.db, where, "amend", [(old, step.new) for old in replaced])


def _rebased(site: Site, step: Rebased, where: Sighting, made_here: set[str]) -> None:
    # A skipped first pick is reported as rewritten to the commit that it was to go onto.
    skipped = (
        "DELETE FROM rewrites WHERE repo = ? AND new = ? AND branch IS ? AND at >= ?"
        " AND NOT applied"
    )
    if step.onto not in made_here:
        run(site.db, skipped, site.id, step.onto, step.branch, step.time * SECOND)
    if step.old is None or step.new == step.onto or checkpoints.find(site.db, site.id, step.new):
        return
    top = site.repo.top
    news = history.log(top, "--reverse", step.new, f"^{step.onto}", f"^{step.old}", files=True)
    told = "SELECT 1 FROM rewrites WHERE repo = ? AND new = ?"
    if not any(value(site.db, told, site.id, new.sha) for new in news):
        olds = history.log(top, "--reverse", step.old, f"^{step.new}", files=True)
        checkpoints.add_rewrites(site.db, where, "rebase", _pair(olds, news, step.squashed))
    for new in news:
        if new.author_email == site.email:
            checkpoints.add(site.db, where, new.sha, "rebase")


def _before_first_sync(site: Site, steps: list[Step]) -> set[str]:
    """Of the commits made in the very second of the first sync, those that came before it."""
    doubtful = {
        step.new
        for step in steps
        if step.time == site.repo.since and isinstance(step, Made | Rebased)
    }
    if not doubtful or not site.repo.baseline:
        return set()
    later = set(history.rev_list(site.repo.top, *doubtful, "--not", *site.repo.baseline))
    # So did whatever those commits replaced on their branches.
    earlier, branches = set[str](), set[str | None]()
    for step in (one for one in reversed(steps) if isinstance(one, Made | Rebased)):
        if step.new in doubtful and (step.new not in later or step.branch in branches):
            earlier.add(step.new)
            branches.add(step.branch)
    return earlier


def run_on(site: Site) -> Catch:
    repo, now = site.repo, time.time_ns()
    marks = _signature(repo)
    state = first(site.db, "SELECT * FROM repos WHERE id = ?", site.id)
    last_read = state["reflog_read"] if state else 0
    catch = Catch(has_reflog=bool(marks))
    steps = _steps(site) if marks and is_behind(site.db, repo) else []
    since = max(repo.since, last_read // SECOND - _LOOK_BACK_SECONDS)
    earlier = _before_first_sync(site, [step for step, _ in steps if step.time >= since])
    for step, worktree in steps:
        at = step.time * SECOND
        where = Sighting(
            site.id, last_read if step.time == last_read // SECOND else at, worktree, step.branch
        )
        if isinstance(step, Named):
            renames.note(site, step.former, step.branch or "", at)
        elif step.time < since or step.new in earlier or "git" not in repo.layers:
            continue
        elif isinstance(step, Made):
            _made(site, step, where)
        elif isinstance(step, Rebased):
            _rebased(
                site,
                step,
                where,
                {
                    s.new
                    for s, _ in steps
                    if isinstance(s, Made | Rebased) and s.branch == step.branch and s is not step
                },
            )
        brings_commits = isinstance(step, Moved | Rebased) or getattr(step, "action", "") == "merge"
        if brings_commits and step.time >= last_read // SECOND - 60 and site.is_trunk(step.branch):
            catch.trunk_moves.append(step)
    run(
        site.db,
        "UPDATE repos SET reflog_read = ?, reflog_signature = ? WHERE id = ?",
        now,
        marks,
        site.id,
    )
    return catch
