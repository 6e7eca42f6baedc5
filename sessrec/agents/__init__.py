"""The coding agents that sessrec records. No code outside this package names one."""

from sessrec.agents import claude
from sessrec.agents.base import Agent

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (claude.AGENT,)}

# The agent that the hand-installed recipe was written for, and whose hooks a profile can import.
RECIPE_AGENT = claude.AGENT
MEMORY_HOST = claude.MEMORY_HOST
