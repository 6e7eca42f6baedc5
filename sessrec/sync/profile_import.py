"""Turning a repo's own agent hooks, and the scripts that they call, into a profile."""

import json
import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.agents import RECIPE_HOST
from sessrec.agents.facts import Json, table
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes, read_text, write_text
from sessrec.base.paths import abbreviate, real
from sessrec.config.models import Profile
from sessrec.config.profiles import check_hook
from sessrec.config.validation import parse
from sessrec.layers import recipe
from sessrec.planner.formats import json_document, json_hooks
from sessrec.planner.formats.base import Unparsable

_INTERPRETER = re.compile(
    r"(?:ba|da|z)?sh|python[\d.]*|node|bun|deno|tsx|ruby|perl|php|source|\.|run|exec"
)
_SCRIPT_SUFFIXES = (
    ".sh",
    ".bash",
    ".zsh",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
)


@dataclass
class Imported:
    hooks: list[Json] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)  # Relative to the repo.
    permissions_left: int = 0
    remarks: list[str] = field(default_factory=list)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def _called_scripts(top: Path, handler: Json) -> list[str]:
    """Files that the hook runs. Those that it only reads, such as .env, must not travel."""
    variable = RECIPE_HOST.project_variable
    roots = rf"\$\{{{variable}(?::-[^}}]*)?\}}|\${variable}|\$\(git rev-parse --show-toplevel\)"
    command, arguments = str(handler.get("command", "")), handler.get("args")
    words = (
        [command, *map(str, arguments)]
        if isinstance(arguments, list)
        else _words(re.sub(roots, ".", command))
    )
    found, interpreted = [], False
    for word in words:
        path = Path(os.path.normpath(top / re.sub(roots, ".", word)))
        if os.path.isfile(path) and path.is_relative_to(top) and real(path).is_relative_to(top):
            relative = path.relative_to(top)
            runs = os.access(path, os.X_OK) or (interpreted and path.suffix in _SCRIPT_SUFFIXES)
            runs = runs or (interpreted and (read_bytes(path) or b"").startswith(b"#!"))
            installed = {"node_modules", ".venv", "venv", ".git"} & set(relative.parts)
            if runs and not installed and not path.name.startswith(".env"):
                found.append(str(relative))
        interpreted = bool(_INTERPRETER.fullmatch(os.path.basename(word))) or (
            interpreted and word.startswith("-")
        )
    return found


def _without_nulls(value: Any) -> Any:
    """TOML has no null, and an agent takes one for an absent field."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(v) for v in value if v is not None] if isinstance(value, list) else value


def _portable(top: Path, handler: Json) -> Json:
    """The handler with this repo's own path replaced, so that it runs each repo's copy."""
    variable = f"${{{RECIPE_HOST.project_variable}}}"
    command = handler.get("command")
    if isinstance(handler.get("args"), list):
        text = json.dumps(handler).replace(json.dumps(f"{top}/")[1:-1], f"{variable}/")
        return dict(json.loads(text))
    if not isinstance(command, str):
        return handler
    for before, after in (
        (f'"{top}/', f'"{variable}/'),
        (f"'{top}/", f'"{variable}"\'/'),
        (f"{top}/", f'"{variable}"/'),
    ):
        command = command.replace(before, after)
    return {**handler, "command": command}


def _take(result: Imported, top: Path, entry: json_hooks.Entry) -> None:
    what = f"the {entry.event} hook {(entry.command or str(entry.handler.get('type')))[:60]!r}"
    only_grants = RECIPE_HOST.permission_events.get(entry.event)
    if json_hooks.launcher_source(entry.command) or recipe.is_recipe_hook(entry):
        return
    if only_grants:
        result.remarks.append(
            f"Skipped {what}: it answers permission prompts, and permissions never travel."
        )
        return
    matching = {} if entry.matcher is None else {"matcher": entry.matcher}
    handler = _without_nulls(_portable(top, entry.handler))
    hook = {"source": RECIPE_HOST.agent.name, "event": entry.event, **matching, **handler}
    if hook in result.hooks:
        return
    if only_grants is False:
        result.remarks.append(
            f"Check {what}: a {entry.event} hook can grant permission for a tool call."
        )
    result.hooks.append(hook)
    result.scripts += [path for path in _called_scripts(top, handler) if path not in result.scripts]


def read(top: Path) -> Imported:
    result = Imported()
    for name in (RECIPE_HOST.shared_hook_file, RECIPE_HOST.agent.hook_file):
        text = read_text(top / name) or ""
        try:
            permissions = table(json_document.parse(text), "permissions").values()
            entries = json_hooks.entries(text)
        except Unparsable as error:
            raise SessrecError(f"{abbreviate(top / name)}: {error}", "Correct the file.") from None
        result.permissions_left += sum(len(p) if isinstance(p, list) else 1 for p in permissions)
        for entry in entries:
            _take(result, top, entry)
    return result


def save(found: Imported, top: Path, file: Path) -> None:
    """Write the profile, with copies of its scripts in a folder of the same name beside it."""
    scripts = [{"from": f"{file.stem}/{path}", "to": path} for path in found.scripts]
    lists = {key: items for key, items in (("scripts", scripts), ("hooks", found.hooks)) if items}
    text = tomlkit.dumps({"description": f"The hooks of {top.name}", "extends": "default", **lists})
    # One profile that doesn't load would stop every command.
    for index, hook in enumerate(parse(file, text, Profile).hooks):
        check_hook(file, ["hooks", index], hook)
    for path in found.scripts:
        copy = file.with_suffix("") / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(top / path, copy)
    write_text(file, text)
