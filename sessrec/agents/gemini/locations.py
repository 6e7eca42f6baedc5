"""Where Gemini CLI keeps its own files."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Source
from sessrec.agents.facts import string
from sessrec.base.paths import absolute
from sessrec.git.checkouts import first_line


def config_folder() -> Path:
    return absolute(os.environ.get("GEMINI_CLI_HOME") or "~") / ".gemini"


def is_subagent_file(transcript: Path) -> bool:
    """Tell whether a transcript is a subagent's, which lies in `chats/SESSION/`, not `chats/`."""
    return transcript.parent.parent.name == "chats" and transcript.parent.name != "chats"


def project_of(transcript: Path) -> str:
    chats = transcript.parent
    if is_subagent_file(transcript):
        chats = chats.parent
    return first_line(chats.parent / ".project_root")


def subagent_files(transcript: Path) -> list[Path]:
    session = string(common.first_record(transcript), "sessionId") or ""
    folder_name = common.file_name_of(session)
    if not folder_name:
        return []
    return sorted((transcript.parent / folder_name).glob("*.jsonl"))


def stored_transcripts(suffix: str) -> Iterable[Path]:
    return config_folder().glob(f"tmp/*/chats/session-*{suffix}")


def sessions_in(transcript: Path) -> list[Source]:
    return [Source(transcript, folder=project_of(transcript) or None)]


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def folder_among(transcript: Path, folders: list[Path]) -> Path | None:
    """Find a transcript's project folder by the digest of its path, all that old clients kept."""
    digest = transcript.parent.parent.name
    return next((folder for folder in folders if _digest(folder) == digest), None)
