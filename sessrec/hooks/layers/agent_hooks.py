"""Each agent's layer in a repo, and the user's own hooks for that agent."""

from dataclasses import replace
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.common import read_commented_settings
from sessrec.agents.facts import table
from sessrec.agents.table import AGENTS, CLAUDE_CODE, MEMORY_HOST
from sessrec.base.files import read_exactly
from sessrec.base.formats import WHOLE
from sessrec.base.paths import is_inside
from sessrec.config import projects
from sessrec.config.models import Hook
from sessrec.hooks.layers import agent_files, hook_lines, ported, scripts, user_level
from sessrec.hooks.layers.agent_files import own_part, ported_part
from sessrec.hooks.layers.ported import Port
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding, obstacle_findings
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry, ported_key
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt
from sessrec.shell import needs


def _has_memory(target: Target) -> bool:
    return "memory" in (*target.layers, *target.global_layers)


def _gets_memory_hooks(target: Target, agent: Agent) -> bool:
    if agent is MEMORY_HOST.agent:
        return "memory" in target.layers
    is_recorded = agent.name in (*target.layers, *target.global_layers)
    has_them_globally = {agent.name, "memory"}.issubset(target.global_layers)
    return (
        bool(agent.memory_events) and is_recorded and _has_memory(target) and not has_them_globally
    )


def _layers_in_hook_file(target: Target, agent: Agent) -> list[str]:
    layers = []
    # Global hooks stand in for the repo's, or each event would come twice.
    has_a_stand_in = agent.name in target.global_layers and not agent.runs_equal_hooks_once
    if agent.name in target.layers and not has_a_stand_in:
        layers.append(agent.name)
    if any(not port.is_everywhere for port in ported.ports(target, agent)):
        layers.append("hooks")
    if _gets_memory_hooks(target, agent):
        layers.append("memory")
    return layers


def _worktree_tops(target: Target) -> list[Path]:
    """Return the tops of the linked worktrees, and the spare folder that fills future ones."""
    return [*(checkout.top for checkout in target.other_checkouts), scripts.spare_folder(target)]


def _folders(target: Target, agent: Agent) -> list[Path]:
    """Return the folders that need the hook file, so the agent finds it wherever it starts."""
    tops = [target.home.top]
    # A bare repo has no main checkout for its worktrees to fall back on.
    if agent.in_worktrees == "file" or not target.has_main_checkout:
        tops += _worktree_tops(target)
    globs = []
    if target.listed and agent.in_projects:
        globs = list(target.listed.options.projects)
        globs += [glob for hook in target.hooks_for(agent.name) for glob in hook.projects]
    folders = []
    for top in tops:
        model = target.home.top if top == scripts.spare_folder(target) else top
        folders += [top, *(top / project for project in sorted(projects.on_disk(model, globs)))]
    return folders


def _marker_parts(target: Target, agent: Agent) -> list[FilePart]:
    """Return a marker file for each worktree, which keeps the agent's folder there.

    With that folder present, the agent uses the main checkout's hooks and their approvals.
    """
    if agent.in_worktrees != "folder" or not target.has_main_checkout:
        return []
    text = f"This folder makes {agent.title} use the main checkout's hooks here.\n"
    layer = agent.name if agent.name in target.layers else "hooks"
    markers = [(top / agent.hook_file).with_name("sessrec.txt") for top in _worktree_tops(target)]
    return [FilePart(layer, marker, "own-file", {WHOLE: text}) for marker in markers]


def _own_entries(target: Target, agent: Agent, receipt: Receipt) -> list[Entry]:
    """Return the entries in this repo's settings, apart from those that sessrec ported."""
    own = []
    for name in (agent.hook_file, *agent.shared_hook_files):
        file = target.home.top / name
        record = receipt.files.get(file)
        ours = set().union(*record.items.values()) if record else set()
        hooks = table(read_commented_settings(file), "hooks")
        entries = json_hooks.entries_of(hooks, agent.layout == "flat")
        own += [entry for entry in entries if ported_key(entry) not in ours]
    return own


def lines_that_need_copies(target: Target, receipt: Receipt) -> list[str]:
    """Return the commands of the repo's own hooks that run a script which sessrec put there."""
    copies = {each.to for each in target.scripts if target.home.top / each.to in receipt.files}
    if not copies:
        return []
    return [
        entry.command
        for agent in AGENTS.values()
        if not agent.plugin
        for entry in _own_entries(target, agent, receipt)
        if any(script.path in copies for script in needs.scripts_run_by(entry.command))
    ]


def _runs_the_profiles_scripts(target: Target, hook: Hook) -> bool:
    """Tell whether the repo's own files are the very scripts that the profile has for a hook."""
    paths = {script.path for script in needs.scripts_run_by(hook_lines.shell_line(hook))}
    scripts = [script for script in target.scripts if script.to in paths]
    return all(read_exactly(target.home.top / each.to) in (None, each.text) for each in scripts)


