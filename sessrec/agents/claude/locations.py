"""Where Claude Code keeps its own files."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.base.paths import absolute

_LONGEST_FOLDER_NAME = 200


def config_folder() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def _dashes(character: re.Match[str]) -> str:
    # The client replaces each UTF-16 unit, so a character outside the BMP gives two dashes.
    if ord(character[0]) > 0xFFFF:
        return "--"
    return "-"


def _project_name(folder: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9]", _dashes, str(folder))
    return name[:_LONGEST_FOLDER_NAME]


def subagent_files(transcript: Path) -> list[Path]:
    folder = transcript.parent / transcript.stem / "subagents"
    return sorted(folder.rglob("*.jsonl"))


def past_transcripts(folders: Iterable[Path]) -> Iterator[Path]:
    """Transcripts of sessions begun in or under `folders`, and maybe in look-alike folders."""
    names = tuple(map(_project_name, folders))
    for project in sorted(config_folder().glob("projects/*")):
        if project.name.startswith(names):
            yield from sorted(project.glob("*.jsonl"))
