"""Finding the scripts in a repo that an agent's hook runs."""

import os
import re
from pathlib import Path

from sessrec.agents import RECIPE_HOST
from sessrec.agents.facts import Json
from sessrec.base.files import read_bytes
from sessrec.base.paths import real
from sessrec.shell.syntax import parse

_INTERPRETER = re.compile(
    r"(?:ba|da|z)?sh|python[\d.]*|node|bun|deno|tsx|ruby|perl|php|source|\.|run|exec"
)
_SCRIPT_SUFFIXES = frozenset(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php".split())
_INSTALLED_FOLDERS = frozenset({"node_modules", ".venv", "venv", ".git"})


def _with_top_as_dot(text: str) -> str:
    """Each way for a hook to name the repo's top becomes `.`."""
    variable = RECIPE_HOST.project_variable
    braced = rf"\$\{{{variable}(?::-[^}}]*)?\}}"
    plain = rf"\${variable}"
    from_git = r"\$\(git rev-parse --show-toplevel\)"
    return re.sub(f"{braced}|{plain}|{from_git}", ".", text)


def _words(handler: Json) -> list[str]:
    command = str(handler.get("command", ""))
    arguments = handler.get("args")
    if isinstance(arguments, list):
        return [command, *map(str, arguments)]
    return [word for call in parse(_with_top_as_dot(command)).calls for word in call.words]


def _is_file_in(top: Path, path: Path) -> bool:
    return os.path.isfile(path) and path.is_relative_to(top) and real(path).is_relative_to(top)


def _is_run(path: Path, after_interpreter: bool) -> bool:
    if os.access(path, os.X_OK):
        return True
    if not after_interpreter:
        return False
    if path.suffix in _SCRIPT_SUFFIXES:
        return True
    content = read_bytes(path) or b""
    return content.startswith(b"#!")


def _may_travel(script: Path) -> bool:
    return _INSTALLED_FOLDERS.isdisjoint(script.parts) and not script.name.startswith(".env")


def called_scripts(top: Path, handler: Json) -> list[str]:
    """Files that the hook runs. Those that it only reads, such as .env, must not travel."""
    scripts = []
    after_interpreter = False
    for word in _words(handler):
        path = Path(os.path.normpath(top / _with_top_as_dot(word)))
        if _is_file_in(top, path) and _is_run(path, after_interpreter):
            script = path.relative_to(top)
            if _may_travel(script):
                scripts.append(str(script))
        if _INTERPRETER.fullmatch(os.path.basename(word)):
            after_interpreter = True
        elif not word.startswith("-"):
            after_interpreter = False
    return scripts
