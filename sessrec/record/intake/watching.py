"""Keeping an eye on the transcripts of live sessions."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents.base import Source
from sessrec.base.clock import SECOND
from sessrec.base.files import signature
from sessrec.record import journal
from sessrec.record.intake.parsing import TranscriptFile
from sessrec.record.journal import Journal

# A killed client fires no last hook, so a transcript is looked at for a while after each event.
_WATCH = 24 * 3600 * SECOND


def watch(db: Journal, agent: str, paths: Iterable[str]) -> None:
    for path in paths:
        if os.path.isabs(path) and "\0" not in path:
            journal.transcripts.watch(db, agent, path, until=time.time_ns() + _WATCH)


def is_read(db: Journal, path: Path) -> bool:
    bookmark = journal.transcripts.bookmark(db, str(path))
    return bookmark is not None and bookmark.signature == signature(path)


def of_live_session(agent: str, path: Path) -> TranscriptFile | None:
    from sessrec.agents.table import AGENTS  # Late, since every reading command loads this module.

    formats = AGENTS[agent].formats if agent in AGENTS else ()
    fitting = [each for each in formats if each.suffix == path.suffix] or formats[:1]
    if not fitting or not os.path.isfile(path):
        return None
    return TranscriptFile(fitting[0], Source(path))


def unread_files(db: Journal, transcript: TranscriptFile) -> list[Path]:
    return [file.path for file in transcript.with_subagents() if not is_read(db, file.path)]


def grown(db: Journal) -> list[TranscriptFile]:
    """List the watched transcripts that have something new, or whose subagents' have."""
    watched = journal.transcripts.watched(db, time.time_ns())
    transcripts = [of_live_session(agent, Path(path)) for agent, path in watched]
    return [each for each in transcripts if each and unread_files(db, each)]


def last_hook(db: Journal, path: Path) -> int:
    """Return about when a hook last named the transcript, which is long ago if none has."""
    return journal.transcripts.watched_until(db, str(path)) - _WATCH
