"""Asking git for its version, its settings and its hooks folder."""

import re
from functools import cache
from pathlib import Path

from sessrec.git.command import fields, run


@cache
def version() -> tuple[int, ...]:
    numbers = re.findall(r"\d+", run(Path("/"), "version"))
    return tuple(map(int, numbers[:2]))


def config(folder: Path, pattern: str) -> dict[str, str]:
    """Read the settings in force whose lower-case names match. The last value of each wins."""
    return {name: value for _, name, value in config_with_files(folder, pattern)}


def quoted(value: str) -> str:
    """Quote a value for a config file."""
    escaped = re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n")
    return f'"{escaped}"'


def hooks_folder(top: Path) -> Path:
    """Ask in which folder git looks for hook files."""
    return top / run(top, "rev-parse", "--git-path", "hooks")


def config_with_files(folder: Path, pattern: str) -> list[tuple[str, str, str]]:
    """List every value of the settings that match, each as its file, its name and the value."""
    options = ("-z", "--show-origin", "--get-regexp")
    output = fields(run(folder, "config", *options, pattern, accept=(0, 1)))
    settings = []
    for origin, entry in zip(output[::2], output[1::2], strict=True):
        name, _, value = entry.partition("\n")
        settings.append((origin.removeprefix("file:"), name, value))
    return settings
