"""Comparing what is wanted, what is on disk and what was last written. Nothing is written here."""

import os
import shlex
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.errors import describe
from sessrec.files import read_text
from sessrec.layers.formats import FORMATS
from sessrec.layers.formats.base import Items, Unparsable
from sessrec.layers.formats.text import WHOLE
from sessrec.layers.pieces import Finding, Piece
from sessrec.layers.receipt import FileRecord, Receipt, apply_patch, digest, make_patch
from sessrec.paths import abbreviate, is_inside, relative, shell_word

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


def _owner(piece: Piece) -> str:
    return f"{piece.layer} {piece.format}"


def _judge(piece: Piece, key: str, on_disk: Items, written: list[str]) -> str | None:
    """The state of one item, or None if there is nothing to do about it."""
    wanted, found = piece.items.get(key), on_disk.get(key)
    format = FORMATS[piece.format]
    if found == wanted:
        return None
    if found is None:
        return "shadowed" if piece.displaced_by else "missing"
    untouched = digest(found) in written if written else format.self_evident or piece.takes_over
    if wanted is None:
        if not written and not format.self_evident:
            return None
        return "orphaned" if untouched or not format.holds_user_edits else "edited"
    return "outdated" if untouched else "edited" if written else "blocked"


def _report(piece: Piece, state: str, keys: list[str], scope: Scope, mended: bool) -> Finding:
    labels = ", ".join(map(FORMATS[piece.format].label, keys))
    verb = _VERBS[state] + (f" by {piece.displaced_by}" if state == "shadowed" else "")
    detail = f"{scope.show(piece.path)}: " + (verb if keys == [WHOLE] else f"{verb}: {labels}")
    fix = scope.sync("--force") if state in ("edited", "blocked") else scope.sync()
    return Finding(piece.layer, state, detail, fix, mended)


def _edit(
    piece: Piece, text: str | None, plan: FilePlan, after: FileRecord, scope: Scope
) -> str | None:
    """`text` with this piece put right. Adds to the plan's findings and to the record `after`."""
    format = FORMATS[piece.format]
    written = plan.before.items.get(_owner(piece), {}) if plan.before else {}
    if text and piece.replaces_recipe and (without := piece.replaces_recipe(text)) != text:
        detail = f"{scope.show(piece.path)}: {RECIPE}"
        plan.findings.append(Finding(piece.layer, "outdated", detail, scope.sync(), mended=True))
        text, after.had_recipe = without, True
    on_disk = {} if text is None else format.read(text, piece.layer, {*written, *piece.items})
    edits: Items = {}
    owned: dict[str, list[str]] = {}
    states: dict[str, list[str]] = {}
    for key in {**piece.items, **written, **on_disk}:
        wanted = piece.items.get(key)
        state = _judge(piece, key, on_disk, written.get(key, []))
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
        plan.findings.append(_report(piece, state, keys, scope, mended=keys[0] in edits))
    # An owner with no items still keeps the way back to the recipe's hooks.
    if owned or (piece.replaces_recipe and after.had_recipe):
        after.items[_owner(piece)] = owned
    return format.write(text, piece.layer, edits) if edits else text


def _without_ours(text: str | None, pieces: list[Piece], record: FileRecord | None) -> str | None:
    """The file as it would be had sessrec never touched it. None is no file."""
    if text is None:
        return None
    if record and digest(text) in record.undo:
        return apply_patch(text, record.undo[digest(text)])
    stripped = text
    for piece in pieces:
        format = FORMATS[piece.format]
        written = record.items.get(_owner(piece), {}) if record else {}
        if record and piece.format == "script":
            return record.displaced
        ours = format.read(stripped, piece.layer, {*written, *piece.items})
        if edits := {key: None for key in ours if format.self_evident or key in written}:
            stripped = format.write(stripped, piece.layer, edits)
    # Without a record it is a file of ours that a hook manager has renamed.
    created = record.created if record else stripped != text
    return None if created and FORMATS[pieces[0].format].is_blank(stripped) else stripped


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def _settle(plan: FilePlan, pieces: list[Piece], after: FileRecord) -> None:
    """Give the file back if nothing of ours is left in it, else note how to do so later."""
    if plan.new == plan.old and plan.before:
        plan.after = replace(plan.before, items=after.items) if after.items else None
        undone = not after.items and digest(plan.old) in plan.before.undo
        if not undone:
            return
    original = _without_ours(plan.old, pieces, plan.before)
    if not after.items:
        plan.new = original if plan.new != plan.old or plan.before else plan.old
        if plan.before and plan.new is not None and plan.new != plan.old:
            plan.mode = plan.before.displaced_mode
        return
    after.created = original is None
    if pieces[0].format == "script":
        after.displaced = original
        if original is not None:
            after.displaced_mode = (
                plan.before.displaced_mode if plan.before else _mode_of(plan.path)
            )
    elif original is not None and plan.new is not None:
        after.undo = {digest(plan.new): make_patch(plan.new, original)}
    plan.after = after


