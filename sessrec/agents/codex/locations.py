"""Where Codex keeps its own files."""

import os
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Source
from sessrec.agents.facts import string, table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("CODEX_HOME") or "~/.codex")


def stored_transcripts() -> Iterable[Path]:
    for suffix in (".jsonl", ".jsonl.zst"):
        yield from config_folder().glob(f"*sessions/**/rollout-*{suffix}")


def transcripts_of(session: str) -> Iterable[Path]:
    return config_folder().glob(f"sessions/**/rollout-*{session}.jsonl")


def sessions_in(transcript: Path) -> list[Source]:
    header = table(common.first_record(transcript), "payload")
    return [Source(transcript, folder=string(header, "cwd"))]


def names_of(transcript: Path, session: str) -> list[str]:
    """List the names that a session has had, from the index beside its `sessions` folder."""
    folders = [folder for folder in transcript.parents if folder.name.endswith("sessions")]
    if not folders:
        return []
    lines = common.settings_text(folders[0].with_name("session_index.jsonl")).split("\n")
    entries = [common.as_object(line) for line in lines if session in line]
    names = [string(entry, "thread_name") for entry in entries if entry.get("id") == session]
    return list(filter(None, names))
