"""Where Codex keeps its own files."""

import os
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("CODEX_HOME") or "~/.codex")


def stored_transcripts() -> Iterable[Path]:
    return config_folder().glob("*sessions/**/rollout-*.jsonl")


def began_in(transcript: Path, folders: list[Path]) -> bool:
    header = table(common.first_record(transcript), "payload")
    return common.is_under(header.get("cwd"), folders)
