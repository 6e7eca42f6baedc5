"""Finding past transcripts and reading them into the journal."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sessrec.agents import AGENTS, RECIPE_HOST
from sessrec.agents.base import Agent
from sessrec.agents.common import first_record
from sessrec.base.paths import real
from sessrec.config.registry import Repo
from sessrec.git.checkouts import first_line
from sessrec.record.journal import Journal, column, value

Transcript = tuple[Agent, Path]


def _folders(db: Journal | None, repo: Repo) -> set[Path]:
    """Everywhere that the repo has had a work tree, as far as git or the journal remembers."""
    pointers = Path(repo.common).glob("worktrees/*/gitdir")
    linked = {real(pointer.parent / first_line(pointer)).parent for pointer in pointers}
    seen = column(db, "SELECT path FROM worktrees WHERE repo = ?", repo.id) if db else []
    return {repo.top, Path(repo.listed), *linked, *map(Path, seen)}


def _in_reading_order(found: Iterable[Transcript]) -> list[Transcript]:
    """Oldest first, so that a fork's copied turns stay its parent's. Subagents come later."""
    ages = {}
    for agent, path in found:
        with suppress(OSError):
            ages[agent.name, path] = (path.name.startswith("agent-"), os.stat(path).st_mtime_ns)
    ordered = [(AGENTS[name], path) for name, path in sorted(ages, key=ages.__getitem__)]
    return [
        (agent, file)
        for agent, path in ordered
        if agent.transcripts
        for file in (path, *agent.transcripts.companions(path))
    ]


def past(db: Journal | None, repos: Iterable[Repo]) -> list[Transcript]:
    folders = {folder for repo in repos for folder in _folders(db, repo)}
    found = (
        (a, path) for a in AGENTS.values() if a.transcripts for path in a.transcripts.past(folders)
    )
    return _in_reading_order(found) if folders else []


def _writer(file: Path) -> Agent:
    record = first_record(file)
    writers = (a for a in AGENTS.values() if a.transcripts and a.transcripts.opens_with(record))
    return next(writers, RECIPE_HOST.agent)  # Its files open with any of many records.


def named(files: Iterable[Path]) -> list[Transcript]:
    return _in_reading_order((_writer(file), file) for file in files)


def totals(db: Journal) -> tuple[int, int]:
    """How many turns and commits are on record."""
    commits = "SELECT count(*) FROM filings WHERE checkpoint IS NOT NULL"
    return value(db, "SELECT count(DISTINCT turn) FROM filings"), value(db, commits)
