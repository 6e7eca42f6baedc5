"""What git's reflogs say happened. This only parses; `commits/catchup.py` acts on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sessrec.base.patterns import lazy_pattern
from sessrec.git import jj
from sessrec.git.refs import ReflogEntry

_MADE = lazy_pattern(
    r"(?P<amend>commit \(amend\)):"
    r"|(?P<cherry_pick>(?:commit \(cherry-pick\)|cherry-pick)):(?! fast-forward$)"
    r"|(?P<merge>commit \(merge\):|(?:merge (?P<merged>\S+)|merge|pull)[^:]*: Merge made by)"
    r"|(?P<commit>commit|commit \(initial\)|revert|am):"
)
# Under `pull --rebase` these start with the whole pull command, which may hold a URL.
_REBASE_STAGE = lazy_pattern(r"(?:rebase|pull)\b.*? \((start|finish|abort|squash|fixup)\): (.*)")
_FINISHED = lazy_pattern(r"(?:rebase|pull)\b.*?(?:\(finish\)|finished): refs/heads/\S+ onto (\w+)$")
_RENAMED = lazy_pattern(r"[Bb]ranch: renamed refs/heads/(\S+) to refs/heads/(\S+)$")
_CHECKOUT = lazy_pattern(r"checkout: moving from (\S+) to (\S+)$")
_NO_BRANCH = lazy_pattern(r"[0-9a-f]{7,64}|.*[~^].*|HEAD")


@dataclass
class RefUpdate:
    """One entry of a reflog, parsed."""

    time: int  # In seconds.
    branch: str | None
    old: str | None
    new: str


@dataclass
class Made(RefUpdate):
    """A new commit was made."""

    action: str
    merged: str | None
    undone: str | None = None  # The branch's tip before a reset that came just before this.


@dataclass
class Rebased(RefUpdate):
    """A rebase has finished."""

    onto: str
    squashed: bool = False


@dataclass
class Moved(RefUpdate):
    """The branch moved to commits that already existed, as in a pull."""

    by_jj: bool = False


@dataclass
class Named(RefUpdate):
    """A branch was created or renamed."""

    former: str  # Empty if the branch was created rather than renamed.


def _made(entry: ReflogEntry, branch: str | None, old: str | None) -> Made | None:
    found = _MADE.match(entry.message)
    if found is None:
        return None
    action = str(found.lastgroup).replace("_", "-")
    return Made(entry.time, branch, old, entry.sha, action, found["merged"])


def _branch_update(branch: str, entry: ReflogEntry, old: str | None) -> RefUpdate | None:
    made = _made(entry, branch, old)
    if made:
        return made
    finished = _FINISHED.match(entry.message)
    if finished:
        return Rebased(entry.time, branch, old, entry.sha, onto=finished[1])
    renamed = _RENAMED.match(entry.message)
    if renamed:
        return Named(entry.time, renamed[2], old, entry.sha, former=renamed[1])
    if not entry.message.startswith("branch: Created from"):
        return Moved(entry.time, branch, old, entry.sha, by_jj=entry.message == jj.REFLOG_MESSAGE)
    # A local copy of a branch that the remote already has is nothing new.
    if entry.message.endswith(f"/{branch}"):
        return None
    return Named(entry.time, branch, old, entry.sha, former="")


def of_branch(branch: str, entries: Sequence[ReflogEntry]) -> Iterator[RefUpdate]:
    """Parse a branch's log."""
    old = None
    undone = None
    for entry in entries:
        update = _branch_update(branch, entry, old)
        if isinstance(update, Made):
            yield replace(update, undone=undone)
        elif update:
            yield update
        if not entry.message.startswith("reset: "):
            undone = None
        elif undone is None:
            undone = old
        old = entry.sha


def _branch_name(name: str) -> str | None:
    name = name.removeprefix("refs/heads/")
    return None if _NO_BRANCH.fullmatch(name) else name


def branches_along(entries: Sequence[ReflogEntry], current: str | None) -> list[str | None]:
    """Work out the branch at each entry, backwards, since a checkout names the one it left."""
    branches = []
    for entry in reversed(entries):
        stage = _REBASE_STAGE.match(entry.message)
        if stage and stage[2].startswith("returning to "):
            current = _branch_name(stage[2].removeprefix("returning to "))
        branches.append(current)
        checkout = _CHECKOUT.match(entry.message)
        if checkout:
            current = _branch_name(checkout[1])
    return branches[::-1]


def of_head(entries: Sequence[ReflogEntry], current: str | None) -> Iterator[RefUpdate]:
    """Parse a worktree's own log, which outlives its branches and also sees a detached HEAD."""
    old = None
    rebase = None  # The one that is under way.
    for entry, branch in zip(entries, branches_along(entries, current), strict=True):
        found = _REBASE_STAGE.match(entry.message)
        stage = found[1] if found else None
        made = _made(entry, branch, old)
        if stage == "start":
            rebase = Rebased(entry.time, branch, old, entry.sha, onto=entry.sha)
        elif rebase and stage in ("squash", "fixup"):
            rebase = replace(rebase, squashed=True)
        elif rebase and stage == "finish":
            yield replace(rebase, time=entry.time, branch=branch, new=entry.sha)
        elif made and not rebase:
            yield made
        if stage in ("finish", "abort") or _CHECKOUT.match(entry.message):
            rebase = None
        old = entry.sha
