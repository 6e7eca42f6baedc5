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


def _folders(target: Target, agent: Agent) -> list[Path]:
    """Those that need the hook file, for the agent to see it wherever it is started."""
    # A bare repo has no main checkout for its worktrees to fall back on.
    each = agent.in_worktrees == "file" or not target.has_main_checkout
    tops = [checkout.top for checkout in target.checkouts] if each else [target.home.top]
    globs = target.listed.options.projects if target.listed and agent.in_projects else []
    return [
        folder
        for top in tops
        for folder in (top, *(top / p for p in sorted(projects.on_disk(top, globs))))
    ]


def _markers(target: Target, agent: Agent) -> list[FilePart]:
    """With the folder there, a worktree gets the main checkout's hooks, approvals and all."""
    linked = (
        target.checkouts[1:] if agent.in_worktrees == "folder" and target.has_main_checkout else []
    )
    text = f"This folder makes {agent.title} use the main checkout's hooks here.\n"
    files = ((checkout.top / agent.hook_file).with_name("sessrec.txt") for checkout in linked)
    return [FilePart(agent.name, file, "own-file", {WHOLE: text}) for file in files]


def _own(target: Target, agent: Agent, file: Path) -> list[FilePart]:
    part = own_part(target.data, agent, file)
    if agent is RECIPE_HOST.agent:
        return [replace(part, replaces_recipe=recipe.without_agent_hooks)]
    if target.is_tracked(file) and not agent.is_on_this_machine():
        return []
    by_hand = f'sessrec sync  # after adding "{agent.name}" to `layers` in [global]'
    return [replace(part, by_hand=by_hand)]


def _for_agent(target: Target, agent: Agent) -> Wanted:
    # Global hooks stand in for the repo's, or each event would come twice.
    everywhere = target.listed is not None and agent.name in target.listed.global_layers
    on, hooks = agent.name in target.layers and not everywhere, target.hooks_for(agent.name)
    remembers = agent is MEMORY_HOST.agent and "memory" in target.layers
    in_file = {agent.name: on, "hooks": hooks, "memory": remembers}
    layers = [layer for layer, needed in in_file.items() if needed]
    wanted = Wanted(_markers(target, agent) if on else [])
    for folder in _folders(target, agent) if layers else ():
        file = folder / agent.hook_file
        wanted.parts += _own(target, agent, file) if on else []
        wanted.parts += [ported_part(agent, file, hooks)] if hooks else []
        wanted.parts += [memory.part(target.data, file)] if remembers else []
    top = target.home.top
    if layers and (agent is RECIPE_HOST.agent or agent.is_on_this_machine()):
        obstacles = agent.obstacles(top / agent.hook_file, top)
        wanted.findings += [f for layer in layers for f in obstacle_findings(layer, obstacles, top)]
    if remembers and target.listed and "memory" not in target.listed.global_layers:
        wanted.findings += memory.beside_old_hook(user_level.file_of(agent))
    if on and agent is RECIPE_HOST.agent:
        wanted.findings += recipe.in_shared_settings(top)
    if on and agent.in_worktrees == "nothing" and not target.has_main_checkout:
        note = f"a bare repo: start {agent.title} at a worktree's top, and sync after adding one"
        wanted.findings.append(Finding(agent.name, "ok", note))
    return wanted


def wanted(target: Target) -> Wanted:
    # Our entries in this file go when they aren't wanted, even if the receipt is lost.
    host, file = RECIPE_HOST.agent, target.home.top / RECIPE_HOST.agent.hook_file
    total = Wanted(
        [FilePart(layer, file, "launcher-entries", {}) for layer in (host.name, "memory")]
    )
    for agent in AGENTS.values():
        total.add(_for_agent(target, agent))
    return total
