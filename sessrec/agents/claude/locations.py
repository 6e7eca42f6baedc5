"""Where Claude Code keeps its own files."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sessrec.base.paths import absolute

_LONGEST_FOLDER_NAME = 200


def config_folder() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def state_file() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"


def _dashes(character: re.Match[str]) -> str:
    # The client replaces each UTF-16 unit, so a character outside the BMP gives two dashes.
    if ord(character[0]) > 0xFFFF:
        return "--"
    return "-"


@cache
def _project_name(folder: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9]", _dashes, str(folder))
    return name[:_LONGEST_FOLDER_NAME]


def is_workflow_journal(path: Path) -> bool:
    """Tell whether this is a workflow's own log, which lies among its subagents' transcripts."""
    return path.match("workflows/*/journal.jsonl")


def subagent_files(transcript: Path) -> list[Path]:
    folder = transcript.parent / transcript.stem / "subagents"
    return sorted(path for path in folder.rglob("*.jsonl") if not is_workflow_journal(path))


def stored_transcripts() -> Iterable[Path]:
    """Yield every session's transcript, and those of subagents whose session's file is gone."""
    yield from config_folder().glob("projects/*/*.jsonl")
    for folder in config_folder().glob("projects/*/*/subagents"):
        transcript = folder.parent.with_name(f"{folder.parent.name}.jsonl")
        if not transcript.exists():
            yield from subagent_files(transcript)


def transcripts_of(session: str) -> Iterable[Path]:
    return config_folder().glob(f"projects/*/{session}.jsonl")


def may_be_under(transcript: Path, folders: list[Path]) -> bool:
    """Guess from its path whether a transcript is of these folders. A look-alike passes too."""
    names = tuple(map(_project_name, folders))
    return any(part.startswith(names) for part in transcript.parts[:-1] if part.startswith("-"))
