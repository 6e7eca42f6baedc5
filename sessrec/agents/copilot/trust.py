"""Whether Copilot CLI will run our hooks."""

from pathlib import Path

from sessrec.agents.base import Obstacle
from sessrec.agents.common import read_commented_settings
from sessrec.agents.copilot.locations import config_folder
from sessrec.base.paths import real


def _is_trusted(folder: Path) -> bool:
    for name in ("config.json", "settings.json"):
        settings = read_commented_settings(config_folder() / name)
        paths = settings.get("trustedFolders") or settings.get("trusted_folders")
        if not isinstance(paths, list):
            continue
        for path in paths:
            if folder.is_relative_to(real(str(path))):
                return True
    return False


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    if folder is None or _is_trusted(folder):
        return []
    problem = "Copilot CLI skips the hooks of a folder that it does not trust"
    remedy = "trust the folder for future sessions"
    return [Obstacle("unapproved", folder, problem, remedy, "copilot")]
