"""The table of agents, and the choice of the one that reads a hook's payload."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from sessrec.agents import TITLES, claude
from sessrec.agents.base import Agent
from sessrec.agents.facts import HookReport, Json, Unreadable, string

_NAMES = [name for name in TITLES if name != "vscode"]  # Its chats are only imported.


@cache
def _load(name: str) -> Agent:
    agent: Agent = import_module(f"sessrec.agents.{name}").AGENT
    return agent


class _Agents(Mapping[str, Agent]):
    """The agents by name. Each is imported on first use, since a turn needs only its own."""

    def __getitem__(self, name: str) -> Agent:
        if name not in _NAMES:
            raise KeyError(name)
        return _load(name)

    def __contains__(self, name: object) -> bool:
        return name in _NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


AGENTS: Mapping[str, Agent] = _Agents()
CLAUDE_CODE = claude.AGENT
CLAUDE_TRANSCRIPTS = claude.TRANSCRIPTS
MEMORY_HOST = claude.MEMORY_HOST


def _is_from_copilot(payload: Json) -> bool:
    # Not by COPILOT_CLI, which a real Claude Code started from Copilot's shell inherits.
    if "timestamp" not in payload or "prompt_id" in payload:
        return False
    path = string(payload, "transcript_path")
    return path is None or path.endswith("events.jsonl")


def _sender(source: str, payload: Json) -> str:
    """Name the agent that sent a payload. Copilot CLI and Cursor also run Claude Code's hooks."""
    if source == "claude" and _is_from_copilot(payload):
        return "copilot"
    if source == "claude" and "cursor_version" in payload:
        return "cursor"
    return source


def read_hook(source: str, event: str, payload: Json) -> HookReport:
    """Read the payload that a hook of the layer `source` has received."""
    if source == "generic":
        from sessrec.agents import generic

        return generic.read_named(event, payload)
    if source not in AGENTS:
        raise Unreadable("an unknown source")
    sender = _sender(source, payload)
    report = AGENTS[sender].read_hook(event, payload)
    return report._replace(agent=sender)
