"""Turning a repo's own agent hooks, and the scripts that they call, into a profile."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.agents import RECIPE_HOST
from sessrec.agents.facts import Json, table
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text, write_text
from sessrec.base.paths import abbreviate
from sessrec.config.models import Profile
from sessrec.config.profiles import check_hook
from sessrec.config.validation import parse
from sessrec.layers import recipe
from sessrec.planner.formats import json_document, json_hooks
from sessrec.planner.formats.base import Unparsable
from sessrec.sync.called_scripts import called_scripts


@dataclass
class Imported:
    hooks: list[Json] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)  # Relative to the repo.
    permissions_left: int = 0
    remarks: list[str] = field(default_factory=list)


def _without_nulls(value: Any) -> Any:
    """TOML has no null, and an agent takes one for an absent field."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_without_nulls(inner) for inner in value if inner is not None]
    return value


def _portable(top: Path, handler: Json) -> Json:
    """The handler with this repo's own path replaced, so that it runs each repo's copy."""
    variable = f"${{{RECIPE_HOST.project_variable}}}"
    if isinstance(handler.get("args"), list):
        top_in_json = json.dumps(f"{top}/")[1:-1]
        text = json.dumps(handler).replace(top_in_json, f"{variable}/")
        return dict(json.loads(text))
    command = handler.get("command")
    if not isinstance(command, str):
        return handler
    command = command.replace(f'"{top}/', f'"{variable}/')
    command = command.replace(f"'{top}/", f'"{variable}"\'/')
    command = command.replace(f"{top}/", f'"{variable}"/')
    return {**handler, "command": command}


def _label(entry: json_hooks.Entry) -> str:
    action = entry.command or str(entry.handler.get("type"))
    return f"the {entry.event} hook {action[:60]!r}"


def _profile_hook(entry: json_hooks.Entry, handler: Json) -> Json:
    hook: Json = {"source": RECIPE_HOST.agent.name, "event": entry.event}
    if entry.matcher is not None:
        hook["matcher"] = entry.matcher
    return hook | handler


def _import_entry(imported: Imported, top: Path, entry: json_hooks.Entry) -> None:
    if json_hooks.launcher_source(entry.command) or recipe.is_recipe_hook(entry):
        return
    label = _label(entry)
    only_grants = RECIPE_HOST.permission_events.get(entry.event)
    if only_grants:
        remark = f"Skipped {label}: it answers permission prompts, and permissions never travel."
        imported.remarks.append(remark)
        return
    handler = _without_nulls(_portable(top, entry.handler))
    hook = _profile_hook(entry, handler)
    if hook in imported.hooks:
        return
    if entry.event in RECIPE_HOST.permission_events:
        remark = f"Check {label}: a {entry.event} hook can grant permission for a tool call."
        imported.remarks.append(remark)
    imported.hooks.append(hook)
    scripts = called_scripts(top, handler)
    imported.scripts += [script for script in scripts if script not in imported.scripts]


def _count_permissions(permissions: Json) -> int:
    count = 0
    for setting in permissions.values():
        if isinstance(setting, list):
            count += len(setting)
        else:
            count += 1
    return count


def read(top: Path) -> Imported:
    imported = Imported()
    for name in (RECIPE_HOST.shared_hook_file, RECIPE_HOST.agent.hook_file):
        file = top / name
        text = read_text(file) or ""
        try:
            permissions = table(json_document.parse(text), "permissions")
            entries = json_hooks.entries(text)
        except Unparsable as error:
            raise SessrecError(f"{abbreviate(file)}: {error}", "Correct the file.") from None
        imported.permissions_left += _count_permissions(permissions)
        for entry in entries:
            _import_entry(imported, top, entry)
    return imported


def _profile_text(imported: Imported, top: Path, file: Path) -> str:
    document: Json = {"description": f"The hooks of {top.name}", "extends": "default"}
    scripts = []
    for script in imported.scripts:
        scripts.append({"from": f"{file.stem}/{script}", "to": script})
    if scripts:
        document["scripts"] = scripts
    if imported.hooks:
        document["hooks"] = imported.hooks
    return tomlkit.dumps(document)


def save(found: Imported, top: Path, file: Path) -> None:
    """Write the profile, with copies of its scripts in a folder of the same name beside it."""
    text = _profile_text(found, top, file)
    # One profile that doesn't load would stop every command.
    profile = parse(file, text, Profile)
    for index, hook in enumerate(profile.hooks):
        check_hook(file, ["hooks", index], hook)
    for script in found.scripts:
        copy = file.with_suffix("") / script
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(top / script, copy)
    write_text(file, text)
