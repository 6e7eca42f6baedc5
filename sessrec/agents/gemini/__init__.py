"""Gemini CLI. It turns git's hooks off, so its commits come from the reflog."""

from functools import partial

from sessrec.agents.base import Agent, HookEvent, McpRegistry, Transcripts
from sessrec.agents.gemini import hooks, locations, transcript, trust

_LINES = Transcripts(
    agent="gemini",
    suffix=".jsonl",
    reader=transcript.GeminiReader,
    stored=partial(locations.stored_transcripts, ".jsonl"),
    recognises=transcript.recognises,
    sessions_in=locations.sessions_in,
    companions=locations.subagent_files,
    folder_among=locations.folder_among,
)
# Before 0.39.
_DOCUMENTS = _LINES._replace(
    suffix=".json",
    stored=partial(locations.stored_transcripts, ".json"),
    recognises=lambda record: "projectHash" in record and "messages" in record,
    records=transcript.records_of_document,
    companions=lambda path: [],
)

AGENT = Agent(
    name="gemini",
    programs=("gemini",),
    config_folder=locations.config_folder,
    hook_file=".gemini/settings.json",
    user_hook_file="settings.json",
    events=(
        HookEvent("BeforeAgent"),
        HookEvent("AfterTool"),
        HookEvent("AfterAgent", wakes=True),
        HookEvent("SessionEnd", wakes=True, is_last=True),
    ),
    known_events=frozenset(
        """SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool BeforeModel
        AfterModel BeforeToolSelection PreCompress Notification""".split()
    ),
    handler=lambda command: {"type": "command", "command": command, "timeout": 10_000},  # In ms.
    hook_tables=trust.hook_tables,
    timeouts_per_second=1000,
    project_variable="GEMINI_PROJECT_DIR",
    runs_git_hooks=False,
    in_projects=True,
    obstacles=trust.obstacles,
    read_hook=hooks.read,
    memory_events=("SessionStart", "AfterAgent", "SessionEnd"),
    # It puts a start-up hook's text before the prompt, and a resume then drops that whole message.
    briefing_event="BeforeAgent",
    keeps_briefing=True,
    mcp=McpRegistry(lambda: locations.config_folder() / "settings.json", "mcpServers"),
    start=lambda prompt: ["gemini", "--prompt-interactive", prompt],
    resume=lambda session: ["gemini", "--resume", session],
    formats=(_DOCUMENTS, _LINES),
)
