"""Knowing a repo, and a worktree, on another machine."""

import hashlib
import re
import socket
from collections.abc import Iterable, Sequence
from pathlib import Path

from sessrec import journal
from sessrec.base.files import read_text, write_text
from sessrec.base.paths import DataFolder
from sessrec.base.text import encode, storable
from sessrec.config.registry import Registry, Repo
from sessrec.git import history, refs, setup
from sessrec.journal import Journal
from sessrec.journal.identities import Identity

_FOREIGN = "//"  # Starts the name of another machine's worktree, and no real path.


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
    """The same for SSH and HTTPS, and without any credentials."""
    url = re.sub(r"^[\w+.-]+://", "", url.partition("?")[0])
    if not url.startswith(("/", ".")):
        url = re.sub(r":\d+/|:/?", "/", url.rpartition("@")[2], count=1).lower()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def of_checkout(repo: str, name: str, top: Path, trunks: Iterable[str]) -> Identity:
    # A trunk before HEAD, which may be on a branch with a root of its own.
    tip = next(iter(refs.trunk_refs(top, trunks)), "HEAD")
    roots = history.rev_list(top, "--first-parent", "--max-parents=0", tip)
    remotes = setup.config(top, r"^remote\..*\.url$")
    url = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    return Identity(repo, storable(name), "".join(roots[:1]), plain_remote(storable(url)))


def refresh(db: Journal, repos: Iterable[Repo]) -> None:
    """Of those that are on disk. The others keep what was last known."""
    for repo in repos:
        if repo.checkout():
            journal.identities.store(db, of_checkout(repo.id, repo.name, repo.top, repo.trunks))


def with_shared_roots_marked(repos: Sequence[Identity]) -> list[Identity]:
    roots = [repo.root for repo in repos]
    return [
        each._replace(shares_root=each.shares_root or roots.count(each.root) > 1) for each in repos
    ]


def match(theirs: Identity, ours: Sequence[Identity]) -> Identity | None:
    """The one of `ours` that it is, if that is certain."""
    alike = [each for each in ours if each.root == theirs.root]
    # An id alone proves nothing, but it tells apart what is otherwise the same.
    own = [each for each in alike if each.repo == theirs.repo]
    if not theirs.root:
        return next((each for each in ours if each.repo == theirs.repo), None)
    same_remote = [each for each in alike if each.remote == theirs.remote]
    is_contested = theirs.shares_root or len(alike) > 1 or any(each.shares_root for each in alike)
    if own and (own[0] in same_remote or not same_remote):
        return own[0]
    if len(same_remote) == 1 and (theirs.remote or not is_contested):
        return same_remote[0]
    if len(alike) == 1 and not is_contested and not (theirs.remote and alike[0].remote):
        return alike[0]
    return None


def match_here(theirs: Identity, known: dict[str, Identity], registry: Registry) -> Identity | None:
    """A listed repo comes before one that was removed, or that is still awaited."""
    active = {repo.id for repo in registry.active()}
    listed = [each for each in known.values() if each.repo in active]
    others = [each for each in known.values() if each.repo not in active]
    return match(theirs, [each for each in others if each.repo == theirs.repo]) or (
        match(theirs, listed) or match(theirs, others)
    )
