"""Keeping an eye on the transcripts of live sessions."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sessrec import journal
from sessrec.agents import AGENTS
from sessrec.agents.base import Agent
from sessrec.base.clock import SECOND
from sessrec.base.files import signature
from sessrec.journal import Journal

# A killed client fires no last hook, so a transcript is looked at for a while after each event.
_WATCH = 24 * 3600 * SECOND


class TranscriptFile(NamedTuple):
    agent: Agent
    path: Path


def with_subagents(agent: Agent, path: Path) -> list[TranscriptFile]:
    """A session's transcript, then those of its subagents."""
    if agent.transcripts is None:
        return []
    return [TranscriptFile(agent, file) for file in (path, *agent.transcripts.companions(path))]


def watch(db: Journal, agent: str, paths: Iterable[str]) -> None:
    for path in paths:
        if os.path.isabs(path) and "\0" not in path:
            journal.transcripts.watch(db, agent, path, until=time.time_ns() + _WATCH)


def _is_read(db: Journal, path: Path) -> bool:
    bookmark = journal.transcripts.bookmark(db, str(path))
    return bookmark is not None and bookmark.signature == signature(path)


def grown(db: Journal) -> list[TranscriptFile]:
    """The watched transcripts, and their subagents', that have something new."""
    files = []
    for watched in journal.transcripts.watched(db, time.time_ns()):
        if watched.agent in AGENTS and os.path.isfile(watched.path):
            files += with_subagents(AGENTS[watched.agent], Path(watched.path))
    return [file for file in files if not _is_read(db, file.path)]


def last_hook(db: Journal, path: Path) -> int:
    """About when a hook last named the transcript. Long ago if none has."""
    return journal.transcripts.watched_until(db, str(path)) - _WATCH
