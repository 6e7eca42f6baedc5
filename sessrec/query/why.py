"""From a commit, or a file's uncommitted lines, to the turns that produced it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sessrec import journal
from sessrec.base.clock import FOREVER, SECOND
from sessrec.config.registry import Repo
from sessrec.git import blame, diffs
from sessrec.ingest.places import worktree_name
from sessrec.journal import Journal
from sessrec.journal.commits import CommitRow
from sessrec.query.results import ReadResult
from sessrec.query.turns import Turn, load_turn


@dataclass(frozen=True)
class Match:
    commit: str | None  # None for lines that aren't committed.
    subject: str | None
    feature: str | None
    inferred: bool
    turns: list[Turn]


@dataclass
class WhyResult(ReadResult):
    matches: list[Match]
    unrecorded: list[str | None]

    def add(self, sha: str | None, match: Match | None) -> None:
        if match:
            self.matches.append(match)
        else:
            self.unrecorded.append(sha)


def _editors(
    db: Journal, repo: str, worktree: str, path: str, commit: CommitRow | None
) -> list[int]:
    """The turns that changed the file since the commit before that had it."""
    at = until = FOREVER
    maker = None
    if commit:
        at = until = commit.at
        maker = commit.turn
        if not commit.hooked and not maker:
            until += SECOND  # A commit that only the reflog knows was made within its second.
    last = journal.commits.last_with_file(db, repo, worktree, path, at)
    turns = []
    for change in journal.events.changes_of_file(db, repo, worktree, path, last.at if last else 0):
        # A change through the shell bears the time of its command's end, which may follow the
        # commit that the command made.
        was_in_last = change.kind == "changed" and last is not None and change.turn == last.turn
        if change.turn == maker or (change.at <= until and not was_in_last):
            turns.append(change.turn)
    return turns


def _merged_tip(db: Journal, commit: CommitRow) -> CommitRow | None:
    if commit.squashed:
        return journal.commits.get(db, commit.squashed)
    if len(commit.parent_shas) > 1:
        return journal.commits.find(db, commit.repo, commit.parent_shas[1])
    return None


def _sources(db: Journal, commit: CommitRow) -> list[CommitRow]:
    """The commit, those that it replaced, and for a merge those of the branch that it merged."""
    found = {}
    waiting = [commit]
    tip = _merged_tip(db, commit)
    if tip:
        waiting += journal.commits.on_branch_until(db, tip.repo, tip.branch, tip.at)
    while waiting:
        source = waiting.pop()
        if source.id not in found:
            found[source.id] = source
            waiting += journal.commits.rewritten_into(db, source.repo, source.sha)
    return [source for source in found.values() if source.subject and source.action != "rebase"]


def _loaded(db: Journal, repo: Repo, turns: Collection[int | None]) -> list[Turn]:
    loaded = [load_turn(db, repo, turn) for turn in set(turns) if turn]
    return sorted((turn for turn in loaded if turn.steps), key=lambda turn: turn.started_at)


def _turns_behind(db: Journal, commit: CommitRow, paths: Collection[str]) -> list[int | None]:
    editors: list[int | None] = []
    makers = []
    makers_with_file = []
    for source in _sources(db, commit):
        files = [path for path in source.paths if not paths or path in paths]
        makers.append(source.turn)
        if files and not source.squashed:
            makers_with_file.append(source.turn)
            for path in files:
                editors += _editors(db, source.repo, source.worktree, path, source)
    if paths:
        return editors or makers_with_file or makers
    return editors + makers


def _of_commit(db: Journal, repo: Repo, sha: str, paths: Collection[str] = ()) -> Match | None:
    """`paths` is the names that the file in question has had. None if it was never recorded."""
    commit = journal.commits.find(db, repo.id, sha)
    if commit is None or commit.subject is None or commit.forgotten:
        return None
    feature = journal.features.of_commit(db, commit.id)
    if feature is None and commit.shown_turn:
        feature = journal.features.of_turn(db, repo.id, commit.shown_turn)
    turns = _loaded(db, repo, _turns_behind(db, commit, paths))
    inferred = commit.squashed is not None
    return Match(sha, commit.subject, feature.name if feature else None, inferred, turns)


def _of_uncommitted(db: Journal, repo: Repo, paths: Collection[str], worktree: str) -> Match | None:
    editors = []
    for path in paths:
        editors += _editors(db, repo.id, worktree, path, None)
    turns = _loaded(db, repo, editors)
    if not turns:
        return None
    feature = journal.features.of_turn(db, repo.id, turns[-1].id)
    return Match(None, None, feature.name if feature else None, False, turns)


def of_commit(db: Journal, repo: Repo, sha: str) -> WhyResult:
    result = WhyResult([], [])
    result.add(sha, _of_commit(db, repo, sha))
    return result


def of_lines(
    db: Journal, repo: Repo, top: Path, file: Path, lines: tuple[int, int] | None
) -> WhyResult:
    """For a file in the work tree at `top`, or some of its lines."""
    path = str(file.relative_to(top))

    def match(sha: str | None, names: set[str]) -> Match | None:
        if sha:
            return _of_commit(db, repo, sha, names)
        return _of_uncommitted(db, repo, names, worktree_name(repo, top))

    result = WhyResult([], [])
    for sha, blamed_names in blame.blame(top, path, lines).items():
        names = {path, *blamed_names}
        found = match(sha, names)
        lacks_turns = not found.turns if found else sha is None
        if lacks_turns:
            # Blame gives only the name at the commit. A turn may have edited it before a rename.
            found = match(sha, names | diffs.names_before(top, sha, names))
        result.add(sha, found)
    return result
