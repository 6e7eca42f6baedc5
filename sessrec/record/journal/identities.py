"""What each repo is known by on other machines, and handing one repo's record to another."""

from typing import NamedTuple

from sessrec.record.journal import changes, commits, sql
from sessrec.record.journal.sql import Journal

_TABLES_BY_REPO = """arrivals branches commits cutoffs events hook_runs moves recordings rewrites
    titles trunk_names versions""".split()


class Identity(NamedTuple):
    repo: str
    name: str
    root: str  # Its first commit. Empty if it has none, or the clone is shallow.
    remote: str
    shares_root: bool = False  # With another repo, on some machine.
    history: str = ""  # The short ids of its trunk's latest commits, newest first, with spaces.
    latest_recorded: str = ""  # The newest of those that is on record.


def known(db: Journal) -> dict[str, Identity]:
    found = sql.rows(db, Identity, f"SELECT {sql.columns(Identity._fields)} FROM identities")
    return {each.repo: each._replace(shares_root=bool(each.shares_root)) for each in found}


def store(db: Journal, identity: Identity) -> None:
    statement = """
        INSERT INTO identities VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (repo) DO UPDATE
        SET name = ?2, root = ?3, remote = ?4, shares_root = max(shares_root, ?5),
            history = ?6, latest_recorded = ?7"""
    sql.run(db, statement, *identity)


def repos_on_record(db: Journal) -> list[str]:
    query = """
        SELECT DISTINCT repo FROM events WHERE repo IS NOT NULL
        UNION SELECT repo FROM commits UNION SELECT repo FROM features
        UNION SELECT repo FROM cutoffs WHERE repo != '' UNION SELECT repo FROM identities
        UNION SELECT repo FROM branches UNION SELECT repo FROM recordings
        UNION SELECT project FROM memories"""
    return sql.values(db, query)


def hand_over(db: Journal, waiting: str, repo: str) -> None:
    """Give a waiting repo's record to a listed one. Of a commit that both have, its copy stays."""
    for commit in commits.in_both(db, repo, waiting):
        commits.delete(db, commit)
    for table in _TABLES_BY_REPO:
        sql.run(db, f"UPDATE OR REPLACE {table} SET repo = ? WHERE repo = ?", repo, waiting)
    changes.change_repo(db, waiting, repo)
    sql.run(db, "DELETE FROM identities WHERE repo = ?", waiting)
