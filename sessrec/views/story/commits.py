"""A commit, read back out of the journal."""

from dataclasses import dataclass

from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import IMPORTED
from sessrec.views.links import link_table
from sessrec.views.links.link_table import Evidence
from sessrec.views.results import Time, internal


@dataclass(frozen=True)
class RecordedCommit:
    sha: str
    at: Time
    subject: str
    body: str
    branch: str | None
    files: list[str]
    projects: list[str]
    agent: str | None  # With `session` and `turn`, the main one: what made it, or else wrote most.
    session: str | None
    turn: int | None
    sessions: list[str]  # With `turns`, all whose work it is. The main one is first.
    turns: list[int]
    inferred: bool  # A squash merge, recognised by its diff.
    author: str = internal()
    is_by_agent: bool = internal()  # An agent ran git.
    is_imported: bool = internal()  # Found by its lines, so `branch` is where those were written.
    is_merge: bool = internal()
    rewritten: bool = internal()


def load_commit(db: Journal, repo: Repo, commit: int) -> RecordedCommit:
    [row] = journal.commits.with_ids(db, [commit])
    links = link_table.of_commit(db, commit)
    turns = list(dict.fromkeys(link.turn for link in links if link.turn))
    session_ids = dict.fromkeys(link.session for link in links)
    sessions = [journal.sessions.get(db, session) for session in session_ids]
    return RecordedCommit(
        sha=row.sha,
        at=Time(journal.commits.first_made(db, row)),
        subject=row.subject or "",
        body=row.body or "",
        branch=row.branch,
        files=row.paths,
        projects=projects.of_paths(row.paths, repo.projects),
        agent=sessions[0].agent if sessions else None,
        session=sessions[0].name if sessions else None,
        turn=links[0].turn if links else None,
        sessions=[session.name for session in sessions],
        turns=turns,
        inferred=row.squashed is not None,
        author=row.author or "",
        is_by_agent=any(link.evidence == Evidence.MADE for link in links),
        is_imported=row.action == IMPORTED,
        is_merge=len(row.parent_shas) > 1,
        rewritten=row.action in ("amend", "rebase"),
    )
