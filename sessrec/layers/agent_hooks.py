"""Each agent's layer in a repo, and the user's own hooks for that agent."""

from dataclasses import replace
from pathlib import Path

from sessrec.agents import AGENTS, MEMORY_HOST, RECIPE_HOST
from sessrec.agents.base import Agent
from sessrec.config import projects
from sessrec.layers import memory, recipe, user_level
from sessrec.layers.agent_files import own_part, ported_part
from sessrec.layers.target import Target
from sessrec.planner.findings import Finding, obstacle_findings
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart, Wanted


def _layers_in_hook_file(target: Target, agent: Agent) -> list[str]:
    layers = []
    # Global hooks stand in for the repo's, or each event would come twice.
    if agent.name in target.layers and agent.name not in target.global_layers:
        layers.append(agent.name)
    if target.hooks_for(agent.name):
        layers.append("hooks")
    if agent is MEMORY_HOST.agent and "memory" in target.layers:
        layers.append("memory")
    return layers


def _folders(target: Target, agent: Agent) -> list[Path]:
    """Those that need the hook file, for the agent to see it wherever it is started."""
    checkouts = [target.home]
    # A bare repo has no main checkout for its worktrees to fall back on.
    if agent.in_worktrees == "file" or not target.has_main_checkout:
        checkouts = target.checkouts
    globs = []
    if target.listed and agent.in_projects:
        globs = target.listed.options.projects
    folders = []
    for checkout in checkouts:
        folders.append(checkout.top)
        for project in sorted(projects.on_disk(checkout.top, globs)):
            folders.append(checkout.top / project)
    return folders


def _marker_parts(target: Target, agent: Agent) -> list[FilePart]:
    """With the folder there, a worktree gets the main checkout's hooks, approvals and all."""
    if agent.in_worktrees != "folder" or not target.has_main_checkout:
        return []
    text = f"This folder makes {agent.title} use the main checkout's hooks here.\n"
    parts = []
    for checkout in target.other_checkouts:
        marker = (checkout.top / agent.hook_file).with_name("sessrec.txt")
        parts.append(FilePart(agent.name, marker, "own-file", {WHOLE: text}))
    return parts


def _own_parts(target: Target, agent: Agent, file: Path) -> list[FilePart]:
    part = own_part(target.data, agent, file)
    if agent is RECIPE_HOST.agent:
        return [replace(part, replaces_recipe=recipe.without_agent_hooks)]
    if target.is_tracked(file) and not agent.is_on_this_machine():
        return []
    by_hand = f'sessrec sync  # after adding "{agent.name}" to `layers` in [global]'
    return [replace(part, by_hand=by_hand)]


def _parts(target: Target, agent: Agent, layers: list[str]) -> list[FilePart]:
    parts = []
    if agent.name in layers:
        parts += _marker_parts(target, agent)
    for folder in _folders(target, agent):
        file = folder / agent.hook_file
        if agent.name in layers:
            parts += _own_parts(target, agent, file)
        if "hooks" in layers:
            parts.append(ported_part(agent, file, target.hooks_for(agent.name)))
        if "memory" in layers:
            parts.append(memory.part(target.data, file))
    return parts


def _findings(target: Target, agent: Agent, layers: list[str]) -> list[Finding]:
    top = target.home.top
    findings = []
    if agent is RECIPE_HOST.agent or agent.is_on_this_machine():
        obstacles = agent.obstacles(top / agent.hook_file, top)
        for layer in layers:
            findings += obstacle_findings(layer, obstacles, top)
    if "memory" in layers and "memory" not in target.global_layers:
        findings += memory.beside_old_hook(user_level.file_of(agent))
    if agent.name not in layers:
        return findings
    if agent is RECIPE_HOST.agent:
        findings += recipe.in_shared_settings(top)
    if agent.in_worktrees == "nothing" and not target.has_main_checkout:
        note = f"a bare repo: start {agent.title} at a worktree's top, and sync after adding one"
        findings.append(Finding(agent.name, "ok", note))
    return findings


def wanted(target: Target) -> Wanted:
    result = Wanted()
    # Our entries in this file go when they aren't wanted, even if the receipt is lost.
    host_file = target.home.top / RECIPE_HOST.agent.hook_file
    for layer in (RECIPE_HOST.agent.name, "memory"):
        result.parts.append(FilePart(layer, host_file, "launcher-entries", {}))
    for agent in AGENTS.values():
        layers = _layers_in_hook_file(target, agent)
        if layers:
            result.parts += _parts(target, agent, layers)
            result.findings += _findings(target, agent, layers)
    return result
