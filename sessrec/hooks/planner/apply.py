"""Carrying out a plan. Call with the sync lock held."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import describe
from sessrec.base.files import read_exactly, replace_if_unchanged, temp_for
from sessrec.base.paths import is_inside, real, shell_word
from sessrec.hooks.planner.compare import FilePlan, Scope
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.receipt import FileRecord, Receipt, ReceiptFile


@dataclass
class Plan:
    scope: Scope
    receipt_file: ReceiptFile
    receipt: Receipt
    files: list[FilePlan]  # In the order of writing.
    other_findings: list[Finding] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        findings = list(self.other_findings)
        for file in self.files:
            findings += file.findings
        return findings

    @property
    def changes(self) -> list[FilePlan]:
        return [file for file in self.files if file.writes]


def _covering_both(before: FileRecord | None, after: FileRecord | None) -> FileRecord | None:
    """Return a record that is true of the file both before and after it is written."""
    if before is None or after is None:
        return before or after
    items = {owner: dict(written) for owner, written in before.items.items()}
    for owner, written in after.items.items():
        for key, digests in written.items():
            earlier = items.setdefault(owner, {}).get(key, [])
            items[owner][key] = sorted({*earlier, *digests})
    return replace(after, items=items, undo=before.undo | after.undo)


def _save_receipt(plan: Plan, records: dict[Path, FileRecord | None], folders: set[Path]) -> None:
    files = {path: record for path, record in records.items() if record}
    old = read_exactly(plan.receipt_file.path)
    new = plan.receipt_file.render(Receipt(files, list(folders)))
    if new != old:
        replace_if_unchanged(plan.receipt_file.path, old, new, mode=0o600)


def _lacking_write_right(path: Path) -> Path:
    """Return the file or folder that most likely kept `path` from being written."""
    while not os.path.exists(path) and path != path.parent:
        path = path.parent
    if os.access(path, os.W_OK):
        return path.parent
    return path


def _fail(plan: Plan, file: FilePlan, error: OSError) -> None:
    fix = plan.scope.sync()
    if isinstance(error, PermissionError):
        read_only = _lacking_write_right(Path(error.filename or file.path))
        fix = f"chmod u+w {shell_word(read_only)} && {fix}"
    detail = f"cannot write {describe(error)}"
    file.leave_alone([Finding(layer, "blocked", detail, fix) for layer in file.layers])


def _folders_to_create(plan: Plan) -> set[Path]:
    roots = set(plan.receipt_file.roots.values())
    folders = set()
    for file in plan.changes:
        for parent in file.path.parents:
            if parent in roots or os.path.lexists(parent):
                break
            folders.add(parent)
    return folders


def _remove_stale_temp(path: Path) -> None:
    """Remove the temporary file that a killed run may have left beside `path`."""
    with suppress(OSError):
        if os.path.islink(path):
            path = real(path)
        temp_for(path).unlink()


def _remove_bytecode(script: Path) -> None:
    """Remove what Python has cached for a script that is gone."""
    cache = script.with_name("__pycache__")
    with suppress(OSError):
        for file in cache.glob(f"{glob.escape(script.stem)}.*.pyc"):
            file.unlink()
        cache.rmdir()


def _is_worth_a_flush(file: FilePlan) -> bool:
    """Tell whether a file's old text is the user's, which a power cut must not lose.

    A flush takes milliseconds, and nearly every first sync replaces the info/exclude that
    `git init` made, which has only comments.
    """
    if file.path.parts[-2:] != ("info", "exclude"):
        return True
    return not all(line.startswith("#") for line in (file.old or "").splitlines())


def _write_files(plan: Plan, written: list[FilePlan]) -> None:
    for file in plan.files:
        if file.before:
            _remove_stale_temp(file.path)
        if not file.writes:
            continue
        try:
            replace_if_unchanged(file.path, file.old, file.new, file.mode, _is_worth_a_flush(file))
        except OSError as error:
            _fail(plan, file, error)
        else:
            written.append(file)
            if file.new is None and file.path.suffix == ".py":
                _remove_bytecode(file.path)


def _remove_unused_folders(plan: Plan, folders: set[Path]) -> set[Path]:
    """Remove the folders that we made and no longer need, and return those still in use."""
    our_files = [file.path for file in plan.files if file.after]
    in_use = set()
    for folder in sorted(folders, reverse=True):  # Inner ones first.
        if any(is_inside(path.parent, folder) for path in our_files):
            in_use.add(folder)
        else:
            with suppress(OSError):
                folder.rmdir()
    return in_use


def apply(plan: Plan, written: list[FilePlan]) -> None:
    """Write the changes, adding each to `written`.

    One that fails becomes a finding. ChangedMeanwhile asks the caller for a new plan.
    """
    folders = set(plan.receipt.folders) | _folders_to_create(plan)
    interim = {file.path: _covering_both(file.before, file.after) for file in plan.files}
    try:
        # The receipt goes first, so that a kill at any point leaves a way back.
        _save_receipt(plan, interim, folders)
    except OSError as error:
        for file in plan.changes:
            _fail(plan, file, error)
        return
    _write_files(plan, written)
    folders = _remove_unused_folders(plan, folders)
    final = {file.path: file.after for file in plan.files}
    _save_receipt(plan, final, folders)
