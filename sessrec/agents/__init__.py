"""The coding agents that sessrec records. No code outside this package names one."""

from dataclasses import replace

from sessrec.agents import amp, claude, codex, copilot, cursor, gemini, generic, opencode
from sessrec.agents.base import Agent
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

RECIPE_HOST = claude.RECIPE_HOST
MEMORY_HOST = claude.MEMORY_HOST


def read_hook(source: str, event: str, payload: Json) -> HookReport:
    """Some agents also run another's hooks, so it is the payload that says whose event it is."""
    if source == "generic":
        return generic.read_named(event, payload)
    if source not in AGENTS:
        raise Unreadable("an unknown source")
    borrowed = AGENTS[source] is RECIPE_HOST.agent
    agent = next((one for one in _ALL if borrowed and one.sent(payload)), AGENTS[source])
    return replace(agent.read_hook(event, payload), agent=agent.name)
