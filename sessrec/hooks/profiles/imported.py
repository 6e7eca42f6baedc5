"""Writing an imported profile's folder, and updating it from its source.

The folder holds the profile, its files and a record of the last import. `NAME.toml` beside it is a
symlink to the profile, and is the path that `profile import` reports.
"""

import hashlib
import json
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes, read_text, write_text
from sessrec.base.paths import abbreviate, absolute
from sessrec.base.text import decode, decode_exactly
from sessrec.config.hook_checks import check_hook
from sessrec.config.hook_ids import first_free, readable_name
from sessrec.config.models import Hook, Profile
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.config.validation import parse, read_config_text
from sessrec.hooks.profiles import importing
from sessrec.hooks.profiles.importing import FileCopy, Imported

_ORIGIN_FILE = "imported.json"


@dataclass
class LastImport:
    """What the source held, so that an update can tell its changes from the user's."""

    source: str
    hooks: list[Json]
    digests: dict[str, str]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _last_import(folder: Path) -> LastImport:
    try:
        return LastImport(**json.loads(read_text(folder / _ORIGIN_FILE) or ""))
    except (ValueError, TypeError):
        raise SessrecError(
            f"{abbreviate(folder)} has no record of an import, so its source is unknown",
            "Import it under a new name: sessrec profile import SOURCE --name NAME",
        ) from None


def _script_entries(found: Imported) -> list[Json]:
    """Return a `scripts` entry for each top-level name among the imported files."""
    tops = dict.fromkeys(name.partition("/")[0] for name in found.files)
    return [{"from": top, "to": top} for top in tops]


def check(file: Path, text: str) -> None:
    for index, hook in enumerate(parse(file, text, Profile).hooks):
        check_hook(file, ["hooks", index], hook)


def write_file(path: Path, copy: FileCopy) -> None:
    write_text(path, decode_exactly(copy.content), 0o755 if copy.executable else 0o644)


def _write_profile(folder: Path, text: str, found: Imported, source: Path) -> None:
    digests = {name: _digest(copy.content) for name, copy in found.files.items()}
    write_text(folder / FILE_IN_FOLDER, text)
    origin = LastImport(abbreviate(source), found.hooks, digests)
    write_text(folder / _ORIGIN_FILE, json.dumps(vars(origin), indent=2) + "\n")


def create(found: Imported, source: Path, file: Path) -> None:
    """Write a new profile's folder, and the symlink `file` to its profile.toml."""
    document: Json = {"description": f"The hooks of {source.name}", "extends": "default"}
    if found.files:
        document["scripts"] = _script_entries(found)
    if found.hooks:
        document["hooks"] = found.hooks
    text = tomlkit.dumps(document)
    check(file, text)
    folder = file.with_suffix("")
    if folder.exists():
        raise SessrecError(f"{abbreviate(folder)} exists already", "Choose another --name.")
    for name, copy in found.files.items():
        write_file(folder / name, copy)
    _write_profile(folder, text, found, source)
    file.symlink_to(f"{folder.name}/{FILE_IN_FOLDER}")


@dataclass(frozen=True)
class SourceChange:
    path: str  # In the profile's folder.
    action: str  # create, update or delete.
    diff: str


@dataclass
class ProfileUpdate:
    profile: str
    source: Path
    changes: list[SourceChange]
    conflicts: list[str]  # Files that the user has changed too.
    dry_run: bool


def change_of(name: str, old: bytes | None, new: bytes | None) -> SourceChange:
    before, after = (decode(content or b"").splitlines() for content in (old, new))
    diff = "\n".join(unified_diff(before, after, name, name, lineterm="", n=2))
    action = "create" if old is None else "update"
    return SourceChange(name, "delete" if new is None else action, diff)


def _is_same_slot(one: Json, other: Json) -> bool:
    return (one["source"], one["event"]) == (other["source"], other["event"])


def _without_id(hook: Json) -> Json:
    return {key: value for key, value in hook.items() if key != "id"}


