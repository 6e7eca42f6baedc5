"""Where Copilot CLI keeps its own files."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("COPILOT_HOME") or "~/.copilot")


def usual_transcript(session: str) -> Path:
    folder_name = re.sub(r"[^\w-]", "", session)
    return config_folder() / "session-state" / folder_name / "events.jsonl"


def past_transcripts(folders: Iterable[Path]) -> Iterator[Path]:
    folders = list(folders)
    for file in sorted(config_folder().glob("session-state/*/events.jsonl")):
        header = table(common.first_record(file), "data")
        if common.is_under(table(header, "context").get("cwd"), folders):
            yield file
