"""The layers under `[global]`, which go in the user's own settings."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.agents import our_commands
from sessrec.agents.base import Agent
from sessrec.agents.table import AGENTS, MEMORY_HOST
from sessrec.base.paths import DataFolder
from sessrec.config.load import ListedRepo
from sessrec.config.registry import Repo
from sessrec.hooks.layers import agent_files, mcp, ported
from sessrec.hooks.layers.agent_files import own_part
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.compare import Scope, plan_files
from sessrec.hooks.planner.findings import obstacle_findings
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry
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


def _wanted_entries(data: DataFolder, listed: Sequence[ListedRepo], agent: Agent) -> list[Entry]:
    by_file_name: dict[str, ported.Port] = {}
    for repo in listed:
        if repo.checkout and agent.name in repo.global_layers:
            ports = ported.ports(Target(repo.name, repo.checkout, repo, data), agent)
            by_file_name |= {port.file_name: port for port in ports if port.is_everywhere}
    return [port.entry(data) for port in by_file_name.values()]


def _entries_in_use(agent: Agent, synced: Sequence[Repo]) -> list[Entry]:
    """Return the installed entries whose file some repo has."""
    in_use = []
    for entry in json_hooks.entries_in_file(file_of(agent), agent.layout == "flat"):
        file_name = our_commands.runner_file(entry.command)
        if file_name and _is_in_use(file_name, synced):
            in_use.append(entry)
    return in_use


def carried_hooks(
    data: DataFolder, listed: Sequence[ListedRepo], synced: Sequence[Repo]
) -> dict[str, list[Entry]]:
    """Return, by agent, the entries of the ported hooks that belong in the user's own settings.

    An entry stays while any repo has its file. That repo's profile may be broken at the moment, or
    changed and not yet synced, and its guard must go on working.
    """
    written = _receipt_file(data).load().files
    carried = {}
    for agent in AGENTS.values():
        entries = _entries_in_use(agent, synced) if file_of(agent) in written else []
        entries += _wanted_entries(data, listed, agent)
        by_file_name = {our_commands.runner_file(entry.command): entry for entry in entries}
        if entries:
            carried[agent.name] = list(by_file_name.values())
    return carried


def _is_in_use(file_name: str, synced: Sequence[Repo]) -> bool:
    return any(Path(repo.common, ported.HOOKS_FOLDER, file_name).exists() for repo in synced)


def _receipt_file(data: DataFolder) -> ReceiptFile:
    return ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})


def plan(
    data: DataFolder, layers: Sequence[str], carried: dict[str, list[Entry]], force: bool = False
) -> Plan:
    """Plan the global layers. Only their files, and those written before, are opened."""
    wanted = Wanted()
    for layer in layers:
        if layer == "mcp":
            wanted.add(mcp.wanted(data, layers))
            continue
        agent = AGENTS.get(layer, MEMORY_HOST.agent)
        wanted.parts += _parts(data, layer, agent, with_memory="memory" in layers)
        obstacles = agent.obstacles(file_of(agent), None)
        wanted.findings += obstacle_findings(layer, obstacles, None)
    for name, entries in carried.items():
        agent = AGENTS[name]
        wanted.parts.append(agent_files.ported_part(agent, file_of(agent), entries))
        wanted.findings += obstacle_findings("hooks", agent.obstacles(file_of(agent), None), None)
    receipt_file = _receipt_file(data)
    receipt = receipt_file.load()
    scope = Scope(Path("/"), force=force)
    files = plan_files(wanted.parts, receipt, scope)
    return Plan(scope, receipt_file, receipt, files, wanted.findings)
