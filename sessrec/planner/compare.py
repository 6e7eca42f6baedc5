"""Comparing what is wanted, what is on disk and what was last written. Nothing is written here."""

import os
import shlex
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import describe
from sessrec.base.files import read_exactly
from sessrec.base.paths import abbreviate, is_inside, relative, shell_word
from sessrec.planner.findings import Finding
from sessrec.planner.formats import FORMATS
from sessrec.planner.formats.base import Items, Unparsable
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart
from sessrec.planner.receipt import FileRecord, Receipt, apply_patch, digest, make_patch

RECIPE = "hand-installed hooks would do the same work twice"
_VERBS = {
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
    """Where a plan applies, and how to talk about it."""

    top: Path
    name: str | None = None  # The repo's, for commands to paste.
    force: bool = False

    def show(self, path: Path) -> str:
        inside = self.name is not None and is_inside(path, self.top)
        return relative(path, self.top) if inside else abbreviate(path)

    def sync(self, *flags: str) -> str:
        return shlex.join(["sessrec", "sync", *flags, *filter(None, [self.name])])


@dataclass
class FilePlan:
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


def _owner(part: FilePart) -> str:
    return f"{part.layer} {part.format}"


def _judge(part: FilePart, key: str, on_disk: Items, written: list[str]) -> str | None:
    """The state of one item, or None if there is nothing to do about it."""
    wanted, found = part.items.get(key), on_disk.get(key)
    format = FORMATS[part.format]
    if found == wanted:
        return None
    if found is None:
        return "shadowed" if part.displaced_by else "missing"
    untouched = digest(found) in written if written else format.self_evident or part.takes_over
    if wanted is None:
        if not written and not format.self_evident:
            return None
        return "orphaned" if untouched or not format.holds_user_edits else "edited"
    return "outdated" if untouched else "edited" if written else "blocked"


def _report(part: FilePart, state: str, keys: list[str], scope: Scope, mended: bool) -> Finding:
    labels = ", ".join(map(FORMATS[part.format].label, keys))
    verb = _VERBS[state] + (f" by {part.displaced_by}" if state == "shadowed" else "")
    detail = f"{scope.show(part.path)}: " + (verb if keys == [WHOLE] else f"{verb}: {labels}")
    fix = scope.sync("--force") if state in ("edited", "blocked") else scope.sync()
    return Finding(part.layer, state, detail, fix, mended)


def _edit(
    part: FilePart, text: str | None, plan: FilePlan, after: FileRecord, scope: Scope
) -> str | None:
    """`text` with this part put right. Adds to the plan's findings and to the record `after`."""
    format = FORMATS[part.format]
    written = plan.before.items.get(_owner(part), {}) if plan.before else {}
    if text and part.replaces_recipe and (without := part.replaces_recipe(text)) != text:
        detail = f"{scope.show(part.path)}: {RECIPE}"
        plan.findings.append(Finding(part.layer, "outdated", detail, scope.sync(), mended=True))
        text, after.had_recipe = without, True
    on_disk = {} if text is None else format.read(text, part.layer, {*written, *part.items})
    edits: Items = {}
    owned: dict[str, list[str]] = {}
    states: dict[str, list[str]] = {}
    for key in {**part.items, **written, **on_disk}:
        wanted = part.items.get(key)
        state = _judge(part, key, on_disk, written.get(key, []))
        if state:
            states.setdefault(state, []).append(key)
        if state in ("edited", "blocked") and not scope.force:
            if key in written:
                owned[key] = written[key]
            continue
        if state:
            edits[key] = wanted
        # What the user already had, just as we would write it, stays the user's.
        if wanted is not None and (state or key in written or format.self_evident):
            owned[key] = [digest(wanted)]
    for state, keys in states.items():
        plan.findings.append(_report(part, state, keys, scope, mended=keys[0] in edits))
    # An owner with no items still keeps the way back to the recipe's hooks.
    if owned or (part.replaces_recipe and after.had_recipe):
        after.items[_owner(part)] = owned
    return format.write(text, part.layer, edits) if edits else text


def _without_ours(text: str | None, parts: list[FilePart], record: FileRecord | None) -> str | None:
    """The file as it would be had sessrec never touched it. None is no file."""
    if text is None:
        return None
    if record and digest(text) in record.undo:
        return apply_patch(text, record.undo[digest(text)])
    stripped = text
    for part in parts:
        format = FORMATS[part.format]
        written = record.items.get(_owner(part), {}) if record else {}
        if record and part.format == "script":
            return record.displaced
        ours = format.read(stripped, part.layer, {*written, *part.items})
        if edits := {key: None for key in ours if format.self_evident or key in written}:
            stripped = format.write(stripped, part.layer, edits)
    # Without a record it is a file of ours that a hook manager has renamed.
    created = record.created if record else stripped != text
    return None if created and FORMATS[parts[0].format].is_blank(stripped) else stripped


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _settle(plan: FilePlan, parts: list[FilePart], after: FileRecord) -> None:
    """Give the file back if nothing of ours is left in it, else note how to do so later."""
    if plan.new == plan.old and plan.before:
        plan.after = replace(plan.before, items=after.items) if after.items else None
        undone = not after.items and digest(plan.old) in plan.before.undo
        if not undone:
            return
    original = _without_ours(plan.old, parts, plan.before)
    if not after.items:
        plan.new = original if plan.new != plan.old or plan.before else plan.old
        if plan.before and plan.new is not None and plan.new != plan.old:
            plan.mode = plan.before.displaced_mode
        return
    after.created = original is None
    if parts[0].format == "script":
        after.displaced = original
        if original is not None:
            after.displaced_mode = (
                plan.before.displaced_mode if plan.before else _mode_of(plan.path)
            )
    elif original is not None and plan.new is not None:
        after.undo = {digest(plan.new): make_patch(plan.new, original)}
    plan.after = after


def _check_run_bit(plan: FilePlan, parts: list[FilePart], scope: Scope) -> None:
    part = next((p for p in parts if p.executable and any(p.items.values())), None)
    if part is None or plan.after is None or plan.new is None:
        return
    if plan.old is None:
        plan.mode = 0o755
    elif not (mode := _mode_of(plan.path)) & 0o100:
        # Setting the bit on the user's own hook could revive one that they switched off.
        only_ours = part.format == "script" or _without_ours(plan.new, parts, plan.after) is None
        plan.mode = mode | 0o111 if only_ours else None
        fix = scope.sync() if only_ours else f"chmod +x {shell_word(plan.path)}"
        detail = f"{scope.show(plan.path)}: it lacks its run bit"
        plan.findings.append(Finding(part.layer, "broken", detail, fix, mended=only_ours))


def _leave_alone(plan: FilePlan, findings: Iterable[Finding]) -> None:
    plan.new, plan.after, plan.mode = plan.old, plan.before, None
    plan.findings = list(findings)


def _plan_file(
    path: Path, parts: list[FilePart], before: FileRecord | None, scope: Scope, forbids: Forbids
) -> FilePlan:
    concerned = [
        p for p in parts if any(p.items.values()) or (before and _owner(p) in before.items)
    ]
    plan = FilePlan(path, list(dict.fromkeys(p.layer for p in concerned or parts)), before=before)
    try:
        text = plan.old = read_exactly(path)
        if text is None and not concerned and not before:
            return plan  # Neither wanted nor present, like the file of each agent that is off.
        after = FileRecord(had_recipe=bool(before and before.had_recipe))
        for part in parts:
            text = _edit(part, text, plan, after, scope)
        plan.new = text
        _settle(plan, parts, after)
        _check_run_bit(plan, parts, scope)
    except (Unparsable, OSError) as error:
        detail = f"{scope.show(path)}: {getattr(error, 'strerror', None) or describe(error)}"
        fix = f"${{EDITOR:-vi}} {shell_word(path)} && {scope.sync()}"
        if isinstance(error, OSError):
            fix = f"ls -ld {shell_word(path)}  # make it a readable file, then: {scope.sync()}"
        _leave_alone(plan, (Finding(part.layer, "broken", detail, fix) for part in concerned))
    # .gitignore is the one tracked file that sessrec changes, and only when asked to.
    if plan.writes and parts[0].format != "patterns" and (reason := forbids(path)):
        untrack = f"git -C {shell_word(path.parent)} rm --cached {shlex.quote(path.name)}"
        detail = f"{scope.show(path)}: {reason}"
        troubled = {finding.layer for finding in plan.findings}
        fixes = {p.layer: p.by_hand or f"{untrack} && {scope.sync()}" for p in parts}
        _leave_alone(
            plan, (Finding(name, "blocked", detail, fixes[name]) for name in sorted(troubled))
        )
    return plan


def _merged(earlier: FilePart, later: FilePart) -> FilePart:
    """A later part has the last word, so layers can first clear a place and then fill it."""
    replaces = later.replaces_recipe or earlier.replaces_recipe
    return replace(later, items=earlier.items | later.items, replaces_recipe=replaces)


def plan_files(
    parts: Iterable[FilePart],
    receipt: Receipt,
    scope: Scope,
    forbids: Forbids = lambda path: None,
    ignore_files: bool = False,
) -> list[FilePlan]:
    """A plan for each file that is wanted or was written: the ignore files, or all the others."""
    by_file: dict[Path, dict[str, FilePart]] = {}
    for part in parts:
        owners = by_file.setdefault(part.path, {})
        earlier = owners.get(_owner(part))
        owners[_owner(part)] = _merged(earlier, part) if earlier else part
    for path, record in receipt.files.items():
        for owner in record.items:
            layer, format = owner.split()
            if (format == "patterns") == ignore_files:
                by_file.setdefault(path, {}).setdefault(owner, FilePart(layer, path, format, {}))
    return [
        _plan_file(path, list(owners.values()), receipt.files.get(path), scope, forbids)
        for path, owners in by_file.items()
    ]
