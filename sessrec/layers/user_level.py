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
from sessrec.planner.parts import Wanted
from sessrec.planner.receipt import ReceiptFile


def file_of(agent: Agent) -> Path:
    return agent.config_folder() / (agent.user_hook_file or "settings.json")


def plan(data: DataFolder, layers: Sequence[str], force: bool = False) -> Plan:
    """Only the files of these layers, and those written before, are ever opened."""
    wanted = Wanted()
    for layer in layers:
        agent = AGENTS.get(layer, MEMORY_HOST.agent)
        file = file_of(agent)
        # The launcher can drop an unmanaged folder's events only if it runs in that folder.
        flags = () if agent.folder_variable else ("everywhere",)
        part = own_part(data, agent, file, *flags) if layer in AGENTS else memory.part(data, file)
        wanted.add(Wanted([part], obstacle_findings(layer, agent.obstacles(file, None), None)))
    receipt_file = ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})
    receipt, scope = receipt_file.load(), Scope(Path("/"), force=force)
    return Plan(
        scope, receipt_file, receipt, plan_files(wanted.parts, receipt, scope), wanted.findings
    )
