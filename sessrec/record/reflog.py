"""What git's reflogs say happened. Pure parsing; `catchup` acts on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sessrec.git.refs import ReflogEntry

_MADE = re.compile(
    r"(?P<amend>commit \(amend\)):"
    r"|(?P<cherry_pick>(?:commit \(cherry-pick\)|cherry-pick)):(?! fast-forward$)"
    r"|(?P<merge>commit \(merge\):|(?:merge (?P<merged>\S+)|merge|pull)[^:]*: Merge made by)"
    r"|(?P<commit>commit|commit \(initial\)|revert|am):"
)
# Under `pull --rebase` these start with the whole pull command, which may hold a URL.
_REBASE_STEP = re.compile(r"(?:rebase|pull)\b.*? \((start|finish|abort|squash|fixup)\): (.*)")
_FINISHED = re.compile(r"(?:rebase|pull)\b.*?(?:\(finish\)|finished): refs/heads/\S+ onto (\w+)$")
_RENAMED = re.compile(r"[Bb]ranch: renamed refs/heads/(\S+) to refs/heads/(\S+)$")
_CHECKOUT = re.compile(r"checkout: moving from (\S+) to (\S+)$")


@dataclass(frozen=True)
class Step:
    time: int
    branch: str | None
    old: str | None
    new: str


@dataclass(frozen=True)
class Made(Step):
    action: str
    merged: str | None
    undone: str | None = None  # The branch's tip before a reset that came just before this.


@dataclass(frozen=True)
class Rebased(Step):
    onto: str
    squashed: bool = False


@dataclass(frozen=True)
class Moved(Step):
    """The branch moved to commits that already existed, as in a pull."""


@dataclass(frozen=True)
class Named(Step):
    former: str  # Empty if the branch was created rather than renamed.


def _made(entry: ReflogEntry, branch: str | None, old: str | None) -> Made | None:
    found = _MADE.match(entry.message)
    if found is None:
        return None
    action = next(name for name in ("amend", "cherry_pick", "merge", "commit") if found[name])
    return Made(entry.time, branch, old, entry.sha, action.replace("_", "-"), found["merged"])


def of_branch(branch: str, entries: Sequence[ReflogEntry]) -> Iterator[Step]:
    old = undone = None
    for entry in entries:
        if made := _made(entry, branch, old):
            yield replace(made, undone=undone)
        elif finished := _FINISHED.match(entry.message):
            yield Rebased(entry.time, branch, old, entry.sha, finished[1])
        elif renamed := _RENAMED.match(entry.message):
            yield Named(entry.time, renamed[2], old, entry.sha, renamed[1])
        elif entry.message.startswith("branch: Created from"):
            # A local copy of a branch that the remote already has is nothing new.
            if not entry.message.endswith(f"/{branch}"):
                yield Named(entry.time, branch, old, entry.sha, "")
        else:
            yield Moved(entry.time, branch, old, entry.sha)
        undone = (undone or old) if entry.message.startswith("reset: ") else None
        old = entry.sha


def _branch_name(name: str) -> str | None:
    name = name.removeprefix("refs/heads/")
    return None if re.fullmatch(r"[0-9a-f]{7,64}|.*[~^].*|HEAD", name) else name


def branches_along(entries: Sequence[ReflogEntry], current: str | None) -> list[str | None]:
    """The branch at each entry, worked out backwards: a checkout says exactly what it left."""
    branches = []
    for entry in reversed(entries):
        branches.append(current)
        step = _REBASE_STEP.match(entry.message)
        if checkout := _CHECKOUT.match(entry.message):
            current = _branch_name(checkout[1])
        elif step and step[2].startswith("returning to "):
            current = branches[-1] = _branch_name(step[2].removeprefix("returning to "))
    return branches[::-1]


def of_head(entries: Sequence[ReflogEntry], current: str | None) -> Iterator[Step]:
    """A worktree's own log, which outlives its branches and also sees a detached HEAD."""
    old = None
    rebase: Rebased | None = None
    for entry, branch in zip(entries, branches_along(entries, current), strict=True):
        found = _REBASE_STEP.match(entry.message)
        step = found[1] if found else None
        if step == "start":
            rebase = Rebased(entry.time, branch, old, entry.sha, entry.sha)
        elif rebase and step in ("squash", "fixup"):
            rebase = Rebased(rebase.time, branch, rebase.old, entry.sha, rebase.onto, True)
        elif rebase and step == "finish":
            yield Rebased(entry.time, branch, rebase.old, entry.sha, rebase.onto, rebase.squashed)
        elif rebase is None and (made := _made(entry, branch, old)):
            yield made
        if step in ("finish", "abort") or _CHECKOUT.match(entry.message):
            rebase = None
        old = entry.sha
