"""Recognising a repo, and naming a worktree, across machines."""

import hashlib
import re
import socket
from collections.abc import Iterable, Sequence
from pathlib import Path

from sessrec.base.files import read_text, write_text
from sessrec.base.paths import DataFolder
from sessrec.base.text import encode, storable
from sessrec.config.registry import Registry, Repo
from sessrec.git import history, refs, setup
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.identities import Identity

_FOREIGN = "//"  # Starts the name of another machine's worktree, and no real path.
_COMPARED_COMMITS = 200


def machine_id(data: DataFolder) -> str:
    stored = read_text(data.machine_id)
    if stored:
        return stored.strip()
    # Not random, so that it comes out the same if the whole data folder is lost.
    made = hashlib.sha256(encode(f"{socket.gethostname()} {data.root}")).hexdigest()[:12]
    write_text(data.machine_id, f"{made}\n")
    return made


def worktree_abroad(worktree: str, machine: str) -> str:
    return worktree if worktree.startswith(_FOREIGN) else f"{_FOREIGN}{machine}{worktree}"


def worktree_at_home(worktree: str, machine: str) -> str:
    return worktree.removeprefix(f"{_FOREIGN}{machine}")


def plain_remote(url: str) -> str:
    """Return a remote's URL without credentials, in one spelling for SSH and HTTPS."""
    url = re.sub(r"^[\w+.-]+://", "", url.partition("?")[0])
    if not url.startswith(("/", ".")):
        url = re.sub(r":\d+/|:/?", "/", url.rpartition("@")[2], count=1).lower()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def of_checkout(db: Journal, repo: str, name: str, top: Path, trunks: Iterable[str]) -> Identity:
    # A trunk before HEAD, which may be on a branch with a root of its own.
    tip = next(iter(refs.trunk_refs(top, trunks)), "HEAD")
    roots = history.rev_list(top, "--first-parent", "--max-parents=0", tip)
    latest = [sha[:12] for sha in history.rev_list(top, f"-{_COMPARED_COMMITS}", tip)]
    recorded = (sha for sha in latest if journal.commits.any_starts_with(db, repo, sha))
    remotes = setup.config(top, r"^remote\..*\.url$")
    url = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    return Identity(
        repo=repo,
        name=storable(name),
        root="" if history.is_shallow(top) else "".join(roots[:1]),
        remote=plain_remote(storable(url)),
        history=" ".join(latest),
        latest_recorded=next(recorded, ""),
    )


def refresh(db: Journal, repos: Iterable[Repo]) -> None:
    """Store the identities of the repos that are on disk. The others keep what was last known."""
    for repo in repos:
        if repo.checkout():
            journal.identities.store(db, of_checkout(db, repo.id, repo.name, repo.top, repo.trunks))


def with_shared_roots_marked(repos: Sequence[Identity]) -> list[Identity]:
    roots = [repo.root for repo in repos if repo.root]
    return [
        each._replace(shares_root=each.shares_root or roots.count(each.root) > 1) for each in repos
    ]


def _have_parted(theirs: Identity, ours: Identity) -> bool:
    """Tell whether each trunk has a latest commit that the other lacks."""
    their_commits, our_commits = theirs.history.split(), ours.history.split()
    if not their_commits or not our_commits:
        return False
    return their_commits[0] not in our_commits and our_commits[0] not in their_commits


def _is_same_project(theirs: Identity, ours: Identity) -> bool:
    """Tell whether two repos with the same first commit are one, when no remote can say.

    Projects that were made from one template share their first commit too, so it proves nothing.
    """
    if theirs.shares_root or ours.shares_root or _have_parted(theirs, ours):
        return False
    their_commits, our_commits = theirs.history.split(), ours.history.split()
    is_level = not their_commits or their_commits[:1] == our_commits[:1]
    return (is_level and theirs.name == ours.name) or theirs.latest_recorded in our_commits


def _the_only(candidates: list[Identity]) -> Identity | None:
    return candidates[0] if len(candidates) == 1 else None


def match(theirs: Identity, ours: Sequence[Identity]) -> Identity | None:
    """Find the one of `ours` that is the same repo, if that is certain."""
    same_remote = [each for each in ours if each.remote and each.remote == theirs.remote]
    same_root = [each for each in ours if each.root and each.root == theirs.root]
    for each in ours:
        is_plausible = each in same_root or not (each.root and theirs.root)
        if each.repo == theirs.repo and (each in same_remote or (is_plausible and not same_remote)):
            return each
    if same_remote:
        with_both = [each for each in same_remote if each in same_root]
        return _the_only(same_remote) or _the_only(with_both)
    only = _the_only(same_root)
    if only and not (theirs.remote and only.remote) and _is_same_project(theirs, only):
        return only
    return None


def match_here(theirs: Identity, known: dict[str, Identity], registry: Registry) -> Identity | None:
    """Find the repo in this journal. A listed one comes before one that is removed or awaited."""
    active = {repo.id for repo in registry.active()}
    listed = [each for each in known.values() if each.repo in active]
    others = [each for each in known.values() if each.repo not in active]
    return match(theirs, [each for each in others if each.repo == theirs.repo]) or (
        match(theirs, listed) or match(theirs, others)
    )
