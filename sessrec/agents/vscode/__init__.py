"""Copilot Chat in VS Code. sessrec installs no hooks in it, and only imports its past."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Source, Transcripts
from sessrec.agents.vscode import chats, events
from sessrec.base.paths import editor_folders

NAME = "vscode"


def _stored(pattern: str) -> Iterable[Path]:
    for folder in editor_folders("Code", "Code - Insiders", "VSCodium"):
        yield from folder.glob(f"workspaceStorage/*/{pattern}")


def _sessions_in(path: Path) -> list[Source]:
    """Return a file's session, with the folder that its workspace's storage names."""
    for storage in path.parents[1:3]:
        folder = common.read_settings(storage / "workspace.json").get("folder")
        if folder:
            return [Source(path, folder=common.path_of_uri(folder))]
    return [Source(path)]


FORMATS: tuple[Transcripts, ...] = (
    Transcripts(
        agent=NAME,
        suffix=".json",
        reader=chats.ChatReader,
        stored=partial(_stored, "chatSessions/*.json"),
        recognises=chats.is_chat,
        sessions_in=_sessions_in,
        records=chats.requests_in_document,
    ),
    Transcripts(
        agent=NAME,
        suffix=".jsonl",
        reader=chats.ChatReader,
        stored=partial(_stored, "chatSessions/*.jsonl"),
        recognises=chats.is_snapshot,
        sessions_in=_sessions_in,
        records=chats.requests_in_patch_log,
    ),
    Transcripts(
        agent=NAME,
        suffix=".jsonl",
        reader=events.EventReader,
        stored=partial(_stored, "GitHub.copilot-chat/transcripts/*.jsonl"),
        recognises=events.recognises,
        sessions_in=_sessions_in,
        is_resumable=False,
    ),
)
