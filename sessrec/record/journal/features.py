"""Features. A row gives one an id, by which its notes follow it through every `move`."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import changes, moves, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.moves import Move, Routes, fold
from sessrec.record.journal.sql import LISTED, Journal

_KEPT_CHECKSUMS = 20


class FeatureRow(NamedTuple):
    id: int
    repo: str
    name: str


_SELECT = "SELECT f.id, f.repo, f.name FROM features f"


def called(db: Journal, repo: str, name: str) -> FeatureRow | None:
    """Find the feature whose present name this is."""
    folded = fold(name)
    return next((each for each in of_repo(db, repo) if fold(each.name) == folded), None)


def find(db: Journal, repo: str, name: str) -> FeatureRow | None:
    """Find a feature by its name, or by one that it used to have."""
    return called(db, repo, moves.routes(db, repo).name_now(name))


def current_name(db: Journal, repo: str, name: str) -> str:
    """Return what the feature that the name leads to is called now."""
    feature = find(db, repo, name)
    return feature.name if feature else moves.routes(db, repo).name_now(name)


def find_or_add(db: Journal, repo: str, name: str) -> FeatureRow:
    name = current_name(db, repo, name)
    statement = "INSERT INTO features (repo, name) VALUES (?, ?)"
    return called(db, repo, name) or FeatureRow(sql.insert(db, statement, repo, name), repo, name)


def follow_moves(db: Journal, repo: str, earlier: Routes) -> None:
    """Rename and merge the features as the moves say. `earlier` is what they match now."""
    routes = moves.routes(db, repo)
    named = [(routes.new_name(each.name, earlier), each) for each in of_repo(db, repo)]
    ids: dict[str, int] = {}
    # One that has the name already takes in the others.
    for name, feature in sorted(named, key=lambda pair: (pair[0] != pair[1].name, pair[1].name)):
        target = ids.setdefault(fold(name), feature.id)
        if target != feature.id:
            merging = "UPDATE features SET merged_into = ?2 WHERE ?1 IN (id, merged_into)"
            sql.run(db, merging, feature.id, target)
        elif name != feature.name:
            sql.run(db, "UPDATE features SET name = ? WHERE id = ?", name, feature.id)
        else:
            continue
        changes.mark(db, Subject.FEATURE, repo, [target])


def move(db: Journal, repo: str, move: Move) -> None:
    earlier = moves.routes(db, repo)
    moves.add(db, repo, move)
    follow_moves(db, repo, earlier)


def with_ids(db: Journal, features: Iterable[int]) -> list[FeatureRow]:
    return sql.rows(db, FeatureRow, f"{_SELECT} WHERE id IN {LISTED}", sql.listed(features))


def of_repo(db: Journal, repo: str) -> list[FeatureRow]:
    return sql.rows(db, FeatureRow, f"{_SELECT} WHERE repo = ? AND merged_into IS NULL", repo)


def generated_checksums(db: Journal, feature: int) -> list[str]:
    """List the checksums of the last few texts generated for its raw.md, latest first."""
    return (sql.text(db, "SELECT checksums FROM features WHERE id = ?", feature) or "").split()


def add_generated_checksum(db: Journal, feature: int, checksum: str) -> None:
    latest = list(dict.fromkeys([checksum, *generated_checksums(db, feature)]))
    kept = " ".join(latest[:_KEPT_CHECKSUMS])
    sql.run(db, "UPDATE features SET checksums = ? WHERE id = ?", f"{kept} ", feature)
