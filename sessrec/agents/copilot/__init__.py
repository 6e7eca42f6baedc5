"""GitHub Copilot CLI. It also runs Claude Code's hooks, with its own fields under other names."""

from sessrec.agents.base import Agent, HookEvent, McpRegistry, Transcripts
from sessrec.agents.copilot import hooks, locations, transcript, trust

AGENT = Agent(
    name="copilot",
    programs=("copilot",),
    config_folder=locations.config_folder,
    hook_file=".github/hooks/sessrec.json",
    user_hook_file="hooks/sessrec.json",
    events=(
        HookEvent("userPromptSubmitted"),
        HookEvent("postToolUse"),
        HookEvent("postToolUseFailure"),
        HookEvent("agentStop", wakes=True),
        HookEvent("sessionEnd", wakes=True, is_last=True),
    ),
    known_events=frozenset(
        """sessionStart sessionEnd userPromptSubmitted preToolUse postToolUse postToolUseFailure
        agentStop errorOccurred preCompact subagentStart subagentStop permissionRequest
        notification""".split()
    ),
    layout="flat",
    handler=lambda command: {"type": "command", "bash": command, "timeoutSec": 10},
    hook_tables=trust.hook_tables,
    command_key="bash",
    timeout_key="timeoutSec",
    project_variable="COPILOT_PROJECT_DIR",
    session_variable="COPILOT_AGENT_SESSION_ID",
    obstacles=trust.obstacles,
    read_hook=hooks.read,
    memory_events=("sessionStart", "agentStop", "sessionEnd"),
    context_key="additionalContext",
    mcp=McpRegistry(
        file=lambda: locations.config_folder() / "mcp-config.json",
        table="mcpServers",
        # `tools` filters what is offered. It grants nothing.
        entry=lambda words: {
            "type": "local",
            "command": words[0],
            "args": words[1:],
            "tools": ["*"],
        },
    ),
    start=lambda prompt: ["copilot", "--interactive", prompt],
    resume=lambda session: ["copilot", f"--resume={session}"],
    formats=(
        Transcripts(
            agent="copilot",
            suffix=".jsonl",
            reader=transcript.CopilotReader,
            stored=locations.stored_transcripts,
            recognises=transcript.recognises,
            sessions_in=locations.sessions_in,
            of_session=lambda session: [locations.usual_transcript(session)],
        ),
    ),
)
