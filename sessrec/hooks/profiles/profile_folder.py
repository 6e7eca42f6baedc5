"""Reading a folder that already is a profile, without leaving that folder."""

import os
import tomllib
from pathlib import Path

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import read_text
from sessrec.base.paths import abbreviate
from sessrec.config import globs, script_files
from sessrec.config.models import Profile, Script
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.config.script_files import ScriptFile, why_left_behind
from sessrec.config.validation import parse, read_config_text
from sessrec.hooks.profiles.plugins import inside


def is_one(folder: Path) -> bool:
    """Tell whether a folder is a profile with hooks. Other tools have a profile.toml too."""
    return "hooks" in (read_text(inside(folder, FILE_IN_FOLDER)) or "")


def _check_stays_inside(folder: Path, script: Script) -> None:
    if ".." in script.source.split("/"):
        fix = f"Put what it names beside {FILE_IN_FOLDER}."
        raise SessrecError(f"{script.source!r} leads out of {abbreviate(folder)}", fix)
    start = script.source
    if globs.has_wildcard(start):
        start, _ = globs.split_at_wildcard(start)
    for parent, folders, files in os.walk(inside(folder, start or ".")):
        folders[:] = [name for name in folders if not why_left_behind(name)]
        for name in folders + files:
            if not why_left_behind(name):
                inside(folder, os.path.join(parent, name))


def read(folder: Path) -> tuple[list[Json], list[ScriptFile]]:
    """Return a profile's hooks as they are written, and its scripts."""
    file = inside(folder, FILE_IN_FOLDER)
    text = read_config_text(file)
    scripts = []
    for script in parse(file, text, Profile).scripts:
        _check_stays_inside(folder, script)
        try:
            scripts += script_files.read(script, [folder])
        except OSError as error:
            fix = f"Correct `scripts` in {abbreviate(file)}."
            raise SessrecError(f"cannot read {describe(error)}", fix) from None
    return tomllib.loads(text).get("hooks", []), scripts
