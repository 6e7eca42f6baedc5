"""The layers under `[global]`, which go in the user's own settings."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.table import AGENTS, MEMORY_HOST
from sessrec.base.paths import DataFolder
from sessrec.hooks.layers import agent_files, mcp
from sessrec.hooks.layers.agent_files import own_part
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.compare import Scope, plan_files
from sessrec.hooks.planner.findings import obstacle_findings
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import ReceiptFile


def file_of(agent: Agent) -> Path:
    return agent.config_folder() / agent.user_hook_file


def _parts(data: DataFolder, layer: str, agent: Agent, with_memory: bool) -> list[FilePart]:
    file = file_of(agent)
    if layer not in AGENTS:
        return [agent_files.memory_part(data, file)]
    # The launcher can drop an unmanaged folder's events only if it runs in that folder.
    # Hooks that are the same as a repo's own are run once, by an agent that does so.
    flags = [] if agent.folder_variable or agent.runs_equal_hooks_once else ["everywhere"]
    parts = [own_part(data, agent, file, *flags, with_memory=with_memory)]
    if with_memory and agent.memory_events:
        parts.append(agent_files.memory_part(data, file, agent))
    return parts


def plan(data: DataFolder, layers: Sequence[str], force: bool = False) -> Plan:
    """Plan the global layers. Only their files, and those written before, are opened."""
    wanted = Wanted()
    for layer in layers:
        if layer == "mcp":
            wanted.add(mcp.wanted(data))
            continue
        agent = AGENTS.get(layer, MEMORY_HOST.agent)
        wanted.parts += _parts(data, layer, agent, with_memory="memory" in layers)
        obstacles = agent.obstacles(file_of(agent), None)
        wanted.findings += obstacle_findings(layer, obstacles, None)
    receipt_file = ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})
    receipt = receipt_file.load()
    scope = Scope(Path("/"), force=force)
    files = plan_files(wanted.parts, receipt, scope)
    return Plan(scope, receipt_file, receipt, files, wanted.findings)
