"""Our parts of an agent's hook file or plugin, in a repo or in the user's own settings."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.table import MEMORY_HOST
from sessrec.base.formats import WHOLE
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.hooks.layers import launcher
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry, ported_key
from sessrec.hooks.planner.parts import FilePart, Replacement


def _plugin_text(plugin: Path, command: list[str], with_memory: bool) -> str:
    template = (plugin.parents[1] / "forward.js").read_text(encoding="utf-8")
    forward = template.replace("@COMMAND@", json.dumps(command))
    forward = forward.replace("@MEMORY@", json.dumps(with_memory))
    return forward + plugin.read_text(encoding="utf-8")


def own_part(
    data: DataFolder, agent: Agent, file: Path, *flags: str, with_memory: bool = False
) -> FilePart:
    """Return the hook entries, or the plugin, with which sessrec records an agent."""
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


def _is_old_hook(entry: Entry) -> bool:
    """Tell whether an entry runs `session-consolidate.sh`, which the `memory` layer replaces."""
    return bool(re.search(r"(?<![\w-])session-consolidate\.sh\b", entry.command))


def _without_old_hook(settings: str) -> str:
    return json_hooks.rewrite(settings, _is_old_hook)


_OLD_HOOK = Replacement(
    _without_old_hook, "Replaced the old session-consolidate.sh hook. The script itself is kept."
)


def memory_part(data: DataFolder, file: Path, agent: Agent = MEMORY_HOST.agent) -> FilePart:
    """Return the `memory` layer's hooks for an agent.

    The commands use Claude Code's event names for every agent. They are the same in a repo and in
    the user's settings, so that the agent runs them once.
    """
    is_host = agent is MEMORY_HOST.agent
    items = {}
    for its_event, event in zip(agent.memory_events, MEMORY_HOST.events, strict=True):
        command = launcher.guarded(data, "memory", event, *([] if is_host else [agent.name]))
        items[its_event] = [Entry(its_event, None, agent.handler(command))]
    if agent.briefing_event:
        command = launcher.guarded(data, "memory", launcher.MEMORY_PROMPT, agent.name)
        items[agent.briefing_event] = [Entry(agent.briefing_event, None, agent.handler(command))]
    format = "flat-launcher-entries" if agent.layout == "flat" else "launcher-entries"
    return FilePart("memory", file, format, items, replaces=_OLD_HOOK if is_host else None)


def old_memory_hook_findings(user_file: Path) -> list[Finding]:
    """Report a `session-consolidate.sh` hook in the user's own settings.

    It serves other projects too, so one repo's layer must not remove it.
    """
    if not any(map(_is_old_hook, json_hooks.entries_in_file(user_file))):
        return []
    detail = (
        f"session-consolidate.sh in {abbreviate(user_file)} runs here too."
        ' layers = ["memory"] in [global] replaces it in every project'
    )
    return [Finding("memory", "ok", detail)]
