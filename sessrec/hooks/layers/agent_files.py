"""An agent's hook file or plugin, wherever it goes."""

import json
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.base.paths import DataFolder
from sessrec.base.text_formats import WHOLE
from sessrec.hooks.layers import launcher
from sessrec.hooks.planner.formats.json_hooks import Entry, ported_key
from sessrec.hooks.planner.parts import FilePart


def _plugin_text(plugin: Path, command: list[str], with_memory: bool) -> str:
    template = (plugin.parents[1] / "forward.js").read_text(encoding="utf-8")
    forward = template.replace("@COMMAND@", json.dumps(command))
    forward = forward.replace("@MEMORY@", json.dumps(with_memory))
    return forward + plugin.read_text(encoding="utf-8")


def own_part(
    data: DataFolder, agent: Agent, file: Path, *flags: str, with_memory: bool = False
) -> FilePart:
    if agent.plugin:
        text = _plugin_text(agent.plugin, [str(data.launcher), agent.name, *flags], with_memory)
        return FilePart(agent.name, file, "own-file", {WHOLE: text})
    items = {}
    for event in agent.events:
        command = launcher.guarded(data, agent.name, event.name, *flags)
        items[event.name] = [Entry(event.name, event.matcher, agent.handler(command))]
    if agent.layout == "flat":
        return FilePart(agent.name, file, "flat-launcher-entries", items)
    return FilePart(agent.name, file, "launcher-entries", items)


def ported_part(agent: Agent, file: Path, entries: Iterable[Entry]) -> FilePart:
    items = {ported_key(entry): [entry] for entry in entries}
    if agent.layout == "flat":
        return FilePart("hooks", file, "flat-ported-entries", items)
    return FilePart("hooks", file, "ported-entries", items)
