"""Claude Code's settings files: our entries' shape, and what would stop them from running."""

from pathlib import Path
from typing import Any

from sessrec.agents.base import Obstacle
from sessrec.agents.claude.locations import config_folder
from sessrec.agents.common import read_settings
from sessrec.agents.facts import Json, table

LOCAL_FILE = ".claude/settings.local.json"
SHARED_FILE = ".claude/settings.json"
MANAGED_FILES = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)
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
_MANAGED_SWITCHES = ("disableAllHooks", "allowManagedHooksOnly")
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
    """The key whose value makes the client ignore the whole file."""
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


def _switch_in_force(file: Path, settings: Json) -> str | None:
    """The key by which this file turns the hooks off."""
    switches = _MANAGED_SWITCHES if file in MANAGED_FILES else ("disableAllHooks",)
    for switch in switches:
        if settings.get(switch) is True:
            return switch
    return None


def obstacles(hook_file: Path, folder: Path | None) -> list[Obstacle]:
    key = rejected_key(read_settings(hook_file))
    if key:
        problem = f"Claude Code ignores the whole file, because {key} is not valid"
        return [Obstacle("broken", hook_file, problem, f"correct {key}")]

    files = [*MANAGED_FILES, hook_file]
    if folder:
        files += [folder / SHARED_FILE, config_folder() / "settings.json"]
    # The first file that has the switch decides.
    for file in files:
        settings = read_settings(file)
        if rejected_key(settings):
            continue
        switch = _switch_in_force(file, settings)
        if switch:
            return [Obstacle("shadowed", file, f"{switch} turns the hooks off", f"remove {switch}")]
        if "disableAllHooks" in settings:
            break
    return []
