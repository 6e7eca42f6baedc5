"""The titles that the user has given to features.

A title is stored under the name that its feature had then, and follows it through every `move`.
One that is erased keeps its row without the text, so that no backup brings it back.
"""

from collections.abc import Collection
from typing import NamedTuple

from sessrec.record.journal import changes, features, moves, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.moves import fold
from sessrec.record.journal.sql import Journal


class Title(NamedTuple):
    at: int
    name: str
    text: str  # Empty for no title.


def of_repo(db: Journal, repo: str) -> list[Title]:
    """List the repo's titles, earliest first."""
    query = "SELECT at, name, text FROM titles WHERE repo = ? ORDER BY at, name"
    return sql.rows(db, Title, query, repo)


def _by_feature(db: Journal, repo: str) -> dict[str, list[Title]]:
    """Group the titles by the present name of their feature, case folded."""
    titles = of_repo(db, repo)
    if not titles:
        return {}
    routes = moves.routes(db, repo)
    groups: dict[str, list[Title]] = {}
    for title in titles:
        groups.setdefault(fold(routes.name_then(title.name, title.at)), []).append(title)
    return groups


def in_force(db: Journal, repo: str) -> dict[str, str]:
    """Return each feature's latest title, by the feature's name, case folded."""
    return {name: titles[-1].text for name, titles in _by_feature(db, repo).items()}


def add(db: Journal, repo: str, title: Title) -> bool:
    """Store a title, or erase it if it has no text. Return whether that was news."""
    statement = """
        INSERT INTO titles VALUES (?, ?, ?, ?)
        ON CONFLICT (repo, at, name) DO UPDATE SET text = '' WHERE ?4 = '' AND text != ''"""
    return bool(sql.run(db, statement, repo, *title))


def settle(db: Journal, repo: str) -> None:
    """Erase the titles that later ones replace, and mark the titled features as changed."""
    groups = _by_feature(db, repo)
    for titles in groups.values():
        for replaced in titles[:-1]:
            add(db, repo, replaced._replace(text=""))
    titled = [each.id for each in features.of_repo(db, repo) if fold(each.name) in groups]
    changes.mark(db, Subject.FEATURE, repo, titled)


def erase_all_but(db: Journal, repo: str, names: Collection[str]) -> None:
    """Erase the titles of all features but those with these names."""
    kept = set(map(fold, names))
    for name, titles in _by_feature(db, repo).items():
        if name not in kept:
            for title in titles:
                add(db, repo, title._replace(text=""))
