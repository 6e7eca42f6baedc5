"""Git still holds a commit that was forgotten, so what is read from it again is filtered here."""

import re
from dataclasses import replace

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
    """A string that was erased from a message stays erased when that commit is rewritten."""
    kept_lines = []
    for version in earlier:
        kept_lines += version.message.split("\n")
    return "\n".join(_as_kept(line, kept_lines) for line in message.split("\n"))


def _identity(commit: Commit) -> tuple[int, str, str]:
    return commit.authored, commit.author_email, commit.subject


def picked_from(db: Journal, repo: Repo, copy: Commit) -> list[CommitRow]:
    """Those that a cherry-pick is a copy of. Git keeps no link, only the author and the message."""
    rows = _erased_by_sha(db, repo)
    originals = history.commits(repo.top, rows).values()
    return [rows[commit.sha] for commit in originals if _identity(commit) == _identity(copy)]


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
            kept.append(replace(commit, subject=row.subject or "", body=row.body or "", files=()))
    return kept
