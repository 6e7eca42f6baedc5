"""From a commit, or a file's uncommitted lines, to the turns that produced it."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from sessrec.config.registry import Repo
from sessrec.record import story
from sessrec.record.journal import SECOND, Journal, Row, column, first, rows, value
from sessrec.record.story import Turn

_FOREVER = 2**63 - 1


@dataclass(frozen=True)
class Match:
    commit: str | None  # None for lines that aren't committed.
    subject: str | None
    feature: str | None
    inferred: bool
    turns: list[Turn]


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
        query = "SELECT c.* FROM rewrites r JOIN commits c ON c.repo = r.repo AND c.sha = r.old"
        replaced = rows(db, f"{query} WHERE r.repo = ? AND r.new = ?", one["repo"], one["sha"])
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


def of_uncommitted(db: Journal, repo: Repo, paths: Collection[str], worktree: str) -> Match | None:
    editors = [
        turn for path in paths for turn in _editors(db, repo.id, path, worktree, _FOREVER, None)
    ]
    turns = _loaded(db, repo, editors)
    return (
        Match(None, None, _feature(db, repo, "turn", turns[-1].id), False, turns) if turns else None
    )
