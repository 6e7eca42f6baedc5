"""Cursor: the editor and its CLI."""

from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Agent, HookEvent, Transcripts
from sessrec.agents.cursor import hooks, log, store

_HOOK_FILE = ".cursor/hooks.json"

AGENT = Agent(
    name="cursor",
    programs=("cursor", "cursor-agent"),
    config_folder=lambda: Path.home() / ".cursor",
    hook_file=_HOOK_FILE,
    user_hook_file="hooks.json",
    events=(
        HookEvent("beforeSubmitPrompt"),
        HookEvent("postToolUse"),
        HookEvent("postToolUseFailure"),
        HookEvent("afterFileEdit"),
        HookEvent("afterAgentResponse", wakes=True),
        HookEvent("stop", wakes=True),
        HookEvent("sessionEnd", wakes=True, is_last=True),
    ),
    known_events=frozenset(
        """sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure
        beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile
        afterFileEdit afterAgentResponse afterAgentThought subagentStart subagentStop preCompact
        stop""".split()
    ),
    layout="flat",
    handler=lambda command: {"command": command, "timeout": 10},
    hook_tables=lambda top: common.hook_tables([top / _HOOK_FILE, Path.home() / _HOOK_FILE]),
    project_variable="CURSOR_PROJECT_DIR",
    in_projects=True,
    session_variable="CURSOR_CONVERSATION_ID",
    folder_variable="CURSOR_PROJECT_DIR",
    read_hook=hooks.read,
    memory_events=("sessionStart", "stop", "sessionEnd"),
    context_key="additional_context",
    resume=lambda session: ["cursor-agent", "--resume", session],
    formats=(
        # First, since it has the times and the results that a session's log lacks.
        Transcripts(
            agent="cursor",
            suffix=".vscdb",
            reader=store.CursorStoreReader,
            stored=store.stored,
            recognises=store.recognises,
            sessions_in=store.sessions_in,
            records=store.records,
        ),
        Transcripts(
            agent="cursor",
            suffix=".jsonl",
            reader=log.CursorLogReader,
            stored=log.stored,
            recognises=log.recognises,
            of_session=log.stored,
            folder_among=log.folder_among,
            is_resumable=False,
        ),
    ),
)
