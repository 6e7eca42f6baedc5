"""The `memory` layer's hooks, in a repo or in the user's own settings.

Both places get the very same commands, which the agent then runs once.
"""

import re
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.table import MEMORY_HOST
from sessrec.base.files import read_text
from sessrec.base.formats import Unparsable
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.hooks.layers import launcher
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.planner.parts import FilePart


def _is_old_hook(entry: Entry) -> bool:
    """`session-consolidate.sh` is the hand-installed hook that this layer stands in for."""
    return bool(re.search(r"(?<![\w-])session-consolidate\.sh\b", entry.command))


def _without_old_hook(settings: str) -> str:
    return json_hooks.rewrite(settings, _is_old_hook)


def part(data: DataFolder, file: Path, agent: Agent = MEMORY_HOST.agent) -> FilePart:
    """The commands name the host's events, whatever the agent calls them."""
    is_host = agent is MEMORY_HOST.agent
    items = {}
    for its_event, event in zip(agent.memory_events, MEMORY_HOST.events, strict=True):
        command = launcher.guarded(data, "memory", event, *([] if is_host else [agent.name]))
        items[its_event] = [Entry(its_event, None, agent.handler(command))]
    format = "flat-launcher-entries" if agent.layout == "flat" else "launcher-entries"
    return FilePart(
        "memory", file, format, items, replaces_recipe=_without_old_hook if is_host else None
    )


def beside_old_hook(user_file: Path) -> list[Finding]:
    """For one repo's layer. The old hook serves other projects too, so it isn't ours to remove."""
    try:
        entries = json_hooks.entries(read_text(user_file) or "")
    except (Unparsable, OSError):
        return []
    if not any(_is_old_hook(entry) for entry in entries):
        return []
    detail = (
        f"session-consolidate.sh in {abbreviate(user_file)} runs here too."
        ' layers = ["memory"] in [global] replaces it in every project'
    )
    return [Finding("memory", "ok", detail)]
