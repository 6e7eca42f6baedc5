"""Reading a script, in any language, for the files that it uses and whether it may be moved.

The reading is by pattern. In doubt it says that a script needs the work tree, where it acts as it
does at its source.
"""

import os
import re
from collections.abc import Collection
from functools import cache

from sessrec.config.script_files import ScriptFile
from sessrec.hooks.layers.script_paths import hooks_folder_of
from sessrec.shell.needs import SCRIPT_SUFFIXES

_COMMENT = re.compile(r"""(?m)^[ \t]*(?:(?:#|//).*|/\*\s(?s:.*?)\*/)| (?:#|//) [^"'\n]*$""")
_DOCSTRING = re.compile(r'''(?s)(?:\A|(?<=:)\n)\s*""".*?"""''')
_IN_THE_HOME_FOLDER = re.compile(r"""(?:~|\$HOME|\$\{HOME\})"?/[\w./-]+""")
_OWN_PLACE = (
    r"__file__|__FILE__|__filename|__dirname|__dir__|__DIR__|import\.meta\.\w+|sys\.argv\[0\]"
    r"|sys\.path\[0\]|process\.argv\[1\]|FindBin::\w+|BASH_SOURCE(?:\[0\])?|\$\{?0\b"
)
_STEP_UP = re.compile(r"(?i)dirname|__dir__|\.parent\b|%/\*|(?<![.\w])\.\.(?![.\w])|pardir|:h\b")
_BEFORE_A_PART = r"""(?:[/"']|\b(?:cd|pushd) +)"""
_ANY_HEIGHT = 99
_ASSIGNED = re.compile(
    r"\s*(?:(?:const|let|var|local|export|readonly|my) +)?\$?([\w.]+)(?::[^=(]*| *)=(?!=)"
)
# What is joined to a place: `"$DIR/a/b"`, `here / "a"`, `join(here, "a")`, `.with_name("a")`.
_JOINED = re.compile(
    r"""(?:\.\w+(?:\(\))?|%/\*|\[\d\]|[)}"'])*"""
    r"""((?:(?:\s*[/,+]\s*f?["']/?|/|\(["'])[\w.*-]+["']?)+)"""
)
_PACKAGE = re.compile(r"""(?:\bfrom|\bimport|\brequire)[ (]+["'](?!node:|\.)([@\w][\w/@.-]*)["']""")
_IN_NODE = frozenset(
    """assert buffer child_process crypto events fs http https module net os path process readline
    stream timers tty url util zlib""".split()
)


def is_code(script: ScriptFile) -> bool:
    has_no_suffix = not os.path.splitext(script.to)[1]
    is_marked = script.text.startswith("#!") or (script.executable and has_no_suffix)
    return is_marked or script.to.endswith(SCRIPT_SUFFIXES)


def is_shell(script: ScriptFile) -> bool:
    if script.text.startswith("#!"):
        return bool(re.match(r"#!.*\b(?:ba|da|z)?sh\b", script.text))
    return script.to.endswith((".sh", ".bash", ".zsh"))


def without_remarks(text: str) -> str:
    """Drop comments and Python's docstrings."""
    without_comments = _COMMENT.sub("", text)
    return _DOCSTRING.sub("\n", without_comments)


@cache
def _names_in(text: str) -> frozenset[str]:
    """Return a text's words that could name a file, a folder or a module."""
    return frozenset(re.findall(r"[\w.-]+", text) + re.findall(r"[\w-]+", text))


def names_file(text: str, path: str) -> bool:
    """Tell whether a text has a file's name, or the name that it would be imported by."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    if stem in ("__init__", "__main__", "index"):
        stem = os.path.basename(folder)
    is_a_module = suffix in SCRIPT_SUFFIXES and suffix not in (".sh", ".bash", ".zsh")
    if is_a_module and stem in _names_in(text):
        imported = rf"(?:import|from|require| -m )[^\n]*(?<![\w-]){re.escape(stem)}(?![\w-])"
        if re.search(imported, text):
            return True
    return name in _names_in(text) or (" " in name and name in text)


def without_home_paths(text: str) -> str:
    return _IN_THE_HOME_FOLDER.sub("", text)


def names_folder_from_the_top(text: str, folder: str) -> bool:
    """Tell whether a text has every part of a folder's path, joined in whatever way."""
    first, *others = folder.split("/")
    if first and first not in _names_in(text) and not (" " in first and first in text):
        return False
    return all(re.search(rf"{_BEFORE_A_PART}{re.escape(part)}(?![\w-])", text) for part in others)


def names_its_own_place(text: str) -> bool:
    return bool(re.search(_OWN_PLACE, text))


def needs_npm_packages(script: ScriptFile) -> bool:
    """Tell whether a script uses `node_modules`, which is looked for around the script."""
    if not script.to.endswith((".js", ".mjs", ".cjs", ".ts", ".mts")):
        return False
    packages = _PACKAGE.findall(without_remarks(script.text))
    return any(package.split("/")[0] not in _IN_NODE for package in packages)


def _steps_up(line: str) -> int:
    if re.search(r"\.parents\b(?!\[\d\])|\bgit\b", line):
        return _ANY_HEIGHT
    indexed = sum(int(index) + 1 for index in re.findall(r"\.parents\[(\d)\]", line))
    return indexed + len(_STEP_UP.findall(line))


def looks_around_itself(path: str, text: str, files: Collection[str]) -> bool:
    """Tell whether a script goes from its own place to anything but the profile's `files`.

    It may climb to the repo's top, say, or keep a log beside itself. This follows the script's
    place through its variables, and counts how far above the script each one is.
    """
    folder = os.path.dirname(path)
    highest = path.removeprefix(hooks_folder_of(path) or folder).count("/") or 1
    known = {".", "..", *(part for file in files for part in file.split("/"))}

    def unless_ours(found: re.Match[str]) -> str:
        named = os.path.normpath(os.path.join(folder, found[0]))
        is_ours = any(re.match(rf"{re.escape(named)}(?:$|[./])", file) for file in files)
        return "." if is_ours else found[0]

    text = re.sub(r"(?:\.\./)+\w[\w./-]*", unless_ours, text)
    if re.search(r"""(?:from|import|require)[ (]+["']\.\./""", text):
        return True
    heights: dict[str, int] = {}
    current = None  # The height of what the script has made its current folder, or returned.
    for line in re.sub(r"(?<=[(,])\s*\n\s*|\n\s*(?=[.)/])", "", text).splitlines():
        assigned = _ASSIGNED.match(line)
        variables = [rf"(?<![\w-]){re.escape(name)}\b" for name in heights]
        any_place = re.compile("|".join([_OWN_PLACE, *variables]))
        places = list(any_place.finditer(line, assigned.end() if assigned else 0))
        if not places and current is None:
            continue
        start = max((heights.get(place[0], 0) for place in places), default=current or 0)
        height = start + _steps_up(line)
        joined = [found[1] for place in places if (found := _JOINED.match(line, place.end()))]
        names = re.findall(r"[\w.*-]+", " ".join(joined))
        if height > highest or any(name not in known and "*" not in name for name in names):
            return True
        if assigned and places:
            is_a_climb = height > start and any(place[0] == assigned[1] for place in places)
            if is_a_climb:
                return True
            below = [name for name in names if name not in (".", "..")]
            is_a_file = bool(below) and "." in below[-1]
            if not is_a_file:
                heights[assigned[1]] = height - len(below)
        elif places and re.search(r"(?:^|[;&|])\s*(?:cd|pushd|return)\b|chdir", line):
            current = height
    return False
