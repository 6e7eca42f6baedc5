"""Each agent's layer, and the user's own hooks for that agent."""

from sessrec.agents import AGENTS, MEMORY_HOST, RECIPE_AGENT
from sessrec.agents.base import Agent, Event
from sessrec.layers import launcher, memory, recipe
from sessrec.layers.formats.json_hooks import Entry, ported_key
from sessrec.layers.pieces import Finding, Piece, Wanted, obstacle_findings
from sessrec.layers.target import Target


def _entry(target: Target, agent: Agent, event: Event) -> Entry:
    command = launcher.guarded(target.data, agent.name, event.name)
    return Entry(event.name, event.matcher, agent.handler(command))


def _for_agent(target: Target, agent: Agent) -> Wanted:
    on = agent.name in target.layers
    own = {event.name: [_entry(target, agent, event)] for event in agent.events if on}
    entries = [Entry(h.event, h.matcher, h.handler()) for h in target.hooks_for(agent.name)]
    ported = {ported_key(entry): [entry] for entry in entries}
    replaces = recipe.without_agent_hooks if on and agent is RECIPE_AGENT else None
    remembers = agent is MEMORY_HOST.agent and "memory" in target.layers
    wanted = Wanted()
    # Linked worktrees get the main checkout's hooks, but a bare repo has no main checkout.
    for checkout in [target.home] if target.has_main_checkout else target.checkouts:
        file = checkout.top / agent.hook_file
        wanted.pieces += [
            Piece(agent.name, file, "launcher-entries", own, replaces_recipe=replaces),
            Piece("hooks", file, "ported-entries", ported),
        ]
        if agent is MEMORY_HOST.agent:
            wanted.pieces.append(memory.piece(target.data, file, remembers))
    layers = [agent.name] * on + ["hooks"] * bool(ported) + ["memory"] * remembers
    obstacles = agent.obstacles(target.home.top) if layers else []
    wanted.findings += [found for layer in layers for found in obstacle_findings(layer, obstacles)]
    if replaces:
        wanted.findings += recipe.in_shared_settings(target.home.top, agent)
    if on and not target.has_main_checkout:
        note = f"a bare repo: start {agent.title} at a worktree's top, and sync after adding one"
        wanted.findings.append(Finding(agent.name, "ok", note))
    return wanted


def wanted(target: Target) -> Wanted:
    total = Wanted()
    for agent in AGENTS.values():
        total.add(_for_agent(target, agent))
    return total
