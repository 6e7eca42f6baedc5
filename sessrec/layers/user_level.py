"""The layers under `[global]`, which go in the user's own settings."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.agents import AGENTS, MEMORY_HOST
from sessrec.agents.base import Agent
from sessrec.layers import memory
from sessrec.layers.agent_files import own_piece
from sessrec.layers.apply import Plan
from sessrec.layers.pieces import Wanted, obstacle_findings
from sessrec.layers.planner import Scope, plan_files
from sessrec.layers.receipt import ReceiptFile
from sessrec.paths import DataFolder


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
        piece = (
            own_piece(data, agent, file, *flags) if layer in AGENTS else memory.piece(data, file)
        )
        wanted.add(Wanted([piece], obstacle_findings(layer, agent.obstacles(file, None), None)))
    receipt_file = ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})
    receipt, scope = receipt_file.load(), Scope(Path("/"), force=force)
    return Plan(
        scope, receipt_file, receipt, plan_files(wanted.pieces, receipt, scope), wanted.findings
    )
