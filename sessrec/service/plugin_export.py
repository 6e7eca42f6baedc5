"""profile export."""

from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError, unknown
from sessrec.base.paths import absolute, real
from sessrec.config.load import load_or_empty
from sessrec.hooks.profiles import exporting, plugin_folder
from sessrec.redaction.redactor import make_redactor


@dataclass(frozen=True)
class PluginExport:
    profile: str
    folder: Path
    plugin: str  # As `claude plugin install` takes it.
    version: str
    hooks: list[str]
    files: list[str]
    left: list[exporting.Left]
    settings: Json  # For a repo's .claude/settings.json.


def _place_in_repo(folder: Path) -> str:
    """Return a folder's path from the top of its repo. Outside one, that is only its name."""
    tops = [parent for parent in folder.parents if (parent / ".git").exists()]
    return f"./{folder.relative_to(tops[0] if tops else folder.parent)}"


def export(config_file: Path, name: str, output: str) -> PluginExport:
    config = load_or_empty(config_file)
    if name not in config.profiles:
        raise SessrecError(unknown("profile", name, config.profiles), "See: sessrec profile list")
    profile = config.profiles[name]
    if profile.problem:
        raise profile.problem
    plugin = exporting.as_plugin(profile, make_redactor(config.settings.redact.patterns))
    folder = real(absolute(output))
    files = plugin_folder.write(folder, plugin.files)
    full_name = f"{plugin.name}@{plugin.marketplace}"
    source = {"source": "directory", "path": _place_in_repo(folder)}
    settings = {
        "extraKnownMarketplaces": {plugin.marketplace: {"source": source}},
        "enabledPlugins": {full_name: True},
        # Without this, the first `claude -p` on a machine runs before the plugin is there.
        "env": {"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"},
    }
    return PluginExport(
        name, folder, full_name, plugin.version, plugin.hooks, files, plugin.left, settings
    )
