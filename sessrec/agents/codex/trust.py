"""Whether Codex will run our hooks. Trust is only ever read here: it is the user's to give."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import HookTable, Obstacle
from sessrec.agents.codex.locations import config_folder
from sessrec.agents.common import read_settings, settings_text
from sessrec.agents.facts import Json, table
from sessrec.agents.our_commands import is_ported
from sessrec.base.paths import real

SYSTEM_FOLDER = Path("/etc/codex")
_HANDLER_KEYS = ("type", "command", "async", "statusMessage")
_DEFAULT_TIMEOUT = 600
_DEFAULT_TIMEOUTS = {"session_end": 1}
_WITHOUT_MATCHER = ("user_prompt_submit", "stop")


def _read_config(file: Path) -> Json:
    import tomllib

    try:
        return tomllib.loads(settings_text(file))
    except ValueError:
        return {}


def _approval_hash(event_name: str, group: Json, handler: Json) -> str:
    """Hash a hook as Codex does, with its defaults filled in and what it ignores left out."""
    timeout = handler.get("timeout", _DEFAULT_TIMEOUTS.get(event_name, _DEFAULT_TIMEOUT))
    known = {key: handler[key] for key in _HANDLER_KEYS if key in handler}
    identity = {"event_name": event_name, "hooks": [{"async": False, **known, "timeout": timeout}]}
    if "matcher" in group and event_name not in _WITHOUT_MATCHER:
        identity["matcher"] = group["matcher"]
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"sha256:{digest}"


def _our_hooks(file: Path, ported: bool = False) -> Iterator[tuple[str, str]]:
    """Yield the key and the hash under which Codex keeps its approval of each of our hooks."""
    for event, position, group, handler in common.our_handlers(file):
        if is_ported(handler["command"]) == ported:
            snake_case_event = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
            key = f"{file}:{snake_case_event}:{position}"
            yield key, _approval_hash(snake_case_event, group, handler)


def _is_trusted(config: Json, folder: Path) -> bool:
    projects = table(config, "projects")
    for path in projects:
        if table(projects, path).get("trust_level") == "trusted" and real(path) == folder:
            return True
    return False


def _hooks_are_approved(config: Json, file: Path, ported: bool) -> bool:
    hooks = list(_our_hooks(file, ported))
    if not hooks:
        return ported
    approvals = table(table(config, "hooks"), "state")
    for key, digest in hooks:
        approval = table(approvals, key)
        if approval.get("trusted_hash") != digest or approval.get("enabled") is False:
            return False
    return True


def _config_files(folder: Path | None) -> list[Path]:
    """List Codex's config files, highest precedence first."""
    managed = [SYSTEM_FOLDER / "requirements.toml", SYSTEM_FOLDER / "managed_config.toml"]
    of_repo = [folder / ".codex/config.toml"] if folder else []
    return [*managed, *of_repo, config_folder() / "config.toml", SYSTEM_FOLDER / "config.toml"]


def _switched_off(folder: Path | None) -> Obstacle | None:
    files = _config_files(folder)
    if _read_config(files[0]).get("allow_managed_hooks_only") is True:
        problem = "allow_managed_hooks_only turns the hooks off"
        return Obstacle("shadowed", files[0], problem, "remove allow_managed_hooks_only")
    for file in files:
        config = _read_config(file)
        profile = table(table(config, "profiles"), str(config.get("profile")))
        features = table(config, "features") | table(profile, "features")
        for key in ("hooks", "codex_hooks"):  # The second is its older name.
            if features.get(key) is False:
                return Obstacle("shadowed", file, "hooks are switched off", f"remove {key} = false")
            if key in features:
                return None
    return None


def hook_tables(top: Path) -> list[HookTable]:
    tables = common.hook_tables([top / ".codex/hooks.json", config_folder() / "hooks.json"])
    inline = [HookTable(file, table(_read_config(file), "hooks")) for file in _config_files(top)]
    return tables + inline


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    """List what would stop Codex from running the hooks in this file."""
    config = _read_config(config_folder() / "config.toml")
    switch = _switched_off(folder)
    if switch:
        return [switch]

    unknown_keys = read_settings(file).keys() - {"hooks", "description"}
    if unknown_keys:
        problem = f"Codex rejects the key {min(unknown_keys)!r}"
        return [Obstacle("broken", file, problem, "remove that key")]

    if folder and not _is_trusted(config, folder):
        remedy = "trust the folder, then approve sessrec's hooks in /hooks"
        return [Obstacle("unapproved", folder, "Codex does not trust this folder", remedy, "codex")]

    problem = "Codex skips hooks that you have not approved"
    return [
        Obstacle("unapproved", file, problem, "approve sessrec's hooks in /hooks", "codex", ported)
        for ported in (False, True)
        if not _hooks_are_approved(config, file, ported)
    ]