def _ports(target: Target, agent: Agent, receipt: Receipt) -> list[Port]:
    """Return the hooks to port for an agent. One that the repo already has stays the repo's."""
    ports = ported.ports(target, agent)
    in_place = set(map(ported_key, _own_entries(target, agent, receipt))) if ports else set()
    return [
        port
        for port in ports
        if port.is_translated
        or ported_key(port.as_written()) not in in_place
        or not _runs_the_profiles_scripts(target, port.hook)
    ]


def _making_global(agent: Agent) -> str:
    return f'sessrec sync  # after adding "{agent.name}" to `layers` in [global]'


def _is_left_to_the_team(target: Target, agent: Agent, file: Path) -> bool:
    """Tell whether git tracks this hook file and the user does not have its agent."""
    if agent is CLAUDE_CODE or not target.is_tracked(file):
        return False
    return not agent.is_on_this_machine()


def _own_parts(target: Target, agent: Agent, file: Path) -> list[FilePart]:
    part = own_part(target.data, agent, file, with_memory=_has_memory(target))
    if agent is CLAUDE_CODE:
        return [part]
    if _is_left_to_the_team(target, agent, file):
        return []
    return [replace(part, by_hand=_making_global(agent))]


def _parts(target: Target, agent: Agent, layers: list[str], ports: list[Port]) -> list[FilePart]:
    parts = _marker_parts(target, agent)
    entries = [port.entry(target.data) for port in ports if not port.is_everywhere]
    for folder in _folders(target, agent):
        file = folder / agent.hook_file
        if agent.name in layers:
            parts += _own_parts(target, agent, file)
        if "hooks" in layers and not _is_left_to_the_team(target, agent, file):
            part = ported_part(agent, file, entries)
            parts.append(replace(part, by_hand=_making_global(agent)))
        if "memory" in layers and not _is_left_to_the_team(target, agent, file):
            parts.append(agent_files.memory_part(target.data, file, agent))
    return parts


def _findings(target: Target, agent: Agent, layers: list[str]) -> list[Finding]:
    top = target.home.top
    findings = []
    if agent is CLAUDE_CODE or agent.is_on_this_machine():
        obstacles = agent.obstacles(top / agent.hook_file, top)
        for layer in layers:
            findings += obstacle_findings(layer, obstacles, top)
    if agent is MEMORY_HOST.agent and "memory" in layers and "memory" not in target.global_layers:
        findings += agent_files.old_memory_hook_findings(user_level.file_of(agent))
    if agent.name not in layers:
        return findings
    if agent.in_worktrees == "nothing" and not target.has_main_checkout:
        note = f"a bare repo: start {agent.title} at a worktree's top"
        findings.append(Finding(agent.name, "ok", note))
    return findings


def _lost_in_subfolders(agent: Agent, ports: list[Port]) -> list[Finding]:
    """Report translated hooks that act in any subfolder at their source, but not in this agent."""
    is_lost = agent.in_projects and any(p.is_translated and not p.is_everywhere for p in ports)
    if not is_lost or not agent.is_on_this_machine():
        return []
    detail = f"{agent.title} runs none of the ported hooks when it is started in a subfolder"
    return [Finding("hooks", "shadowed", detail, _making_global(agent), external=True)]


def _switched_off_here(target: Target, agent: Agent, layer: str) -> list[Finding]:
    """Report settings in this repo that turn off the hooks in the user's own settings."""
    top = target.home.top
    obstacles = agent.obstacles(user_level.file_of(agent), top)
    here = [each for each in obstacles if each.state == "shadowed" and is_inside(each.file, top)]
    return obstacle_findings(layer, here, top)


def wanted(target: Target, receipt: Receipt) -> Wanted:
    """Return the parts of every agent's files in a repo: recording, ported and memory hooks."""
    result = Wanted()
    # Our entries in this file go when they aren't wanted, even if the receipt is lost.
    host_file = target.home.top / CLAUDE_CODE.hook_file
    for layer in (CLAUDE_CODE.name, "memory"):
        result.parts.append(FilePart(layer, host_file, "launcher-entries", {}))
    for agent in AGENTS.values():
        layers = _layers_in_hook_file(target, agent)
        ports = _ports(target, agent, receipt)
        # First, so that no entry is ever there without its file.
        result.parts[:0] = [port.file(target) for port in ports if port.hook.type == "command"]
        result.findings += _lost_in_subfolders(agent, ports)
        if layers:
            result.parts += _parts(target, agent, layers, ports)
            result.findings += _findings(target, agent, layers)
        if agent.name in target.global_layers:
            result.findings += _switched_off_here(target, agent, agent.name)
        if any(port.is_everywhere for port in ports):
            result.findings += _switched_off_here(target, agent, "hooks")
    return result
