"""Whether an event happens in one of some parts of a monorepo."""

import os
import re
from fnmatch import fnmatchcase

from sessrec.hooks.dialects.payloads import Json

_PATH_ARGUMENTS = ("file_path", "notebook_path", "path", "dir_path")
_MOST_WORDS = 200


def _starts_with(names: list[str], glob: list[str]) -> bool:
    if not glob:
        return True
    if glob[0] == "**":
        return any(_starts_with(names[skip:], glob[1:]) for skip in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], glob[0]) and _starts_with(names[1:], glob[1:])


def _paths_of(payload: Json) -> list[str]:
    """A call on a file is where that file is. A command is in its folder, and in all it names."""
    arguments = payload.get("tool_input") or {}
    named = [arguments.get(key) or payload.get(key) for key in _PATH_ARGUMENTS]
    files = [path for path in named if isinstance(path, str)]
    command = arguments.get("command") or payload.get("command") or ""
    words = re.findall(r"[^\s;&|<>()'\"=\0]+", str(command))[:_MOST_WORDS]
    return [*(files or ["."]), *words]


def is_in_projects(payload: Json, projects: list[str], top: str) -> bool:
    """`payload` is as Claude Code sends it."""
    globs = [project.split("/") for project in projects]
    for path in _paths_of(payload):
        full_path = os.path.realpath(os.path.join(payload.get("cwd") or top, path))
        names = os.path.relpath(full_path, top).split("/")
        if names[0] not in (".", "..") and any(_starts_with(names, glob) for glob in globs):
            return True
    return False
