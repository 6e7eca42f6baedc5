"""Keeping what was forgotten out of the commits that are read from git again."""

import re

from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.journal import ERASED, Journal
from sessrec.record.journal.commits import CommitRow


def _erased_by_sha(db: Journal, repo: Repo) -> dict[str, CommitRow]:
    return {row.sha: row for row in journal.commits.erased(db, repo.id)}


def _as_kept(line: str, kept_lines: list[str]) -> str:
    if line in kept_lines:
        return line
    for kept in kept_lines:
        pattern = ".+".join(map(re.escape, kept.split(ERASED)))
        if ERASED in kept and re.fullmatch(pattern, line):
            return kept
    return line


def as_erased(message: str, earlier: list[CommitRow]) -> str:
    """Erase from a rewritten commit's message what was erased from its earlier versions."""
    kept_lines = []
    for version in earlier:
        kept_lines += version.message.split("\n")
    return "\n".join(_as_kept(line, kept_lines) for line in message.split("\n"))


def picked_from(db: Journal, repo: Repo, copy: Commit) -> list[CommitRow]:
    """Find the erased commits that a cherry-pick is a copy of."""
    rows = _erased_by_sha(db, repo)
    originals = history.commits(repo.top, rows).values()
    return [rows[commit.sha] for commit in originals if commit.identity == copy.identity]


def without_erased(db: Journal, repo: Repo | None, commits: list[Commit]) -> list[Commit]:
    if repo is None:
        return commits
    rows = _erased_by_sha(db, repo)
    kept = []
    for commit in commits:
        row = rows.get(commit.sha)
        if row is None:
            kept.append(commit)
        elif not row.forgotten:
            kept.append(commit._replace(subject=row.subject or "", body=row.body or "", files=()))
    return kept
