"""GitHub Copilot CLI. It also runs Claude Code's hooks, with its own fields under other names."""

import hashlib
import re
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Agent, HookEvent, Obstacle, Transcripts
from sessrec.agents.copilot import transcript
from sessrec.agents.copilot.transcript import config_folder
from sessrec.agents.facts import Fact, HookReport, Json, Kind, string, table
from sessrec.base.paths import real

_BORROWED_EVENTS = {
    "UserPromptSubmit": "userPromptSubmitted",
    "PostToolUse": "postToolUse",
    "PostToolUseFailure": "postToolUseFailure",
    "Stop": "agentStop",
}
_BORROWED_TOOLS = {"Bash": "bash", "Write": "create", "Edit": "edit", "Agent": "task"}
# The client sends these through the prompt's hook, with nothing else to tell them by.
_MACHINE_TEXT = ("<system_notification>", "You have not yet marked the task as complete")


def _sent(payload: Json) -> bool:
    # Not by COPILOT_CLI, which a real Claude Code started from Copilot's shell inherits.
    path = string(payload, "transcript_path") or "events.jsonl"
    return "timestamp" in payload and "prompt_id" not in payload and path.endswith("events.jsonl")


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    if event == "userPromptSubmitted":
        prompt = common.required(payload, "prompt")
        return [] if prompt.startswith(_MACHINE_TEXT) else [Fact(Kind.PROMPT, session, text=prompt)]
    if event in ("postToolUse", "postToolUseFailure"):
        tool = common.required(payload, "toolName", "tool_name")
        result = table(payload, "toolResult") or table(payload, "tool_result")
        output = string(result, "textResultForLlm") or string(result, "text_result_for_llm") or ""
        succeeded = (result.get("resultType") or result.get("result_type")) == "success"
        error = None if succeeded else string(payload, "error") or output or "failed"
        arguments = payload.get("toolArgs", payload.get("tool_input"))
        return transcript.call(session, _BORROWED_TOOLS.get(tool, tool), arguments, output, error)
    return common.ending(session, None) if event == "agentStop" else []


def _read_hook(event: str, payload: Json) -> HookReport:
    sender, cwd = common.required(payload, "sessionId", "session_id"), string(payload, "cwd")
    parent = string(payload, "parentAgentId") or string(payload, "parent_agent_id")
    session, subagent = parent or sender, sender if parent not in (None, sender) else None
    event = _BORROWED_EVENTS.get(event, event)
    facts = common.placed(common.by_subagent(_facts(session, event, payload), subagent), None, cwd)
    # Only a turn's end names the transcript, and a killed client never gets that far.
    usual = config_folder() / "session-state" / re.sub(r"[^\w-]", "", session) / "events.jsonl"
    path = string(payload, "transcriptPath") or string(payload, "transcript_path") or str(usual)
    # Both kinds of hook get the same millisecond, one as a number and one as a date.
    stamp = payload.get("timestamp")
    millisecond = (
        stamp if isinstance(stamp, int) else (common.nanoseconds(str(stamp)) or 0) // 10**6
    )
    texts = hashlib.sha256(repr([fact.text for fact in facts]).encode()).hexdigest()
    identity = f"{sender} {event} {millisecond} {texts}" if millisecond else None
    return HookReport(session, cwd, (path,), facts, identity=identity)


def _obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    settings = (
        common.read_settings(config_folder() / name, comments=True)
        for name in ("config.json", "settings.json")
    )
    lists = [one.get("trustedFolders") or one.get("trusted_folders") for one in settings]
    trusted = [real(str(path)) for paths in lists if isinstance(paths, list) for path in paths]
    if folder is None or any(map(folder.is_relative_to, trusted)):
        return []
    problem = "Copilot CLI skips the hooks of a folder that it does not trust"
    return [
        Obstacle("unapproved", folder, problem, "trust the folder for future sessions", "copilot")
    ]


AGENT = Agent(
    name="copilot",
    title="Copilot CLI",
    programs=("copilot",),
    config_folder=config_folder,
    hook_file=".github/hooks/sessrec.json",
    user_hook_file="hooks/sessrec.json",
    events=(
        HookEvent("userPromptSubmitted"),
        HookEvent("postToolUse"),
        HookEvent("postToolUseFailure"),
        HookEvent("agentStop", wakes=True),
        HookEvent("sessionEnd", wakes=True),
    ),
    known_events=frozenset(
        """sessionStart sessionEnd userPromptSubmitted preToolUse postToolUse postToolUseFailure
        agentStop errorOccurred preCompact subagentStart subagentStop permissionRequest
        notification""".split()
    ),
    layout="flat",
    handler=lambda command: {"type": "command", "bash": command, "timeoutSec": 10},
    session_variable="COPILOT_AGENT_SESSION_ID",
    obstacles=_obstacles,
    sent=_sent,
    read_hook=_read_hook,
    transcripts=Transcripts(transcript.Reader, transcript.past, transcript.opens_with),
)
