"""An agent's hook file or plugin, wherever it goes."""

import json
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.base.paths import DataFolder
from sessrec.config.models import Hook
from sessrec.layers import launcher
from sessrec.planner.formats.json_hooks import Entry, ported_key
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart


def own_part(data: DataFolder, agent: Agent, file: Path, *flags: str) -> FilePart:
    if agent.plugin:
        command = json.dumps([str(data.launcher), agent.name, *flags])
        forward = agent.plugin.with_name("forward.js").read_text().replace("@COMMAND@", command)
        return FilePart(agent.name, file, "own-file", {WHOLE: forward + agent.plugin.read_text()})
    commands = {e: launcher.guarded(data, agent.name, e.name, *flags) for e in agent.events}
    entries = {e.name: [Entry(e.name, e.matcher, agent.handler(c))] for e, c in commands.items()}
    format = "flat-launcher-entries" if agent.layout == "flat" else "launcher-entries"
    return FilePart(agent.name, file, format, entries)


def _ported_entry(hook: Hook, flat: bool) -> Entry:
    if not flat:
        return Entry(hook.event, hook.matcher, hook.handler())
    matching = hook.model_dump(include={"matcher"}, exclude_none=True)
    return Entry(hook.event, None, hook.handler() | matching)


def ported_part(agent: Agent, file: Path, hooks: list[Hook]) -> FilePart:
    flat = agent.layout == "flat"
    entries = (_ported_entry(hook, flat) for hook in hooks)
    items = {ported_key(entry): [entry] for entry in entries}
    return FilePart("hooks", file, "flat-ported-entries" if flat else "ported-entries", items)
