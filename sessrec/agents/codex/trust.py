"""Whether Codex will run our hooks. Trust is only ever read here: it is the user's to give."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sessrec.agents.base import Obstacle
from sessrec.agents.codex.locations import config_folder
from sessrec.agents.common import read_settings, settings_text
from sessrec.agents.facts import Json, table
from sessrec.base.paths import LAUNCHER_NAME, real


def _read_config(file: Path) -> Json:
    import tomllib

    try:
        return tomllib.loads(settings_text(file))
    except ValueError:
        return {}


def _our_handlers(groups: Any) -> Iterator[tuple[str, Json]]:
    """Each with its position, as `group:handler`."""
    if not isinstance(groups, list):
        return
    for group_number, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            continue
        for handler_number, handler in enumerate(group["hooks"]):
            if isinstance(handler, dict) and LAUNCHER_NAME in str(handler.get("command")):
                yield f"{group_number}:{handler_number}", handler


def _approval_hash(event_name: str, handler: Json) -> str:
    identity = {"event_name": event_name, "hooks": [{"async": False, **handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"sha256:{digest}"


def _our_hooks(file: Path) -> Iterator[tuple[str, str]]:
    """The key and the hash under which Codex keeps its approval of each."""
    for event, groups in table(read_settings(file), "hooks").items():
        snake_case_event = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for position, handler in _our_handlers(groups):
            key = f"{file}:{snake_case_event}:{position}"
            yield key, _approval_hash(snake_case_event, handler)


def _is_trusted(config: Json, folder: Path) -> bool:
    projects = table(config, "projects")
    for path in projects:
        if table(projects, path).get("trust_level") == "trusted" and real(path) == folder:
            return True
    return False


def _hooks_are_approved(config: Json, file: Path) -> bool:
    hooks = list(_our_hooks(file))
    if not hooks:
        return False
    approvals = table(table(config, "hooks"), "state")
    for key, digest in hooks:
        approval = table(approvals, key)
        if approval.get("trusted_hash") != digest or approval.get("enabled") is False:
            return False
    return True


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    config_file = config_folder() / "config.toml"
    config = _read_config(config_file)
    if table(config, "features").get("hooks") is False:
        return [Obstacle("shadowed", config_file, "hooks are switched off", "remove hooks = false")]

    unknown_keys = read_settings(file).keys() - {"hooks", "description"}
    if unknown_keys:
        problem = f"Codex rejects the key {min(unknown_keys)!r}"
        return [Obstacle("broken", file, problem, "remove that key")]

    if folder and not _is_trusted(config, folder):
        remedy = "trust the folder, then approve sessrec's hooks in /hooks"
        return [Obstacle("unapproved", folder, "Codex does not trust this folder", remedy, "codex")]

    if not _hooks_are_approved(config, file):
        problem = "Codex skips hooks that you have not approved"
        return [Obstacle("unapproved", file, problem, "approve sessrec's hooks in /hooks", "codex")]
    return []
