"""Pinning a profile to a commit of a git remote, and moving that pin."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_exactly, replace_if_unchanged
from sessrec.base.text import encode
from sessrec.config import edit
from sessrec.config.load import from_text
from sessrec.config.pins import Pin, Place, Reading
from sessrec.config.script_files import ScriptFile
from sessrec.config.validation import read_config_text
from sessrec.hooks.profiles import fetching, imported
from sessrec.hooks.profiles.imported import SourceChange


@dataclass(frozen=True)
class PinUpdate:
    profile: str
    source: str  # The URL.
    rev: str | None
    commit: str
    previous_rev: str | None
    previous_commit: str | None
    changes: list[SourceChange]
    left: list[str]
    remarks: list[str]
    conflicts: list[str]  # Always empty, since nobody edits what is fetched.
    dry_run: bool


def create(config: Path, name: str, url: str, rev: str | None) -> tuple[Pin, Reading]:
    """Fetch a remote's commit, and add a profile that is pinned to it to the config."""
    pin, _ = fetching.resolve(url, rev)
    reading = fetching.fetch(pin)
    old = read_exactly(config)
    values = {"url": pin.url, "rev": pin.rev, "commit": pin.commit, "extends": "default"}
    text = edit.with_profile(edit.TEMPLATE if old is None else old, name, values)
    problem = from_text(config, text).profiles[name].problem
    if problem:
        raise problem
    replace_if_unchanged(config, old, text)
    return pin, reading


def _hooks_text(reading: Reading | None) -> bytes | None:
    return encode(tomlkit.dumps({"hooks": reading.hooks})) if reading else None


def _scripts(pin: Pin, reading: Reading | None) -> dict[str, ScriptFile]:
    scripts = Place.of(pin.commit).scripts(reading) if reading else []
    return {script.to: script for script in scripts}


def _script_change(name: str, old: ScriptFile | None, new: ScriptFile | None) -> SourceChange:
    before, after = (encode(script.text) if script else None for script in (old, new))
    change = imported.change_of(name, before, after)
    if old and new and old.executable != new.executable:
        mode = "now executable" if new.executable else "no longer executable"
        return replace(change, diff=f"{mode}\n{change.diff}".strip())
    return change


def _changes(old: Pin, before: Reading | None, new: Pin, after: Reading) -> list[SourceChange]:
    changes = []
    if _hooks_text(before) != _hooks_text(after):
        changes.append(imported.change_of("hooks", _hooks_text(before), _hooks_text(after)))
    old_scripts = _scripts(old, before)
    new_scripts = _scripts(new, after)
    for name in sorted(old_scripts | new_scripts):
        if old_scripts.get(name) != new_scripts.get(name):
            changes.append(_script_change(name, old_scripts.get(name), new_scripts.get(name)))
    return changes


def _ids_that_go(before: Reading | None, after: Reading) -> list[str]:
    old_ids = {hook["id"] for hook in before.hooks} if before else set()
    gone = sorted(old_ids - {hook["id"] for hook in after.hooks})
    if not gone:
        return []
    return [f"These ids are gone, so take them out of any `skip`: {', '.join(gone)}."]


def update(name: str, file: Path, old: Pin, rev: str | None, dry_run: bool) -> PinUpdate:
    """Compare a pin with what its rev, or another, stands for now, and move it in `file`."""
    new, remarks = fetching.resolve(old.url, rev or old.rev, may_be_offline=rev is not None)
    after = fetching.fetch(new)
    before = None
    if old.commit and not old.mistake():
        with suppress(SessrecError):
            before = fetching.fetch(old)
        if before is None:
            remarks.append(f"{old.version} cannot be read, so everything is shown as new.")
    changes = _changes(old, before, new, after)
    remarks += [each for each in after.remarks if not before or each not in before.remarks]
    remarks += _ids_that_go(before, after)
    if new != old and not dry_run:
        text = read_config_text(file)
        moved = edit.with_pin_moved(text, name, {"rev": new.rev, "commit": new.commit})
        replace_if_unchanged(file, text, moved)
    return PinUpdate(
        profile=name,
        source=new.shown_url,
        rev=new.rev,
        commit=new.commit,
        previous_rev=old.rev,
        previous_commit=old.commit or None,
        changes=changes,
        left=[each for each in after.left if not before or each not in before.left],
        remarks=remarks,
        conflicts=[],
        dry_run=dry_run,
    )
