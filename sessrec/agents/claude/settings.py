"""Claude Code's settings files: our entries' shape, and what would stop them from running."""

from pathlib import Path
from typing import Any

from sessrec.agents import common
from sessrec.agents.base import HookTable, Obstacle
from sessrec.agents.claude import front_matter
from sessrec.agents.claude.locations import config_folder
from sessrec.agents.common import as_list, objects_in, read_settings
from sessrec.agents.facts import Json, string, table

LOCAL_FILE = ".claude/settings.local.json"
SHARED_FILE = ".claude/settings.json"
MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
KNOWN_EVENTS = frozenset(
    """PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit
    UserPromptExpansion SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart
    SubagentStop PreCompact PostCompact PreModelSwitch PostModelSwitch PermissionRequest
    PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
    ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded
    CwdChanged FileChanged""".split()
)

# With any of these wrong the client ignores the whole file. The tests check each against it.
_TYPES: dict[str, type | tuple[type, ...]] = {
    "permissions": dict,
    "env": dict,
    "enabledPlugins": dict,
    "statusLine": dict,
    "sandbox": dict,
    "model": str,
    "outputStyle": str,
    "apiKeyHelper": str,
    "disableAllHooks": bool,
    "includeCoAuthoredBy": bool,
    "enableAllProjectMcpServers": bool,
    "cleanupPeriodDays": (int, float),
}
_PERMISSION_LISTS = ("allow", "deny", "ask", "additionalDirectories")
_MODES = ("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
_MANAGED_SWITCHES = ("allowManagedHooksOnly", "strictPluginOnlyCustomization")
_GUARD_EVENTS = ("PreToolUse", "PermissionRequest")


def handler(command: str) -> Json:
    # The timeout also lifts the 1.5 seconds that SessionEnd hooks get by default.
    return {"type": "command", "command": command, "timeout": 10}


def _valid_handler(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("type"), str):
        return False
    if entry["type"] == "command" and not isinstance(entry.get("command"), str):
        return False
    timeout = entry.get("timeout", 1)
    return isinstance(timeout, int | float) and timeout > 0


def _valid_group(group: Any) -> bool:
    if not isinstance(group, dict) or not isinstance(group.get("matcher", ""), str):
        return False
    handlers = group.get("hooks")
    return isinstance(handlers, list) and all(map(_valid_handler, handlers))


def rejected_key(settings: Json) -> str | None:
    """Find a key whose value makes the client ignore the whole file."""
    for key, expected in _TYPES.items():
        if key in settings and not isinstance(settings[key], expected):
            return key
    permissions = table(settings, "permissions")
    for key in _PERMISSION_LISTS:
        if not isinstance(permissions.get(key, []), list):
            return f"permissions.{key}"
    if permissions.get("defaultMode", "default") not in _MODES:
        return "permissions.defaultMode"
    for event in _GUARD_EVENTS:
        groups = table(settings, "hooks").get(event, [])
        if not isinstance(groups, list) or not all(map(_valid_group, groups)):
            return f"hooks.{event}"
    return None


def _managed_files() -> list[Path]:
    """List the administrator's settings files by precedence, the server's cached one first."""
    files = [config_folder() / "remote-settings.json"]
    for folder in MANAGED_FOLDERS:
        files += sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True)
        files.append(folder / "managed-settings.json")
    return files


def _own_files(top: Path) -> list[Path]:
    return [top / LOCAL_FILE, top / SHARED_FILE, config_folder() / "settings.json"]


def _is_on(value: object) -> bool:
    return value is True or (isinstance(value, list) and "hooks" in value)


def obstacles(hook_file: Path, folder: Path | None) -> list[Obstacle]:
    """List what would stop Claude Code from running the hooks in this file."""
    key = rejected_key(read_settings(hook_file))
    if key:
        problem = f"Claude Code ignores the whole file, because {key} is not valid"
        return [Obstacle("broken", hook_file, problem, f"correct {key}")]

    managed = _managed_files()
    files = managed + (_own_files(folder) if folder else [hook_file])
    by_file = {file: read_settings(file) for file in files}
    valid = [file for file in files if not rejected_key(by_file[file])]
    for switch in ("disableAllHooks", *_MANAGED_SWITCHES):
        having = [file for file in valid if switch in by_file[file]]
        if switch in _MANAGED_SWITCHES:
            having = [file for file in having if file in managed]
        # The first file that has the switch decides.
        if having and _is_on(by_file[having[0]][switch]):
            problem = f"{switch} turns the hooks off"
            return [Obstacle("shadowed", having[0], problem, f"remove {switch}")]
    return []


def _enabled_plugins(top: Path) -> list[Path]:
    enabled: Json = {}
    for file in reversed(_managed_files() + _own_files(top)):
        enabled |= table(read_settings(file), "enabledPlugins")
    installed = table(read_settings(config_folder() / "plugins/installed_plugins.json"), "plugins")
    roots = []
    for name in filter(enabled.get, enabled):
        for install in objects_in(as_list(installed.get(name))):
            if install.get("projectPath") in (None, str(top)) and string(install, "installPath"):
                roots.append(Path(install["installPath"]))
                break
    return roots


def hook_tables(top: Path) -> list[HookTable]:
    """List the hooks in effect in a checkout: those of settings files, skills and plugins."""
    tables = common.hook_tables(_own_files(top) + _managed_files())
    for folder in dict.fromkeys([top / ".claude", config_folder()]):
        tables += front_matter.hook_tables(folder)
    for root in _enabled_plugins(top):
        manifest = root / ".claude-plugin/plugin.json"
        named = as_list(read_settings(manifest).get("hooks"))
        files = [root / "hooks/hooks.json", manifest]
        files += [root / name for name in named if isinstance(name, str)]
        tables += common.hook_tables(dict.fromkeys(files), root)
        tables += front_matter.hook_tables(root, root)
    return tables
