"""Whether Gemini CLI will run our hooks."""

from pathlib import Path

from sessrec.agents.base import Obstacle
from sessrec.agents.common import read_commented_settings
from sessrec.agents.facts import Json, table
from sessrec.agents.gemini.locations import config_folder
from sessrec.base.paths import real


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


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    user_file = config_folder() / "settings.json"
    for source in (file, user_file):
        enabled = table(read_commented_settings(source), "hooksConfig").get("enabled")
        if enabled is False:
            remedy = "remove hooksConfig.enabled"
            return [Obstacle("shadowed", source, "hooks are switched off", remedy)]
        if enabled:
            break
    if folder and not _is_trusted(folder, read_commented_settings(user_file)):
        problem = "Gemini CLI does not trust this folder"
        return [Obstacle("unapproved", folder, problem, "trust the folder when it asks", "gemini")]
    return []
