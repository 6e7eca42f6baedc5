"""Gemini CLI. It turns git's hooks off, so its commits come from the reflog."""

from sessrec.agents.base import Agent, HookEvent, Transcripts
from sessrec.agents.gemini import hooks, locations, transcript, trust

AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    programs=("gemini",),
    config_folder=locations.config_folder,
    hook_file=".gemini/settings.json",
    user_hook_file="settings.json",
    events=(
        HookEvent("BeforeAgent"),
        HookEvent("AfterTool"),
        HookEvent("AfterAgent", wakes=True),
        HookEvent("SessionEnd", wakes=True),
    ),
    known_events=frozenset(
        """SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool BeforeModel
        AfterModel BeforeToolSelection PreCompress Notification""".split()
    ),
    handler=lambda command: {"type": "command", "command": command, "timeout": 10_000},  # In ms.
    hook_tables=trust.hook_tables,
    timeouts_per_second=1000,
    project_variable="GEMINI_PROJECT_DIR",
    fills_in_variables=True,
    runs_git_hooks=False,
    in_projects=True,
    obstacles=trust.obstacles,
    read_hook=hooks.read,
    transcripts=Transcripts(
        reader=transcript.GeminiReader,
        stored=locations.stored_transcripts,
        began_in=locations.began_in,
        opens_with=transcript.opens_with,
        companions=locations.subagent_files,
    ),
)