def _check_run_bit(plan: FilePlan, pieces: list[Piece], scope: Scope) -> None:
    piece = next((p for p in pieces if p.executable and any(p.items.values())), None)
    if piece is None or plan.after is None or plan.new is None:
        return
    if plan.old is None:
        plan.mode = 0o755
    elif not (mode := _mode_of(plan.path)) & 0o100:
        # Setting the bit on the user's own hook could revive one that they switched off.
        only_ours = piece.format == "script" or _without_ours(plan.new, pieces, plan.after) is None
        plan.mode = mode | 0o111 if only_ours else None
        fix = scope.sync() if only_ours else f"chmod +x {shell_word(plan.path)}"
        detail = f"{scope.show(plan.path)}: it lacks its run bit"
        plan.findings.append(Finding(piece.layer, "broken", detail, fix, mended=only_ours))


def _leave_alone(plan: FilePlan, findings: Iterable[Finding]) -> None:
    plan.new, plan.after, plan.mode = plan.old, plan.before, None
    plan.findings = list(findings)


def _plan_file(
    path: Path, pieces: list[Piece], before: FileRecord | None, scope: Scope, forbids: Forbids
) -> FilePlan:
    concerned = [
        p for p in pieces if any(p.items.values()) or (before and _owner(p) in before.items)
    ]
    plan = FilePlan(path, list(dict.fromkeys(p.layer for p in concerned or pieces)), before=before)
    try:
        text = plan.old = read_text(path)
        if text is None and not concerned and not before:
            return plan  # Neither wanted nor present, like the file of each agent that is off.
        after = FileRecord(had_recipe=bool(before and before.had_recipe))
        for piece in pieces:
            text = _edit(piece, text, plan, after, scope)
        plan.new = text
        _settle(plan, pieces, after)
        _check_run_bit(plan, pieces, scope)
    except (Unparsable, OSError) as error:
        detail = f"{scope.show(path)}: {getattr(error, 'strerror', None) or describe(error)}"
        fix = f"${{EDITOR:-vi}} {shell_word(path)} && {scope.sync()}"
        if isinstance(error, OSError):
            fix = f"ls -ld {shell_word(path)}  # make it a readable file, then: {scope.sync()}"
        _leave_alone(plan, (Finding(piece.layer, "broken", detail, fix) for piece in concerned))
    # .gitignore is the one tracked file that sessrec changes, and only when asked to.
    if plan.writes and pieces[0].format != "patterns" and (reason := forbids(path)):
        untrack = f"git -C {shell_word(path.parent)} rm --cached {shlex.quote(path.name)}"
        detail = f"{scope.show(path)}: {reason}"
        troubled = {finding.layer for finding in plan.findings}
        fixes = {p.layer: p.by_hand or f"{untrack} && {scope.sync()}" for p in pieces}
        _leave_alone(
            plan, (Finding(name, "blocked", detail, fixes[name]) for name in sorted(troubled))
        )
    return plan


def _merged(earlier: Piece, later: Piece) -> Piece:
    """A later piece has the last word, so layers can first clear a place and then fill it."""
    replaces = later.replaces_recipe or earlier.replaces_recipe
    return replace(later, items=earlier.items | later.items, replaces_recipe=replaces)


def plan_files(
    pieces: Iterable[Piece],
    receipt: Receipt,
    scope: Scope,
    forbids: Forbids = lambda path: None,
    ignore_files: bool = False,
) -> list[FilePlan]:
    """A plan for each file that is wanted or was written: the ignore files, or all the others."""
    by_file: dict[Path, dict[str, Piece]] = {}
    for piece in pieces:
        owners = by_file.setdefault(piece.path, {})
        earlier = owners.get(_owner(piece))
        owners[_owner(piece)] = _merged(earlier, piece) if earlier else piece
    for path, record in receipt.files.items():
        for owner in record.items:
            layer, format = owner.split()
            if (format == "patterns") == ignore_files:
                by_file.setdefault(path, {}).setdefault(owner, Piece(layer, path, format, {}))
    return [
        _plan_file(path, list(owners.values()), receipt.files.get(path), scope, forbids)
        for path, owners in by_file.items()
    ]
