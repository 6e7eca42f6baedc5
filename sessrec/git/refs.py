"""Branches and their reflogs."""

import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sessrec.base.files import signature
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import storable
from sessrec.git.checkouts import Checkout, head_ref
from sessrec.git.command import fields, run

FRONT_FOLDER = "sessrec/git-hooks"  # In the git folder. Its scripts call the repo's own hooks.
_REFLOG_RECORD = lazy_pattern(r"(?s)(?P<sha>\w+) (?P<ref>\S+)@\{(?P<time>\d+)\} (?P<message>.*)")


class ReflogEntry(NamedTuple):
    sha: str
    time: int  # In seconds.
    message: str


def _folder_behind_ours(top: Path) -> str:
    values = fields(run(top, "config", "-z", "--path", "--get-all", "core.hooksPath"))
    theirs = [value for value in values if not value.endswith(FRONT_FOLDER)]
    if theirs:
        return theirs[-1]
    return values[-1].removesuffix(FRONT_FOLDER) + "hooks"


def hooks_folder_and_tips(top: Path) -> tuple[Path, list[str]]:
    """Find the folder of the checkout's own hook files, and the commits at its branches."""
    folder, *tips = run(top, "rev-parse", "--git-path", "hooks", "--branches").split("\n")
    if folder.endswith(FRONT_FOLDER):
        folder = _folder_behind_ours(top)
    return top / folder, sorted(set(tips))


def current_branch(checkout: Checkout | None) -> str | None:
    """Name the checked-out branch. None for a detached HEAD, or a checkout that is gone."""
    ref = head_ref(checkout.git_dir) if checkout else None
    return storable(ref.removeprefix("refs/heads/")) if ref else None


def unmerged_branches(top: Path, trunks: Iterable[str]) -> list[str]:
    """List the local branches that have commits which none of the refs `trunks` has."""
    unmerged = [f"--no-merged={ref}" for ref in trunks]
    listing = run(top, "for-each-ref", "--format=%(refname:lstrip=2)", *unmerged, "refs/heads")
    return listing.split("\n") if listing else []


def trunk_refs(top: Path, names: Iterable[str]) -> dict[str, str]:
    """Find the refs of the branches `names` and of each remote's default, with their branch."""
    patterns = ["refs/remotes/*/HEAD"]
    for name in names:
        patterns += [f"refs/heads/{name}", f"refs/remotes/*/{name}"]
    listing = run(top, "for-each-ref", "--format=%(refname) %(symref)", *patterns)
    branches = {}
    for line in filter(None, listing.split("\n")):
        ref = line.split()[-1]  # For a remote's HEAD, the ref that it points to.
        branches[ref] = re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref)
    return branches


def tips_related_to_head(top: Path) -> dict[str, str]:
    """Find each branch's and tag's commit, unless it has a history of its own, as gh-pages has."""
    roots = run(top, "rev-list", "--ignore-missing", "--max-parents=0", "HEAD", "--").split()
    if not roots:
        return {}
    related = [f"--contains={root}" for root in roots]
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    listing = run(top, "for-each-ref", "--format=%(refname) %(objectname)", *related, *kinds)
    tips = {}
    for line in filter(None, listing.split("\n")):
        ref, sha = line.split(" ")
        tips[ref] = sha
    return tips


def reflogs(top: Path, heads: Iterable[str]) -> dict[str, list[ReflogEntry]]:
    """Read the log of every branch and of each of `heads`, oldest entry first."""
    options = ("--ignore-missing", "-z", "--date=unix")
    layout = "--format=%H %gD %gs"
    output = run(top, "log", "--walk-reflogs", *options, layout, "--glob=refs/heads", *heads, "--")
    logs: dict[str, list[ReflogEntry]] = {}
    for record in reversed(fields(output)):
        found = _REFLOG_RECORD.fullmatch(record)
        if found:
            entry = ReflogEntry(found["sha"], int(found["time"]), found["message"])
            logs.setdefault(found["ref"], []).append(entry)
    return logs


def reflog_signature(common_dir: str) -> str:
    """Make a string that changes whenever a reflog does. It is empty if the repo keeps none."""
    files = []
    for git_dir in (common_dir, *Path(common_dir).glob("worktrees/*")):
        files += [f"{git_dir}/logs/HEAD", f"{git_dir}/reftable/tables.list"]
    for folder, _, names in os.walk(f"{common_dir}/logs/refs/heads"):
        files += [f"{folder}/{name}" for name in names]
    marks = "".join(sorted(map(signature, files)))
    if not marks:
        return ""
    return f"{zlib.crc32(marks.encode()):08x}{len(marks)}"
