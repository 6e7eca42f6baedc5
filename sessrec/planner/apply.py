"""Carrying out a plan. Call with the sync lock held."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import describe
from sessrec.base.files import read_exactly, replace_if_unchanged, temp_for
from sessrec.base.paths import is_inside, real, shell_word
from sessrec.planner.compare import FilePlan, Scope
from sessrec.planner.findings import Finding
from sessrec.planner.receipt import FileRecord, Receipt, ReceiptFile


@dataclass
class Plan:
    scope: Scope
    receipt_file: ReceiptFile
    receipt: Receipt
    files: list[FilePlan]  # In the order of writing.
    other_findings: list[Finding] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [*self.other_findings, *(one for file in self.files for one in file.findings)]

    @property
    def changes(self) -> list[FilePlan]:
        return [file for file in self.files if file.writes]


def _either(before: FileRecord | None, after: FileRecord | None) -> FileRecord | None:
    """A record that is true of the file both before and after it is written."""
    if before is None or after is None:
        return before or after
    items = {owner: dict(written) for owner, written in before.items.items()}
    for owner, written in after.items.items():
        for key, digests in written.items():
            earlier = items.setdefault(owner, {}).get(key, [])
            items[owner][key] = sorted({*earlier, *digests})
    return replace(after, items=items, undo=before.undo | after.undo)


def _save_receipt(plan: Plan, records: dict[Path, FileRecord | None], folders: set[Path]) -> None:
    receipt = Receipt({path: record for path, record in records.items() if record}, list(folders))
    old, new = read_exactly(plan.receipt_file.path), plan.receipt_file.render(receipt)
    if new != old:
        replace_if_unchanged(plan.receipt_file.path, old, new, mode=0o600)


def _fail(plan: Plan, file: FilePlan, error: OSError) -> None:
    place = Path(error.filename or file.path)
    writable = next(p for p in (place, *place.parents) if os.path.exists(p))
    if os.access(writable, os.W_OK):
        writable = writable.parent
    cure = f"chmod u+w {shell_word(writable)} && " if isinstance(error, PermissionError) else ""
    detail = f"cannot write {describe(error)}"
    file.findings = [
        Finding(name, "blocked", detail, cure + plan.scope.sync()) for name in file.layers
    ]
    file.new, file.after, file.mode = file.old, file.before, None


def apply(plan: Plan, written: list[FilePlan]) -> None:
    """Write the changes, adding each to `written`.

    One that fails becomes a finding. ChangedMeanwhile asks the caller for a new plan.
    """
    folders = set(plan.receipt.folders)
    roots = set(plan.receipt_file.roots.values())
    for file in plan.changes:
        for parent in file.path.parents:
            if parent in roots or os.path.lexists(parent):
                break
            folders.add(parent)
    try:
        # The receipt goes first, so that a kill at any point leaves a way back.
        _save_receipt(plan, {f.path: _either(f.before, f.after) for f in plan.files}, folders)
    except OSError as error:
        for file in plan.changes:
            _fail(plan, file, error)
        return
    for file in plan.files:
        if file.before:
            with suppress(OSError):
                place = real(file.path) if os.path.islink(file.path) else file.path
                temp_for(place).unlink()  # Left by a killed run.
        try:
            if file.writes:
                replace_if_unchanged(file.path, file.old, file.new, file.mode)
                written.append(file)
        except OSError as error:
            _fail(plan, file, error)
    kept = [file.path for file in plan.files if file.after]
    needed = {folder for folder in folders if any(is_inside(p.parent, folder) for p in kept)}
    for folder in sorted(folders - needed, reverse=True):
        with suppress(OSError):
            folder.rmdir()
    _save_receipt(plan, {file.path: file.after for file in plan.files}, folders & needed)
