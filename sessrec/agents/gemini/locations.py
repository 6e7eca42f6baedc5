"""Where Gemini CLI keeps its own files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import string
from sessrec.base.paths import absolute
from sessrec.git.checkouts import first_line


def config_folder() -> Path:
    return absolute(os.environ.get("GEMINI_CLI_HOME") or "~") / ".gemini"


def is_subagent_file(transcript: Path) -> bool:
    """Those are in `chats/SESSION/`, and a session's own file is in `chats/`."""
    return transcript.parent.parent.name == "chats" and transcript.parent.name != "chats"


def project_of(transcript: Path) -> str:
    chats = transcript.parent
    if is_subagent_file(transcript):
        chats = chats.parent
    return first_line(chats.parent / ".project_root")


def subagent_files(transcript: Path) -> list[Path]:
    session = string(common.first_record(transcript), "sessionId") or ""
    folder_name = re.sub(r"[^\w-]", "", session)
    if not folder_name:
        return []
    return sorted((transcript.parent / folder_name).glob("*.jsonl"))


def stored_transcripts() -> Iterable[Path]:
    return config_folder().glob("tmp/*/chats/session-*.jsonl")


def began_in(transcript: Path, folders: list[Path]) -> bool:
    return common.is_under(project_of(transcript), folders)