def _successors(gone: list[Json], added: list[Json]) -> dict[int, Json]:
    """Take from `added` the hook that each of `gone` has become, by its index there.

    One that runs the same script comes before any other at the same event.
    """
    found = {}
    for must_run_the_same in (True, False):
        for index, old in enumerate(gone):
            name = readable_name(Hook.model_construct(**old))
            for hook in added:
                runs_the_same = readable_name(Hook.model_construct(**hook)) == name
                is_alike = _is_same_slot(hook, old) and (runs_the_same or not must_run_the_same)
                if is_alike and index not in found:
                    found[index] = hook
                    added.remove(hook)
                    break
    return found


def _update_hooks(hooks: Any, before: list[Json], now: list[Json]) -> None:
    """Apply the source's changes to the profile's hooks.

    A changed hook is changed in place, so that it keeps its `id` and keys such as `also`.
    """
    added = [hook for hook in now if _without_id(hook) not in map(_without_id, before)]
    gone = [hook for hook in before if _without_id(hook) not in map(_without_id, now)]
    successors = _successors(gone, added)
    for index, old in enumerate(map(_without_id, gone)):
        successor = _without_id(successors[index]) if index in successors else None
        keys = ("source", "event", "command", "prompt")
        mine = [hook for hook in hooks if all(hook.get(key) == old.get(key) for key in keys)]
        if not mine:
            continue  # The user has taken it out, or rewritten it.
        if successor is None:
            hooks.remove(mine[0])
            continue
        for key in old.keys() - successor.keys():
            mine[0].pop(key, None)
        mine[0].update({key: value for key, value in successor.items() if old.get(key) != value})
    for hook in added:
        taken = [other.get("id", "") for other in hooks]
        hooks.append(hook | {"id": first_free(hook["id"], taken)})


def _updated_text(text: str, last: LastImport, found: Imported) -> str:
    document = tomlkit.parse(text)
    _update_hooks(document.setdefault("hooks", tomlkit.aot()), last.hooks, found.hooks)
    scripts = document.setdefault("scripts", tomlkit.aot())
    wanted = _script_entries(found)
    earlier = {name.partition("/")[0] for name in last.digests}
    for entry in list(scripts):
        if entry["from"] in earlier and entry["from"] not in [each["from"] for each in wanted]:
            scripts.remove(entry)
    for entry in wanted:
        if entry["from"] not in earlier:
            scripts.append(entry)
    return tomlkit.dumps(document)


def _compare_files(folder: Path, last: LastImport, found: Imported, update: ProfileUpdate) -> None:
    for name in sorted({*last.digests, *found.files}):
        new = found.files[name].content if name in found.files else None
        if last.digests.get(name) == (None if new is None else _digest(new)):
            continue
        # The record may come from a teammate, and must not reach outside the folder.
        if not absolute(name, folder).is_relative_to(folder):
            continue
        mine = read_bytes(folder / name)
        if mine == new:
            continue
        update.changes.append(change_of(name, mine, new))
        if mine is not None and _digest(mine) != last.digests.get(name):
            update.conflicts.append(name)


def update(name: str, folder: Path, dry_run: bool, force: bool) -> ProfileUpdate:
    """Take an imported profile from its source again, keeping the user's own changes.

    If both have changed a file, nothing is written without `force`.
    """
    last = _last_import(folder)
    result = ProfileUpdate(name, absolute(last.source), [], [], dry_run)
    if not result.source.is_dir():
        fix = f"Put it back, or correct `source` in {folder}/imported.json."
        raise SessrecError(f"the profile's source, {last.source}, does not exist", fix)
    found = importing.read(result.source)
    file = folder / FILE_IN_FOLDER
    old_text = read_config_text(file)
    check(file, old_text)
    text = _updated_text(old_text, last, found)
    check(file, text)
    _compare_files(folder, last, found, result)
    file_changes = list(result.changes)
    if text != old_text:
        result.changes.append(change_of(FILE_IN_FOLDER, old_text.encode(), text.encode()))
    if force:
        result.conflicts = []
    if dry_run or result.conflicts:
        return result
    for change in file_changes:
        if change.action == "delete":
            (folder / change.path).unlink()
        else:
            write_file(folder / change.path, found.files[change.path])
    _write_profile(folder, text, found, result.source)
    return result
