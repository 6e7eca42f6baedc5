"""Where Codex keeps its own files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import table
from sessrec.base.paths import absolute


def config_folder() -> Path:
    return absolute(os.environ.get("CODEX_HOME") or "~/.codex")


def past_transcripts(folders: Iterable[Path]) -> Iterator[Path]:
    folders = list(folders)
    for file in sorted(config_folder().glob("*sessions/**/rollout-*.jsonl")):
        header = table(common.first_record(file), "payload")
        if common.is_under(header.get("cwd"), folders):
            yield file
