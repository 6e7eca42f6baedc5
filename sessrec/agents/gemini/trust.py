"""Whether Gemini CLI will run our hooks."""

import os
import sys
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import HookTable, Obstacle
from sessrec.agents.common import read_commented_settings
from sessrec.agents.facts import Json, table
from sessrec.agents.gemini.locations import config_folder
from sessrec.agents.our_commands import is_ported
from sessrec.base.paths import real

_ON_MACOS = sys.platform == "darwin"
SYSTEM_FOLDER = Path("/Library/Application Support/GeminiCli" if _ON_MACOS else "/etc/gemini-cli")


def _is_trusted(folder: Path, user_settings: Json) -> bool:
    folder_trust = table(table(user_settings, "security"), "folderTrust")
    if folder_trust.get("enabled") is False:
        return True

    levels = {}
    for path, level in read_commented_settings(config_folder() / "trustedFolders.json").items():
        scope = real(path)
        if level == "TRUST_PARENT":
            scope = scope.parent
        levels[scope] = level
    # The rule with the longest path decides.
    for scope in (folder, *folder.parents):
        if scope in levels:
            return bool(levels[scope] != "DO_NOT_TRUST")
    return False


def _settings_files(folder: Path | None) -> list[Path]:
    """List Gemini CLI's settings files, highest precedence first."""
    named = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
    system = Path(named) if named else SYSTEM_FOLDER / "settings.json"
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    return [
        system,
        *([folder / ".gemini/settings.json"] if folder else []),
        config_folder() / "settings.json",
        Path(defaults) if defaults else system.with_name("system-defaults.json"),
    ]


def _disabled_by_name(file: Path, configs: dict[Path, Json]) -> list[Obstacle]:
    """Find our hooks that any settings file disables. A hook without a name goes by its command."""
    found = []
    for event, _, _, handler in common.our_handlers(file):
        for source, config in configs.items():
            if handler.get("name", handler["command"]) in common.as_list(config.get("disabled")):
                problem = f"hooksConfig.disabled turns the {event} hook off"
                ported = is_ported(handler["command"])
                found.append(Obstacle("shadowed", source, problem, "take it out", None, ported))
    return found


def hook_tables(top: Path) -> list[HookTable]:
    tables = common.hook_tables(_settings_files(top))
    for file in sorted(config_folder().glob("extensions/*/hooks/hooks.json")):
        tables += common.hook_tables([file], file.parent.parent)
    return tables


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    """List what would stop Gemini CLI from running the hooks in this file."""
    user_file = config_folder() / "settings.json"
    files = _settings_files(folder)
    configs = {source: table(read_commented_settings(source), "hooksConfig") for source in files}
    for source, config in configs.items():
        if config.get("enabled") is False:
            remedy = "remove hooksConfig.enabled"
            return [Obstacle("shadowed", source, "hooks are switched off", remedy)]
        if config.get("enabled"):
            break
    disabled = _disabled_by_name(file, configs)
    if disabled:
        return disabled
    if folder and not _is_trusted(folder, read_commented_settings(user_file)):
        problem = "Gemini CLI does not trust this folder"
        return [Obstacle("unapproved", folder, problem, "trust the folder when it asks", "gemini")]
    return []
