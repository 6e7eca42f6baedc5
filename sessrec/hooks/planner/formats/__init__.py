"""The ways in which sessrec's part sits inside a file. Receipts store these names."""

from sessrec.base import text_formats as text
from sessrec.base.formats import Format
from sessrec.hooks.planner.formats import json_hooks, servers

FORMATS: dict[str, Format] = {
    "launcher-entries": json_hooks.LauncherEntries(),
    "ported-entries": json_hooks.PortedEntries(),
    "flat-launcher-entries": json_hooks.LauncherEntries(flat=True),
    "flat-ported-entries": json_hooks.PortedEntries(flat=True),
    "json-servers": servers.JsonServers(),
    "toml-servers": servers.TomlServers(),
    "shell-blocks": text.ShellBlocks(),
    "yaml-blocks": text.Blocks(),
    "patterns": text.Patterns(),
    "includes": text.Includes(),
    "script": text.WholeFile(self_evident=False),
    "own-file": text.WholeFile(self_evident=True),
}
