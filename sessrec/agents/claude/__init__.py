"""Claude Code."""

from sessrec.agents.base import Agent, HookEvent, McpRegistry, MemoryHost, Transcripts
from sessrec.agents.claude import (
    decisions,
    front_matter,
    headless,
    hooks,
    locations,
    settings,
    tools,
    transcript,
)

TRANSCRIPTS = Transcripts(
    agent="claude",
    suffix=".jsonl",
    reader=transcript.ClaudeReader,
    stored=locations.stored_transcripts,
    recognises=transcript.recognises,
    of_session=locations.transcripts_of,
    may_be_under=locations.may_be_under,
    companions=locations.subagent_files,
    is_bookkeeping=locations.is_workflow_journal,
    names_branches=True,
)

AGENT = Agent(
    name="claude",
    hook_file=settings.LOCAL_FILE,
    user_hook_file="settings.json",
    runs_equal_hooks_once=True,
    programs=("claude",),
    config_folder=locations.config_folder,
    in_worktrees="nothing",
    events=(
        HookEvent("SessionStart", wakes=True, greets=True),
        HookEvent("UserPromptSubmit"),
        # Other tools' payloads are mostly file contents, which are never kept.
        HookEvent("PostToolUse", matcher="|".join((*tools.KINDS, *decisions.TOOLS))),
        HookEvent("PostToolUseFailure"),
        HookEvent("Stop", wakes=True),
        HookEvent("StopFailure", wakes=True),
        HookEvent("SubagentStop", wakes=True),
        HookEvent("SessionEnd", wakes=True, is_last=True),
    ),
    known_events=settings.KNOWN_EVENTS,
    session_variable="CLAUDE_CODE_SESSION_ID",
    handler=settings.handler,
    shared_hook_files=(settings.SHARED_FILE,),
    hook_tables=settings.hook_tables,
    hooks_in_skills=front_matter.hook_tables,
    shell="/bin/sh",
    project_variable="CLAUDE_PROJECT_DIR",
    obstacles=settings.obstacles,
    read_hook=hooks.read,
    memory_events=("SessionStart", "Stop", "SessionEnd"),
    keeps_briefing=True,
    mcp=McpRegistry(
        file=locations.state_file,
        table="mcpServers",
        entry=lambda words: {"type": "stdio", "command": words[0], "args": words[1:], "env": {}},
        is_locked_by_a_folder=True,
    ),
    start=lambda prompt: ["claude", prompt],
    resume=lambda session: ["claude", "--resume", session],
    formats=(TRANSCRIPTS,),
)


MEMORY_HOST = MemoryHost(
    agent=AGENT,
    folder=".claude",
    start_event="SessionStart",
    turn_event="Stop",
    end_event="SessionEnd",
    context_limit=10_000,
    context_payload=headless.context_payload,
    program=headless.program,
    arguments=headless.arguments,
    environment=headless.environment,
    read_answer=headless.read_answer,
)
