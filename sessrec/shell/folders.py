"""Where a command line does its work."""

import os
from typing import NamedTuple

from sessrec.shell.programs import Role, role_of, with_values_apart, without_prefixes
from sessrec.shell.syntax import parse

_FOLDER_OPTIONS = ("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "--work-tree")


class Stop(NamedTuple):
    path: str  # A folder that a program ran in, or a path that it was given.
    only_looks: bool


def resolved(path: str, folder: str) -> str:
    """Resolve a word to a path from `folder`. It is empty if the word has an unknown variable."""
    for home in ("$HOME", "${HOME}"):
        path = path.replace(home, "~")
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser(path)
    if "$" in path:
        return ""  # Which is in no repo, like all that is relative to it.
    return os.path.normpath(os.path.join(folder, path))


def _paths_in(arguments: list[str], folder: str) -> list[str]:
    """List the folder that a call works in, and the arguments that have a slash, as paths."""
    words = with_values_apart(arguments)
    paths = []
    for previous, word in zip(["", *words], words, strict=False):
        if previous in _FOLDER_OPTIONS and not word.isdigit():
            folder = resolved(word, folder)
        elif "/" in word and "\n" not in word and len(word) < 1024:
            paths.append(resolved(word, folder))
    return [folder, *paths]


def stops_of(command: str, folder: str) -> list[Stop]:
    """List the places that a line touches, in order. A `cd` lasts to the end of the line."""
    stops = []
    for call in parse(command).calls:
        program, *arguments = without_prefixes(call)
        if program in ("cd", "pushd"):
            folder = resolved(arguments[-1] if arguments else "~", folder)
            continue
        paths = _paths_in(arguments, folder) + [resolved(file, folder) for file in call.writes]
        if "/" in call.words[0]:
            paths.append(resolved(call.words[0], folder))
        stops += [Stop(path, role_of(call) is Role.LOOK) for path in paths]
    return stops
