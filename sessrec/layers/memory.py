"""The `memory` layer's hooks, in a repo or in the user's own settings.

Both places get the very same commands, which the agent then runs once.
"""

import re
from pathlib import Path

from sessrec.agents import MEMORY_HOST
from sessrec.layers import launcher
from sessrec.layers.apply import Plan
from sessrec.layers.formats import json_hooks
from sessrec.layers.formats.json_hooks import Entry
from sessrec.layers.pieces import Piece, obstacle_findings
from sessrec.layers.planner import Scope, plan_files
from sessrec.layers.receipt import ReceiptFile
from sessrec.paths import DataFolder


def piece(data: DataFolder, file: Path, on: bool) -> Piece:
    entries = {
        event: [
            Entry(event, None, MEMORY_HOST.agent.handler(launcher.guarded(data, "memory", event)))
        ]
        for event in MEMORY_HOST.events
        if on
    }
    return Piece(
        "memory",
        file,
        "launcher-entries",
        entries,
        replaces_recipe=_without_old_hook if on else None,
    )


def _without_old_hook(settings: str) -> str:
    """`session-consolidate.sh` is the hand-installed hook that this layer stands in for."""
    return json_hooks.rewrite(
        settings,
        lambda entry: bool(re.search(r"(?<![\w-])session-consolidate\.sh\b", entry.command)),
    )


def user_settings() -> Path:
    return MEMORY_HOST.config_folder() / "settings.json"


def global_plan(data: DataFolder, on: bool, force: bool = False) -> Plan:
    receipt_file = ReceiptFile(data.root / "installed-global.json", {"root": Path("/")})
    receipt, scope = receipt_file.load(), Scope(Path("/"), force=force)
    # Someone who never asked for this layer never has their own settings opened.
    files = plan_files([piece(data, user_settings(), on)] if on else [], receipt, scope)
    findings = obstacle_findings("memory", MEMORY_HOST.user_obstacles()) if on else []
    return Plan(scope, receipt_file, receipt, files, findings)
