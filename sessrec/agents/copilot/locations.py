"""Where Copilot CLI keeps its own files."""

import os
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Source
from sessrec.agents.facts import string, table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("COPILOT_HOME") or "~/.copilot")


def usual_transcript(session: str) -> Path:
    return config_folder() / "session-state" / common.file_name_of(session) / "events.jsonl"


def stored_transcripts() -> Iterable[Path]:
    return config_folder().glob("session-state/*/events.jsonl")


def sessions_in(transcript: Path) -> list[Source]:
    header = table(common.first_record(transcript), "data")
    return [Source(transcript, folder=string(table(header, "context"), "cwd"))]
