"""A commit, read back out of the journal."""

from dataclasses import dataclass

from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import IMPORTED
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
    sessions: list[str]  # With `turns`, all that made it or wrote its lines. The main one is first.
    turns: list[int]
    inferred: bool  # A squash merge, recognised by its diff.
    author: str = internal()
    is_by_agent: bool = internal()  # An agent ran git.
    is_imported: bool = internal()  # Found by its lines, so `branch` is where those were written.
    is_merge: bool = internal()
    rewritten: bool = internal()


def load_commit(db: Journal, repo: Repo, commit: int) -> RecordedCommit:
    [row] = journal.commits.with_ids(db, [commit])
    turn_ids = [row.shown_turn]
    session_ids = [row.shown_session]
    for contributor in journal.lines.contributors(db, commit):
        turn_ids.append(contributor.turn)
        session_ids.append(contributor.session)
    turns = list(filter(None, dict.fromkeys(turn_ids)))
    sessions = [journal.sessions.get(db, each) for each in filter(None, dict.fromkeys(session_ids))]
    main_turn = row.shown_turn
    if turns and not row.shown_session:
        main_turn = turns[0]
    return RecordedCommit(
        sha=row.sha,
        at=Time(row.shown_at or row.at),
        subject=row.subject or "",
        body=row.body or "",
        branch=row.branch,
        files=row.paths,
        projects=projects.of_paths(row.paths, repo.projects),
        agent=sessions[0].agent if sessions else None,
        session=sessions[0].name if sessions else None,
        turn=main_turn,
        sessions=[session.name for session in sessions],
        turns=turns,
        inferred=row.squashed is not None,
        author=row.author or "",
        is_by_agent=row.shown_session is not None,
        is_imported=row.action == IMPORTED,
        is_merge=len(row.parent_shas) > 1,
        rewritten=row.action in ("amend", "rebase"),
    )
