"""The layers under `[global]`, which go in the user's own settings."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.agents import AGENTS, MEMORY_HOST
from sessrec.agents.base import Agent
from sessrec.base.paths import DataFolder
from sessrec.layers import memory
from sessrec.layers.agent_files import own_part
from sessrec.planner.apply import Plan
from sessrec.planner.compare import Scope, plan_files
from sessrec.planner.findings import obstacle_findings
from sessrec.planner.parts import FilePart, Wanted
from sessrec.planner.receipt import ReceiptFile


def file_of(agent: Agent) -> Path:
    return agent.config_folder() / agent.user_hook_file


def _part(data: DataFolder, layer: str, agent: Agent, file: Path) -> FilePart:
    if layer not in AGENTS:
        return memory.part(data, file)
    # The launcher can drop an unmanaged folder's events only if it runs in that folder.
    # Hooks that are the same as a repo's own are run once, by an agent that does so.
    if agent.folder_variable or agent.runs_equal_hooks_once:
        return own_part(data, agent, file)
    return own_part(data, agent, file, "everywhere")


def plan(data: DataFolder, layers: Sequence[str], force: bool = False) -> Plan:
    """Only the files of these layers, and those written before, are ever opened."""
    wanted = Wanted()
    for layer in layers:
        agent = AGENTS.get(layer, MEMORY_HOST.agent)
        file = file_of(agent)
        wanted.parts.append(_part(data, layer, agent, file))
        obstacles = agent.obstacles(file, None)
        wanted.findings += obstacle_findings(layer, obstacles, None)
    receipt_file = ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})
    receipt = receipt_file.load()
    scope = Scope(Path("/"), force=force)
    files = plan_files(wanted.parts, receipt, scope)
    return Plan(scope, receipt_file, receipt, files, wanted.findings)
