"""OpenAI's Codex CLI."""

from sessrec.agents import common
from sessrec.agents.base import Agent, HookEvent, Transcripts
from sessrec.agents.codex import transcript, trust
from sessrec.agents.facts import Fact, HookReport, Json, Kind, string, table


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    tool = string(payload, "tool_name")
    given = string(table(payload, "tool_input"), "command") or ""
    if event == "UserPromptSubmit":
        return [Fact(Kind.PROMPT, session, text=common.required(payload, "prompt"))]
    if event == "PostToolUse" and tool == "Bash":
        # Only the transcript has the exit code.
        return [
            common.command_fact(session, tool, given, None, string(payload, "tool_response") or "")
        ]
    if event == "PostToolUse" and tool == "apply_patch":
        return [common.edit_fact(session, tool, path) for path in common.patched_paths(given)]
    if event == "PostToolUse" and tool == "spawn_agent":
        spawned = common.decoded(payload.get("tool_response"))
        task = string(table(payload, "tool_input"), "message")
        fact = common.subagent_fact(session, tool, string(spawned, "nickname"), task)
        fact.launched = string(spawned, "agent_id")
        return [fact]
    return (
        common.ending(session, string(payload, "last_assistant_message")) if event == "Stop" else []
    )


def _read_hook(event: str, payload: Json) -> HookReport:
    session, cwd = common.required(payload, "session_id"), string(payload, "cwd")
    turn, call = string(payload, "turn_id"), string(payload, "tool_use_id")
    subagent = string(payload, "agent_id")
    found = common.by_subagent(_facts(session, event, payload), subagent)
    # A subagent's events have the parent's session, but turn ids of their own.
    facts = common.placed(found, None if subagent else turn, cwd, call and f"{turn}:{call}")
    return HookReport(
        session, cwd, tuple(filter(None, [string(payload, "transcript_path")])), facts
    )


AGENT = Agent(
    name="codex",
    title="Codex",
    programs=("codex",),
    config_folder=trust.config_folder,
    hook_file=".codex/hooks.json",
    user_hook_file="hooks.json",
    events=(
        HookEvent("SessionStart", wakes=True),
        HookEvent("UserPromptSubmit"),
        HookEvent("PostToolUse"),
        HookEvent("Stop", wakes=True),
        HookEvent("SessionEnd", wakes=True),
    ),
    known_events=frozenset(
        """SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd PermissionRequest
        PreCompact PostCompact SubagentStart SubagentStop Interrupt""".split()
    ),
    # Codex trusts an entry by its hash, so any change here makes every user approve it again.
    # 3 seconds is the most that SessionEnd takes without a warning.
    handler=lambda command: {"type": "command", "command": command, "timeout": 3},
    in_worktrees="folder",
    session_variable="CODEX_THREAD_ID",
    obstacles=trust.obstacles,
    read_hook=_read_hook,
    transcripts=Transcripts(transcript.Reader, transcript.past, transcript.opens_with),
)
