"""Taking an imported profile from its source again. What the user has changed in it stays."""

from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes
from sessrec.base.paths import absolute
from sessrec.base.text import decode
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.config.validation import read_config_text
from sessrec.hooks.sync import profile_folder, profile_import
from sessrec.hooks.sync.profile_folder import LastImport, digest
from sessrec.hooks.sync.profile_import import Imported


@dataclass(frozen=True)
class SourceChange:
    path: str  # In the profile's folder.
    action: str  # create, update or delete.
    diff: str


@dataclass
class ProfileUpdate:
    source: Path
    changes: list[SourceChange] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # Files that the user has changed too.


def _change(name: str, old: bytes | None, new: bytes | None) -> SourceChange:
    before, after = (decode(content or b"").splitlines() for content in (old, new))
    diff = "\n".join(unified_diff(before, after, name, name, lineterm="", n=2))
    action = "create" if old is None else "update"
    return SourceChange(name, "delete" if new is None else action, diff)


def _is_same_slot(one: Json, other: Json) -> bool:
    return (one["source"], one["event"]) == (other["source"], other["event"])


def _update_hooks(hooks: Any, before: list[Json], now: list[Json]) -> None:
    """A changed hook is changed in place, so that it keeps keys such as `also`."""
    added = [hook for hook in now if hook not in before]
    for old in (hook for hook in before if hook not in now):
        successor = next((hook for hook in added if _is_same_slot(hook, old)), None)
        if successor:
            added.remove(successor)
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
        hooks.append(hook)


def _updated_text(text: str, last: LastImport, found: Imported) -> str:
    document = tomlkit.parse(text)
    _update_hooks(document.setdefault("hooks", tomlkit.aot()), last.hooks, found.hooks)
    scripts = document.setdefault("scripts", tomlkit.aot())
    wanted = profile_folder.script_entries(found)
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
        if last.digests.get(name) == (None if new is None else digest(new)):
            continue
        # The record may come from a teammate, and must not reach outside the folder.
        if not absolute(name, folder).is_relative_to(folder):
            continue
        mine = read_bytes(folder / name)
        if mine == new:
            continue
        update.changes.append(_change(name, mine, new))
        if mine is not None and digest(mine) != last.digests.get(name):
            update.conflicts.append(name)


def update(folder: Path, dry_run: bool, force: bool) -> ProfileUpdate:
    """With a conflict nothing is written, unless it is forced."""
    last = profile_folder.last_import(folder)
    result = ProfileUpdate(absolute(last.source))
    if not result.source.is_dir():
        fix = f"Put it back, or correct `source` in {folder}/imported.json."
        raise SessrecError(f"the profile's source, {last.source}, does not exist", fix)
    found = profile_import.read(result.source)
    file = folder / FILE_IN_FOLDER
    old_text = read_config_text(file)
    profile_folder.check(file, old_text)
    text = _updated_text(old_text, last, found)
    profile_folder.check(file, text)
    _compare_files(folder, last, found, result)
    file_changes = list(result.changes)
    if text != old_text:
        result.changes.append(_change(FILE_IN_FOLDER, old_text.encode(), text.encode()))
    if force:
        result.conflicts = []
    if dry_run or result.conflicts:
        return result
    for change in file_changes:
        if change.action == "delete":
            (folder / change.path).unlink()
        else:
            profile_folder.write_file(folder / change.path, found.files[change.path])
    profile_folder.write_profile(folder, text, found, result.source)
    return result
