"""The scripts and the programs that a hook's command line needs."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.programs import without_prefixes
from sessrec.shell.syntax import Call, parse

SCRIPT_SUFFIXES = tuple(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php".split())
_TOP = lazy_pattern(
    r"\$\{\w+_PROJECT_DIR(?::?-[^}]*)?\}|\$\w+_PROJECT_DIR\b"
    r"|(?:\$\(|`)git rev-parse --show-toplevel(?: 2>/dev/null)?[)`]|\$\{SESSREC_TOP-\.\}"
)
_HOME = lazy_pattern(r"^\$(?:HOME|\{HOME\})/")
_INTERPRETER = lazy_pattern(
    r"(?:ba|da|z)?sh|python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|source|\.|uv|npx"
)
_BUILT_IN = frozenset(
    """. : [ alias break cd command continue echo eval exit export false local printf pwd read
    return set shift source test trap true type umask unset wait""".split()
)
_OUTPUT_OPTION = r"(?m)^(?:-o|--(?:out|log|append)[\w-]*)[=\n](.+)"
_ASKS_FIRST = lazy_pattern(r"\[\[? +(?:! +)?-[efxrs] |\btest +-[efxrs] |\bcommand -v |\bwhich ")


class NeededScript(NamedTuple):
    path: str  # From the top, or absolute, or from `~`.
    is_direct: bool  # It is started without an interpreter, and so needs its run bit.


def with_top_as_dot(text: str) -> str:
    """Replace each way for a hook to name the repo's top with `.`."""
    return _TOP.sub(".", text)


def _script_among(arguments: list[str]) -> str | None:
    for word in arguments:
        if word in ("-c", "-m"):
            break
        is_a_path = "/" in word or word.endswith(SCRIPT_SUFFIXES)
        if is_a_path and not re.search(r"^[-@]|[;(){}\n]", _HOME.sub("", word)):
            return word
    return None


@lru_cache(maxsize=1024)  # A profile's lines are asked about for each repo.
def _calls_of_scripts(command: str) -> list[tuple[Call, NeededScript]]:
    scripts = []
    folder = "."
    for call in parse(command).calls:
        program, *arguments = map(with_top_as_dot, without_prefixes(call))
        if program == "cd" and arguments:
            folder = arguments[-1]
        path = program if "/" in program else None
        if _INTERPRETER.fullmatch(os.path.basename(program)):
            path = _script_among(arguments) or path
        if path:
            is_direct = path == program
            path = _HOME.sub("~/", path)
            is_anchored = path.startswith("~") or any(map(_TOP.search, call.words))
            path = os.path.normpath(path if is_anchored else os.path.join(folder, path))
            if not re.search(r"[$`*]", path):
                scripts.append((call, NeededScript(path, is_direct)))
    return scripts


def scripts_run_by(command: str) -> list[NeededScript]:
    """Return the scripts that a command runs.

    A path with a variable in it is left out, unless that names the top or the home folder.
    """
    return [script for _, script in _calls_of_scripts(command)]


def scripts_needed_by(command: str) -> list[list[NeededScript]]:
    """Return the scripts that a command cannot do without. Of each list, any one is enough.

    A script after `||` is a fallback: it can stand in for an earlier one, but is not needed itself.
    """
    scripts = _calls_of_scripts(command)
    needed = []
    for call, script in scripts:
        if not call.stands_in_for:
            fallbacks = [each for later, each in scripts if call in later.stands_in_for]
            needed.append([script, *fallbacks])
    return needed


def files_written_by(command: str) -> list[str]:
    """List the files that output is sent to, also through a plain variable."""
    values = dict(re.findall(r"""(?m)\b(\w+)=["']?([^\n;"']+)""", command))
    files = []
    for call in parse(command).calls:
        files += call.writes
        files += re.findall(_OUTPUT_OPTION, "\n".join(call.words))
        if call.program == "tee":
            files += [word for word in call.words[1:] if not word.startswith("-")]
    return [values.get(file.strip("${}"), file) for file in files]


@lru_cache(maxsize=1024)
def programs_run_by(command: str) -> list[str]:
    """Return the programs that a command looks for on PATH."""
    names = [without_prefixes(call)[0] for call in parse(command).calls]
    plain = [name for name in names if re.fullmatch(r"[\w.+-]+", name) and name not in _BUILT_IN]
    return [name for name in dict.fromkeys(plain) if f"{name}()" not in command]


def looks_before_it_runs(command: str) -> bool:
    """Tell whether a command checks that something exists, as in `[ -x lint.sh ] && ./lint.sh`."""
    return bool(_ASKS_FIRST.search(command))
