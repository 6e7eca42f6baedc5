"""From a commit, or a file's uncommitted lines, to the turns that produced it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.clock import FOREVER, SECOND
from sessrec.config.registry import Repo
from sessrec.git import blame, diffs
from sessrec.record import checkpoints, story
from sessrec.record.journal import Journal, Row, column, first, rows, value
from sessrec.record.story import Turn


@dataclass(frozen=True)
class Match:
    commit: str | None  # None for lines that aren't committed.
    subject: str | None
    feature: str | None
    inferred: bool
    turns: list[Turn]


Answers = dict[str | None, Match | None]  # By commit; None is what isn't committed.


def _editors(
    db: Journal, repo: str, path: str, worktree: str, at: int, maker: int | None, slack: int = 0
) -> list[int]:
    """The turns that edited the file since the commit before that had it."""
    last = first(
        db,
        "SELECT at, turn FROM commits WHERE repo = ? AND at < ? AND worktree = ?"
        " AND instr(files, ?) AND action IS NOT 'rebase' AND squashed IS NULL"
        " ORDER BY at DESC LIMIT 1",
        *(repo, at, worktree, json.dumps(path)),
    )
    until = at + slack
    # A change through the shell bears the time of its command's end, which may follow the commit.
    return column(
        db,
        "SELECT turn FROM events WHERE kind IN ('edit', 'changed') AND repo = ?1 AND text = ?2"
        " AND status = 'ok' AND worktree = ?3 AND at > ?4 AND (at <= ?5 OR turn = ?6)"
        " AND NOT (kind = 'changed' AND turn IS ?7 AND turn IS NOT ?6)",
        *(repo, path, worktree, last["at"] if last else 0, until, maker, last and last["turn"]),
    )


def _merged_tip(db: Journal, commit: Row) -> Row | None:
    query = "SELECT * FROM commits WHERE id = ?1 OR (repo = ?2 AND sha = ?3)"
    second_parent = next(iter(commit["parents"].split()[1:]), None)
    return first(db, query, commit["squashed"], commit["repo"], second_parent)


def _origins(db: Journal, commit: Row) -> list[Row]:
    """The commit, those that it replaced, and for a merge those of the branch that it merged."""
    found, waiting = {commit["id"]: commit}, [commit]
    if tip := _merged_tip(db, commit):
        query = "SELECT * FROM commits WHERE repo = ? AND at <= ? AND branch = ?"
        waiting += rows(db, query, tip["repo"], tip["at"], tip["branch"])
    while waiting:
        one = waiting.pop()
        found[one["id"]] = one
        replaced = checkpoints.rewritten_into(db, one["repo"], one["sha"])
        waiting += [row for row in replaced if row["id"] not in found]
    return [row for row in found.values() if row["subject"] and row["action"] != "rebase"]


def _loaded(db: Journal, repo: Repo, turns: Collection[int | None]) -> list[Turn]:
    loaded = (story.load_turn(db, repo, turn) for turn in set(turns) if turn)
    return sorted((turn for turn in loaded if turn.steps), key=lambda turn: turn.started)


def _feature(db: Journal, repo: Repo, kind: str, item: int | None) -> str | None:
    query = (
        f"SELECT e.name FROM filings f JOIN features e ON e.id = f.feature WHERE f.{kind} = ?"
        " AND +f.repo = ?"
    )
    name: str | None = value(db, query, item, repo.id)
    return name


def of_commit(db: Journal, repo: Repo, sha: str, paths: Collection[str] = ()) -> Match | None:
    """`paths` is the names that the file in question has had. None if it was never recorded."""
    query = (
        "SELECT * FROM commits WHERE repo = ? AND sha = ? AND subject IS NOT NULL AND NOT forgotten"
    )
    commit = first(db, query, repo.id, sha)
    if commit is None:
        return None
    editors, makers, touching = [], [], []
    for origin in _origins(db, commit):
        files = [path for path in json.loads(origin["files"]) if not paths or path in paths]
        makers.append(origin["turn"])
        if files and not origin["squashed"]:
            touching.append(origin["turn"])
            # A commit that only the reflog knows was made at some point in its second.
            slack = SECOND * (not origin["hooked"] and not origin["turn"])
            for path in files:
                editors += _editors(
                    db, repo.id, path, origin["worktree"], origin["at"], origin["turn"], slack
                )
    chosen = (editors or (touching if touching else makers)) if paths else editors + makers
    turns = _loaded(db, repo, chosen)
    feature = _feature(db, repo, "checkpoint", commit["id"]) or _feature(
        db, repo, "turn", commit["shown_turn"]
    )
    return Match(sha, commit["subject"], feature, commit["squashed"] is not None, turns)


def _of_uncommitted(db: Journal, repo: Repo, paths: Collection[str], worktree: str) -> Match | None:
    editors = [
        turn for path in paths for turn in _editors(db, repo.id, path, worktree, FOREVER, None)
    ]
    turns = _loaded(db, repo, editors)
    return (
        Match(None, None, _feature(db, repo, "turn", turns[-1].id), False, turns) if turns else None
    )


def of_lines(
    db: Journal, repo: Repo, top: Path, file: Path, lines: tuple[int, int] | None
) -> Answers:
    """For a file in the work tree at `top`, or some of its lines."""
    path = str(file.relative_to(top))

    def match(sha: str | None, names: set[str]) -> Match | None:
        if sha:
            return of_commit(db, repo, sha, names)
        return _of_uncommitted(db, repo, names, "" if top == repo.top else str(top))

    answers: Answers = {}
    for sha, blamed_names in blame.blame(top, path, lines).items():
        names = {path, *blamed_names}
        found = match(sha, names)
        lacks_turns = not found.turns if found else sha is None
        # Blame gives only the name at the commit, and a turn may have edited it before a rename.
        if lacks_turns and (earlier := diffs.names_before(top, sha, names)):
            found = match(sha, names | earlier)
        answers[sha] = found
    return answers
