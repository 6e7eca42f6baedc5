"""A commit, read back out of the journal."""

from dataclasses import dataclass

from sessrec import journal
from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.query.results import Time, internal


@dataclass(frozen=True)
class RecordedCommit:
    sha: str
    at: Time
    subject: str
    body: str
    branch: str | None
    files: list[str]
    projects: list[str]
    agent: str | None
    session: str | None
    turn: int | None
    inferred: bool  # A squash merge, recognised by its diff.
    author: str = internal()
    is_merge: bool = internal()
    rewritten: bool = internal()


def load_commit(db: Journal, repo: Repo, commit: int) -> RecordedCommit:
    [row] = journal.commits.with_ids(db, [commit])
    agent = session = None
    if row.shown_session:
        _, agent, session = journal.sessions.get(db, row.shown_session)
    return RecordedCommit(
        sha=row.sha,
        at=Time(row.shown_at or row.at),
        subject=row.subject or "",
        body=row.body or "",
        branch=row.branch,
        files=row.paths,
        projects=projects.of_paths(row.paths, repo.projects),
        agent=agent,
        session=session,
        turn=row.shown_turn,
        inferred=row.squashed is not None,
        author=row.author or "",
        is_merge=len(row.parent_shas) > 1,
        rewritten=row.action in ("amend", "rebase"),
    )
