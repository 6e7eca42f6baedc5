"""The table of agents. It is slow to import, so commands that only read the record avoid it."""

from dataclasses import replace

from sessrec.agents import amp, claude, codex, copilot, cursor, gemini, generic, opencode, vscode
from sessrec.agents.base import Agent, Transcripts
from sessrec.agents.facts import HookReport, Json, Unreadable

_ALL = (
    claude.AGENT,
    codex.AGENT,
    gemini.AGENT,
    copilot.AGENT,
    opencode.AGENT,
    cursor.AGENT,
    amp.AGENT,
)
AGENTS: dict[str, Agent] = {agent.name: agent for agent in _ALL}

# VS Code's come first, since its event files look like Copilot CLI's.
FORMATS: tuple[Transcripts, ...] = sum((agent.formats for agent in _ALL), vscode.FORMATS)
CLAUDE_CODE = claude.AGENT
CLAUDE_TRANSCRIPTS = claude.TRANSCRIPTS
MEMORY_HOST = claude.MEMORY_HOST


def _sender(hook_owner: Agent, payload: Json) -> Agent:
    """Return the agent that sent a payload. Some agents also run Claude Code's hooks."""
    if hook_owner is CLAUDE_CODE:
        for agent in _ALL:
            if agent.sent(payload):
                return agent
    return hook_owner


def read_hook(source: str, event: str, payload: Json) -> HookReport:
    if source == "generic":
        return generic.read_named(event, payload)
    if source not in AGENTS:
        raise Unreadable("an unknown source")
    agent = _sender(AGENTS[source], payload)
    report = agent.read_hook(event, payload)
    return replace(report, agent=agent.name)
