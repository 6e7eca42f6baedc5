"""Whether Codex will run our hooks. Trust is only ever read here: it is the user's to give."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sessrec.agents.base import Obstacle
from sessrec.agents.common import read_settings
from sessrec.agents.facts import Json, table
from sessrec.base.paths import LAUNCHER_NAME, absolute, real


def config_folder() -> Path:
    return absolute(os.environ.get("CODEX_HOME") or "~/.codex")


def _config() -> Json:
    import tomllib

    try:
        return tomllib.loads((config_folder() / "config.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def _our_hooks(file: Path) -> Iterator[tuple[str, str]]:
    """The key and the hash under which Codex keeps its approval of each."""
    for event, groups in table(read_settings(file), "hooks").items():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for outer, group in enumerate(groups if isinstance(groups, list) else []):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for inner, handler in enumerate(handlers if isinstance(handlers, list) else []):
                if isinstance(handler, dict) and LAUNCHER_NAME in str(handler.get("command")):
                    identity = {"event_name": name, "hooks": [{"async": False, **handler}]}
                    text = json.dumps(
                        identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False
                    )
                    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
                    yield f"{file}:{name}:{outer}:{inner}", f"sha256:{digest}"


def obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    config, config_file = _config(), config_folder() / "config.toml"
    if table(config, "features").get("hooks") is False:
        return [Obstacle("shadowed", config_file, "hooks are switched off", "remove hooks = false")]
    if extra := sorted(read_settings(file).keys() - {"hooks", "description"}):
        return [Obstacle("broken", file, f"Codex rejects the key {extra[0]!r}", "remove that key")]
    projects = table(config, "projects")
    trusted = [real(p) for p in projects if table(projects, p).get("trust_level") == "trusted"]
    if folder and folder not in trusted:
        step = "trust the folder, then approve sessrec's hooks in /hooks"
        return [Obstacle("unapproved", folder, "Codex does not trust this folder", step, "codex")]
    states, hooks = table(table(config, "hooks"), "state"), dict(_our_hooks(file))
    if not hooks or any(
        table(states, key).get("trusted_hash") != digest
        or table(states, key).get("enabled") is False
        for key, digest in hooks.items()
    ):
        problem = "Codex skips hooks that you have not approved"
        return [Obstacle("unapproved", file, problem, "approve sessrec's hooks in /hooks", "codex")]
    return []
