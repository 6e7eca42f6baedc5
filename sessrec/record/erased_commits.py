"""Git still holds a commit that was forgotten, so what is read from it again is filtered here."""

import re
from dataclasses import replace

from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.record.journal import ERASED, Journal, Row, rows


def _erased(db: Journal, repo: Repo) -> dict[str, Row]:
    query = (
        "SELECT * FROM commits WHERE repo = ? AND (forgotten OR instr(subject || body || files, ?))"
    )
    return {row["sha"]: row for row in rows(db, query, repo.id, ERASED)}


def as_erased(message: str, sources: list[Row]) -> str:
    """A string that was erased from a message stays erased when that commit is rewritten."""
    kept = [line for row in sources for line in f"{row['subject']}\n{row['body']}".split("\n")]
    patterns = {".+".join(map(re.escape, one.split(ERASED))): one for one in kept if ERASED in one}
    lines = []
    for line in message.split("\n"):
        matching = (one for pattern, one in patterns.items() if re.fullmatch(pattern, line))
        lines.append(line if line in kept else next(matching, line))
    return "\n".join(lines)


def picked_from(db: Journal, repo: Repo, copy: history.Commit) -> list[Row]:
    """Those that a cherry-pick is a copy of. Git keeps no link, only the author and the message."""

    def identity(commit: history.Commit) -> tuple[int, str, str]:
        return commit.authored, commit.author_email, commit.subject

    erased = _erased(db, repo)
    originals = history.commits(repo.top, erased).values()
    return [erased[one.sha] for one in originals if identity(one) == identity(copy)]


def without_erased(
    db: Journal, repo: Repo | None, commits: list[history.Commit]
) -> list[history.Commit]:
    erased = _erased(db, repo) if repo else {}
    return [
        replace(commit, subject=row["subject"], body=row["body"], files=()) if row else commit
        for commit in commits
        if not ((row := erased.get(commit.sha)) and row["forgotten"])
    ]
