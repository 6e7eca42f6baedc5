"""The `memory` layer's hooks, in a repo or in the user's own settings.

Both places get the very same commands, which the agent then runs once.
"""

import re
from pathlib import Path

from sessrec.agents import MEMORY_HOST
from sessrec.layers import launcher
from sessrec.layers.formats import json_hooks
from sessrec.layers.formats.json_hooks import Entry
from sessrec.layers.pieces import Piece
from sessrec.paths import DataFolder


def piece(data: DataFolder, file: Path) -> Piece:
    entries = {
        event: [
            Entry(event, None, MEMORY_HOST.agent.handler(launcher.guarded(data, "memory", event)))
        ]
        for event in MEMORY_HOST.events
    }
    return Piece("memory", file, "launcher-entries", entries, replaces_recipe=_without_old_hook)


def _without_old_hook(settings: str) -> str:
    """`session-consolidate.sh` is the hand-installed hook that this layer stands in for."""
    return json_hooks.rewrite(
        settings,
        lambda entry: bool(re.search(r"(?<![\w-])session-consolidate\.sh\b", entry.command)),
    )
