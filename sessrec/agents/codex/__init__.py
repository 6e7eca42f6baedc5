"""OpenAI's Codex CLI."""

from sessrec.agents.base import Agent, HookEvent, McpRegistry, Transcripts
from sessrec.agents.codex import hooks, legacy, locations, transcript, trust

AGENT = Agent(
    name="codex",
    programs=("codex",),
    config_folder=locations.config_folder,
    hook_file=".codex/hooks.json",
    user_hook_file="hooks.json",
    events=(
        HookEvent("SessionStart", wakes=True),
        HookEvent("UserPromptSubmit"),
        HookEvent("PostToolUse"),
        HookEvent("Stop", wakes=True),
        HookEvent("SessionEnd", wakes=True, is_last=True),
    ),
    known_events=frozenset(
        """SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd PermissionRequest
        PreCompact PostCompact SubagentStart SubagentStop Interrupt""".split()
    ),
    # Codex trusts an entry by its hash, so any change here makes every user approve it again.
    # 3 seconds is the most that SessionEnd takes without a warning.
    handler=lambda command: {"type": "command", "command": command, "timeout": 3},
    hook_tables=trust.hook_tables,
    in_worktrees="folder",
    session_variable="CODEX_THREAD_ID",
    obstacles=trust.obstacles,
    read_hook=hooks.read,
    memory_events=("SessionStart", "Stop", "SessionEnd"),
    keeps_briefing=True,
    mcp=McpRegistry(lambda: locations.config_folder() / "config.toml", "mcp_servers"),
    start=lambda prompt: ["codex", prompt],
    own_environment=("--no-daemon",),  # Else hooks run in a server that all sessions share.
    resume=lambda session: ["codex", "resume", session],
    formats=(
        Transcripts(
            agent="codex",
            suffix=".jsonl",
            reader=legacy.AnyRolloutReader,
            stored=locations.stored_transcripts,
            recognises=transcript.recognises,
            sessions_in=locations.sessions_in,
            of_session=locations.transcripts_of,
        ),
    ),
)
