"""Comparing what is wanted, what is on disk and what was last written. Nothing is written here."""

import os
import shlex
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import describe
from sessrec.base.files import read_exactly
from sessrec.base.formats import WHOLE, Unparsable
from sessrec.base.paths import abbreviate, is_inside, relative, shell_word
from sessrec.hooks.planner.findings import Finding, edit_command
from sessrec.hooks.planner.formats import FORMATS
from sessrec.hooks.planner.parts import (
    NEEDS_FORCE,
    FilePart,
    judge_items,
    read_items,
    with_edits,
    without_ours,
    without_replaced,
    written_items,
)
from sessrec.hooks.planner.receipt import FileRecord, Receipt, digest, make_patch

VERBS = {
    "missing": "missing",
    "shadowed": "displaced",
    "outdated": "out of date",
    "orphaned": "no longer wanted",
    "edited": "edited since sessrec wrote it",
    "blocked": "there already, and not written by sessrec",
}


Forbids = Callable[[Path], str | None]  # Why a file must not change, if it must not.


@dataclass(frozen=True)
class Scope:
    """The repo or folder that a plan is for. It shortens paths and words the `sync` to run."""

    top: Path
    name: str | None = None  # The repo's, for commands to paste.
    force: bool = False

    def show(self, path: Path) -> str:
        if self.name is not None and is_inside(path, self.top):
            return relative(path, self.top)
        return abbreviate(path)

    def sync(self, *flags: str) -> str:
        words = ["sessrec", "sync", *flags]
        if self.name:
            words.append(self.name)
        return shlex.join(words)


@dataclass
class FilePlan:
    """One file's text and receipt record, as they are and as they are to be."""

    path: Path
    layers: list[str]
    old: str | None = None
    new: str | None = None
    mode: int | None = None  # Set only if the file's mode is to change.
    findings: list[Finding] = field(default_factory=list)
    before: FileRecord | None = None
    after: FileRecord | None = None

    @property
    def writes(self) -> bool:
        return self.new != self.old or self.mode is not None

    @property
    def action(self) -> str:
        if self.new is None:
            return "delete"
        return "create" if self.old is None else "update"

    def leave_alone(self, findings: list[Finding]) -> None:
        """Drop the planned change. `findings` say why."""
        self.new = self.old
        self.after = self.before
        self.mode = None
        self.findings = findings


def _finding(part: FilePart, state: str, keys: list[str], scope: Scope, mended: bool) -> Finding:
    detail = f"{scope.show(part.path)}: {VERBS[state]}"
    if state == "shadowed":
        detail += f" by {part.displaced_by}"
    labels = []
    if keys != [WHOLE]:
        labels = [FORMATS[part.format].label(key) for key in keys]
        detail += f": {', '.join(labels)}"
    fix = scope.sync("--force") if state in NEEDS_FORCE else scope.sync()
    return Finding(part.layer, state, detail, fix, mended, items=tuple(labels))


def _take_out_replaced(plan: FilePlan, part: FilePart, record: FileRecord, scope: Scope) -> None:
    if not plan.new or part.replaces is None:
        return
    text = without_replaced(part, plan.new)
    if text != plan.new:
        plan.new = text
        record.had_recipe = True
        detail = f"{scope.show(part.path)}: hand-installed hooks would do the same work twice"
        notice = part.replaces.notice
        plan.findings.append(
            Finding(part.layer, "outdated", detail, scope.sync(), mended=True, notice=notice)
        )


def _put_right(plan: FilePlan, part: FilePart, record: FileRecord, scope: Scope) -> None:
    """Edit this part into `plan.new`, and add to the plan's findings and to the new record."""
    written = written_items(part, plan.before)
    on_disk = {}
    if plan.new is not None:
        on_disk = read_items(part, plan.new, written)
    verdicts = judge_items(part, on_disk, written, scope.force)
    for state, keys in verdicts.keys_by_state.items():
        mended = keys[0] in verdicts.edits
        plan.findings.append(_finding(part, state, keys, scope, mended))
    # An owner with no items still keeps the way back to the hooks that it replaced.
    if verdicts.owned or (part.replaces and record.had_recipe):
        record.items[part.owner] = verdicts.owned
    if verdicts.edits:
        plan.new = with_edits(part, plan.new, verdicts.edits)


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _give_back(plan: FilePlan, parts: list[FilePart]) -> None:
    """Plan to restore a file in which nothing of ours stays to what it was before sessrec."""
    is_an_empty_script = plan.old == "" and parts[0].format == "script"
    unchanged = plan.new == plan.old and not (is_an_empty_script and plan.before)
    if unchanged and plan.before and digest(plan.old) not in plan.before.undo:
        return
    original = without_ours(plan.old, parts, plan.before)
    if unchanged and plan.before is None:
        return
    plan.new = original
    if plan.before and original not in (None, plan.old):
        plan.mode = plan.before.displaced_mode


def _with_way_back(plan: FilePlan, parts: list[FilePart], record: FileRecord) -> FileRecord:
    """Return the new record, with what a later removal needs to restore the file."""
    if plan.new == plan.old and plan.before:
        return replace(plan.before, items=record.items)
    original = without_ours(plan.old, parts, plan.before)
    if original is None:
        return replace(record, created=True)
    if parts[0].format == "script":
        mode = plan.before.displaced_mode if plan.before else _mode_of(plan.path)
        return replace(record, displaced=original, displaced_mode=mode)
    if plan.new is None:
        return record
    return replace(record, undo={digest(plan.new): make_patch(plan.new, original)})


