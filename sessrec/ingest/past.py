"""Finding the transcripts that `import` is to read, and putting them in order."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sessrec import journal
from sessrec.agents import AGENTS, RECIPE_HOST
from sessrec.agents.base import Agent
from sessrec.agents.common import first_record
from sessrec.base.paths import real
from sessrec.config.registry import Repo
from sessrec.git.checkouts import first_line
from sessrec.ingest.watching import TranscriptFile, with_subagents
from sessrec.journal import Journal


def _folders(db: Journal | None, repo: Repo) -> set[Path]:
    """Everywhere that the repo has had a work tree, as far as git or the journal remembers."""
    folders = {repo.top, Path(repo.listed)}
    for pointer in Path(repo.common).glob("worktrees/*/gitdir"):
        folders.add(real(pointer.parent / first_line(pointer)).parent)
    if db:
        folders.update(map(Path, journal.repos.worktree_paths(db, repo.id)))
    return folders


def _in_reading_order(files: Iterable[TranscriptFile]) -> list[TranscriptFile]:
    """Oldest first, so that a fork's copied turns stay its parent's. Subagents come later."""
    ranks = {}
    for agent, path in files:
        with suppress(OSError):
            ranks[agent.name, path] = (path.name.startswith("agent-"), os.stat(path).st_mtime_ns)
    ordered = []
    for name, path in sorted(ranks, key=ranks.__getitem__):
        ordered += with_subagents(AGENTS[name], path)
    return ordered


def of_agent(
    db: Journal | None, agent: Agent, repos: Sequence[Repo], changed_since: int = 0
) -> list[Path]:
    if agent.transcripts is None or not repos:
        return []
    recent = []
    for path in sorted(agent.transcripts.stored()):
        with suppress(OSError):
            if os.stat(path).st_mtime_ns > changed_since:
                recent.append(path)
    folders = [folder for repo in repos for folder in _folders(db, repo)] if recent else []
    return [path for path in recent if agent.transcripts.began_in(path, folders)]


def of_repos(db: Journal | None, repos: Sequence[Repo]) -> list[TranscriptFile]:
    files = []
    for agent in AGENTS.values():
        files += [TranscriptFile(agent, path) for path in of_agent(db, agent, repos)]
    return _in_reading_order(files)


def _agent_that_wrote(path: Path) -> Agent:
    record = first_record(path)
    for agent in AGENTS.values():
        if agent.transcripts and agent.transcripts.opens_with(record):
            return agent
    return RECIPE_HOST.agent  # Its files open with any of many records.


def named(paths: Iterable[Path]) -> list[TranscriptFile]:
    return _in_reading_order(TranscriptFile(_agent_that_wrote(path), path) for path in paths)
