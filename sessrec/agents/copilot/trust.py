"""Whether Copilot CLI will run our hooks."""

from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import HookTable, Obstacle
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


def _settings_files(folder: Path | None) -> list[Path]:
    """List Copilot CLI's settings files, highest precedence first."""
    names = ("settings.local.json", "settings.json")
    of_repo = [folder / ".github/copilot" / name for name in names] if folder else []
    return [*of_repo, config_folder() / "settings.json", config_folder() / "config.json"]


def hook_tables(top: Path) -> list[HookTable]:
    files = [*top.glob(".github/hooks/*.json"), *config_folder().glob("hooks/*.json")]
    return common.hook_tables(sorted(files) + _settings_files(top))


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    """List what would stop Copilot CLI from running the hooks in this file."""
    for source in (file, *_settings_files(folder)):
        switch = read_commented_settings(source).get("disableAllHooks")
        if switch is True:
            problem = "disableAllHooks turns the hooks off"
            return [Obstacle("shadowed", source, problem, "remove disableAllHooks")]
        if switch is False:
            break
    if folder is None or _is_trusted(folder):
        return []
    problem = "Copilot CLI skips the hooks of a folder that it does not trust"
    remedy = "trust the folder for future sessions"
    return [Obstacle("unapproved", folder, problem, remedy, "copilot")]