def _check_run_bit(plan: FilePlan, parts: list[FilePart], scope: Scope) -> None:
    executables = [part for part in parts if part.executable and part.is_wanted]
    if not executables or plan.after is None or plan.new is None:
        return
    if plan.old is None:
        plan.mode = 0o755
        return
    mode = _mode_of(plan.path)
    if mode & stat.S_IXUSR:
        return
    part = executables[0]
    # Setting the bit on the user's own hook could revive one that they switched off.
    only_ours = part.format == "script" or without_ours(plan.new, parts, plan.after) is None
    if only_ours:
        plan.mode = mode | 0o111
        fix = scope.sync()
    else:
        fix = f"chmod +x {shell_word(plan.path)}"
    detail = f"{scope.show(plan.path)}: it lacks its run bit"
    plan.findings.append(Finding(part.layer, "broken", detail, fix, mended=only_ours))


def _plan_content(plan: FilePlan, parts: list[FilePart], scope: Scope) -> None:
    plan.new = plan.old
    record = FileRecord(had_recipe=bool(plan.before and plan.before.had_recipe))
    for part in parts:
        _take_out_replaced(plan, part, record, scope)
        _put_right(plan, part, record, scope)
    if record.items:
        plan.after = _with_way_back(plan, parts, record)
    else:
        _give_back(plan, parts)
    _check_run_bit(plan, parts, scope)


def _report_broken(plan: FilePlan, parts: list[FilePart], error: Exception, scope: Scope) -> None:
    if isinstance(error, OSError):
        problem = error.strerror or describe(error)
        fix = f"ls -ld {shell_word(plan.path)}  # make it a readable file, then: {scope.sync()}"
    else:
        problem = str(error)
        fix = f"{edit_command(plan.path)} && {scope.sync()}"
    detail = f"{scope.show(plan.path)}: {problem}"
    plan.leave_alone([Finding(part.layer, "broken", detail, fix) for part in parts])


def _report_forbidden(plan: FilePlan, parts: list[FilePart], reason: str, scope: Scope) -> None:
    path = plan.path
    untrack = f"git -C {shell_word(path.parent)} rm --cached {shlex.quote(path.name)}"
    fixes = {part.layer: part.by_hand or f"{untrack} && {scope.sync()}" for part in parts}
    detail = f"{scope.show(path)}: {reason}"
    layers = sorted({finding.layer for finding in plan.findings})
    plan.leave_alone([Finding(layer, "blocked", detail, fixes[layer]) for layer in layers])


def _plan_file(
    path: Path, parts: list[FilePart], before: FileRecord | None, scope: Scope, forbids: Forbids
) -> FilePlan:
    owners_before = before.items if before else {}
    concerned = [part for part in parts if part.is_wanted or part.owner in owners_before]
    layers = dict.fromkeys(part.layer for part in concerned or parts)
    plan = FilePlan(path, list(layers), before=before)
    try:
        plan.old = read_exactly(path)
        if plan.old is None and not concerned and not before:
            return plan  # Neither wanted nor present, like the file of each agent that is off.
        _plan_content(plan, parts, scope)
    except (Unparsable, OSError) as error:
        _report_broken(plan, concerned, error, scope)
    # .gitignore is the one tracked file that sessrec changes, and only when asked to.
    awaits_force = any(finding.state in NEEDS_FORCE for finding in plan.findings)
    if (plan.writes or awaits_force) and parts[0].format != "patterns":
        reason = forbids(path)
        if reason:
            _report_forbidden(plan, parts, reason, scope)
    return plan


def _merged(earlier: FilePart, later: FilePart) -> FilePart:
    """Merge two parts with the same owner.

    The later one wins, so that a layer can first clear a place and then fill it.
    """
    replaces = later.replaces or earlier.replaces
    return replace(later, items=earlier.items | later.items, replaces=replaces)


def _parts_to_remove(receipt: Receipt, ignore_files: bool) -> list[FilePart]:
    """Return an empty part for each one in the receipt, so that unwanted items are removed."""
    parts = []
    for path, record in receipt.files.items():
        for owner in record.items:
            layer, format = owner.split()
            is_ignore_file = format == "patterns"
            if is_ignore_file == ignore_files:
                parts.append(FilePart(layer, path, format, {}))
    return parts


def plan_files(
    parts: Iterable[FilePart],
    receipt: Receipt,
    scope: Scope,
    forbids: Forbids = lambda path: None,
    ignore_files: bool = False,
) -> list[FilePlan]:
    """Plan each file that is wanted or was written: the ignore files, or all the others."""
    by_file: dict[Path, dict[str, FilePart]] = {}
    for part in parts:
        by_owner = by_file.setdefault(part.path, {})
        if part.owner in by_owner:
            part = _merged(by_owner[part.owner], part)
        by_owner[part.owner] = part
    for part in _parts_to_remove(receipt, ignore_files):
        by_owner = by_file.setdefault(part.path, {})
        # A whole file that has passed to another layer must not be emptied for the first one.
        formats_of_whole = [each.format for each in by_owner.values() if each.items.get(WHOLE)]
        if part.format not in formats_of_whole:
            by_owner.setdefault(part.owner, part)
    plans = []
    for path, by_owner in by_file.items():
        before = receipt.files.get(path)
        plans.append(_plan_file(path, list(by_owner.values()), before, scope, forbids))
    return plans
