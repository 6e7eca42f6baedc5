"""Where Copilot CLI keeps its own files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("COPILOT_HOME") or "~/.copilot")


def usual_transcript(session: str) -> Path:
    folder_name = re.sub(r"[^\w-]", "", session)
    return config_folder() / "session-state" / folder_name / "events.jsonl"


def stored_transcripts() -> Iterable[Path]:
    return config_folder().glob("session-state/*/events.jsonl")


def began_in(transcript: Path, folders: list[Path]) -> bool:
    header = table(common.first_record(transcript), "data")
    return common.is_under(table(header, "context").get("cwd"), folders)
