"""The ways in which sessrec's part sits inside a file. Receipts store these names."""

from sessrec.base.formats import Blocks, Format, Includes, Patterns, ShellBlocks, WholeFile
from sessrec.hooks.planner.formats import json_hooks, servers

FORMATS: dict[str, Format] = {
    "launcher-entries": json_hooks.LauncherEntries(),
    "ported-entries": json_hooks.PortedEntries(),
    "flat-launcher-entries": json_hooks.LauncherEntries(flat=True),
    "flat-ported-entries": json_hooks.PortedEntries(flat=True),
    "json-servers": servers.JsonServers(),
    "toml-servers": servers.TomlServers(),
    "shell-blocks": ShellBlocks(),
    "yaml-blocks": Blocks(),
    "patterns": Patterns(),
    "includes": Includes(),
    "script": WholeFile(self_evident=False),
    "own-file": WholeFile(self_evident=True),
}
