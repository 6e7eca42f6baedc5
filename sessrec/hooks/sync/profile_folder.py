"""An imported profile on disk: one folder with the profile, its files, and what was last taken.

`NAME.toml` beside the folder is a symlink into it, for programs that look for the profile there.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text, write_text
from sessrec.base.paths import abbreviate
from sessrec.base.text import decode_exactly
from sessrec.config.hook_checks import check_hook
from sessrec.config.models import Profile
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.config.validation import parse
from sessrec.hooks.sync.profile_import import FileCopy, Imported

_ORIGIN_FILE = "imported.json"


@dataclass
class LastImport:
    """What the source held, so that an update can tell its changes from the user's."""

    source: str
    hooks: list[Json]
    digests: dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def last_import(folder: Path) -> LastImport:
    try:
        return LastImport(**json.loads(read_text(folder / _ORIGIN_FILE) or ""))
    except (ValueError, TypeError):
        raise SessrecError(
            f"{abbreviate(folder)} has no record of an import, so its source is unknown",
            "Import it under a new name: sessrec profile import SOURCE --name NAME",
        ) from None


def script_entries(found: Imported) -> list[Json]:
    """One for each folder at the top, since the copy holds nothing but what was taken."""
    tops = dict.fromkeys(name.partition("/")[0] for name in found.files)
    return [{"from": top, "to": top} for top in tops]


def check(file: Path, text: str) -> None:
    for index, hook in enumerate(parse(file, text, Profile).hooks):
        check_hook(file, ["hooks", index], hook)


def write_file(path: Path, copy: FileCopy) -> None:
    write_text(path, decode_exactly(copy.content), 0o755 if copy.executable else 0o644)


def write_profile(folder: Path, text: str, found: Imported, source: Path) -> None:
    digests = {name: digest(copy.content) for name, copy in found.files.items()}
    write_text(folder / FILE_IN_FOLDER, text)
    origin = LastImport(abbreviate(source), found.hooks, digests)
    write_text(folder / _ORIGIN_FILE, json.dumps(vars(origin), indent=2) + "\n")


def create(found: Imported, source: Path, file: Path) -> None:
    document: Json = {"description": f"The hooks of {source.name}", "extends": "default"}
    if found.files:
        document["scripts"] = script_entries(found)
    if found.hooks:
        document["hooks"] = found.hooks
    text = tomlkit.dumps(document)
    check(file, text)
    folder = file.with_suffix("")
    if folder.exists():
        raise SessrecError(f"{abbreviate(folder)} exists already", "Choose another --name.")
    for name, copy in found.files.items():
        write_file(folder / name, copy)
    write_profile(folder, text, found, source)
    file.symlink_to(f"{folder.name}/{FILE_IN_FOLDER}")
