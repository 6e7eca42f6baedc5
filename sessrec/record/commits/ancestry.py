"""Finding the lines that a commit's ancestors added, for many commits with two calls of git."""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sessrec.git import history, patches
from sessrec.git.history import Commit
from sessrec.git.patches import Patch
from sessrec.record.intake.line_hashes import LARGEST_FILE, hashes_in

AddedByPath = dict[str, Sequence[int]]  # The hashes of the lines that one commit adds.


class Span(NamedTuple):
    """The changes to some files in the commits under `tip`, from one second on."""

    tip: str
    since: int
    paths: frozenset[str]


class Addition(NamedTuple):
    second: int
    path: str
    hashes: Sequence[int]


def hashes_added_by(patch: Patch) -> AddedByPath:
    added: AddedByPath = {}
    for file in patch.files:
        if file.path:
            text = b"\n".join(b"\n".join(hunk) for hunk in file.added)
            added[file.path] = array("I", hashes_in(text))
    return added


def _commits_in(span: Span, by_sha: dict[str, Commit]) -> Iterator[Commit]:
    """Yield the span's commits, but for merges."""
    waiting = [span.tip]
    seen = {span.tip}
    while waiting:
        commit = by_sha.get(waiting.pop())
        if commit is None or commit.committed < span.since:
            continue
        if len(commit.parents) < 2:
            yield commit
        waiting += [parent for parent in commit.parents if parent not in seen]
        seen.update(commit.parents)


class Ancestry:
    """A repo's commits and what they add. Most are read anyway, and so need no second diff."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._added: dict[str, AddedByPath] = {}

    def remember(self, patch: Patch, added: AddedByPath) -> None:
        # A span may lack a file's old name, so here a renamed file is new in all its lines.
        if not patch.renames_a_file:
            self._added[patch.sha] = added

    def _read_unknown(self, commits: dict[Span, list[Commit]]) -> dict[str, AddedByPath]:
        shas: set[str] = set()
        paths: set[str] = set()
        for span, its_own in commits.items():
            unknown = {commit.sha for commit in its_own if commit.sha not in self._added}
            if unknown:
                shas |= unknown
                paths |= span.paths
        read = patches.of_commits(self._top, sorted(shas), LARGEST_FILE, paths, renames=False)
        return {patch.sha: hashes_added_by(patch) for patch in read}

    def additions_in(self, spans: set[Span]) -> dict[Span, list[Addition]]:
        if not spans:
            return {}
        earliest = min(span.since for span in spans)
        log = history.log_of_all(self._top, {span.tip for span in spans}, earliest)
        by_sha = {commit.sha: commit for commit in log}
        commits = {span: list(_commits_in(span, by_sha)) for span in spans}
        added = self._added | self._read_unknown(commits)
        additions: dict[Span, list[Addition]] = {span: [] for span in spans}
        for span, its_own in commits.items():
            for commit in its_own:
                by_path = added.get(commit.sha, {})
                for path in span.paths.intersection(by_path):
                    additions[span].append(Addition(commit.committed, path, by_path[path]))
        return additions
