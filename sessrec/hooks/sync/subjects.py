"""Describing a plan in the user's terms: which of their hooks and scripts each file stands for.

One script has a copy in the git folder and in each worktree, and one hook has an entry and a
runner's file for each agent. The user changed one thing, and should read about one thing.
"""

import re
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from sessrec.agents import TITLES
from sessrec.agents.table import AGENTS
from sessrec.base.paths import abbreviate, is_inside, relative
from sessrec.hooks.layers import ported, scripts
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.compare import VERBS, FilePlan
from sessrec.hooks.planner.findings import OWN_FILES, Finding, Gist
from sessrec.hooks.planner.parts import NEEDS_FORCE

_ABSENT = ("missing", "shadowed")
_PORTED_LABEL = re.compile(r"the \S+ hook '(.+)'")


class Change(NamedTuple):
    """What a sync would do, in words that fit any repo."""

    action: str
    subject: str
    diff: str = ""


def diff_of(old: str | None, new: str | None, name: str) -> str:
    lines = unified_diff(
        (old or "").splitlines(),
        (new or "").splitlines(),
        "/dev/null" if old is None else name,
        "/dev/null" if new is None else name,
        lineterm="",
        n=2,
    )
    return "\n".join(lines)


def _is_in_own_folder(target: Target, path: Path) -> bool:
    return is_inside(path, target.home.common_dir / "sessrec")


def _name(target: Target, path: Path) -> str:
    """Return the path that a file, or the file that it is a copy of, has in a checkout."""
    git_folder = target.home.common_dir
    for folder in (scripts.SPARE_FOLDER, scripts.ORIGINALS_FOLDER):
        if is_inside(path, git_folder / folder):
            return relative(path, git_folder / folder)
    if _is_in_own_folder(target, path):
        return OWN_FILES
    if is_inside(path, git_folder):
        return f".git/{relative(path, git_folder)}"
    checkout = target.checkout_of(path)
    return relative(path, checkout.top) if checkout else abbreviate(path)


def _caller_and_id(target: Target, path: Path) -> list[str]:
    """Return who calls the hook that a runner's file starts, and its id. Other files have none."""
    if path.parent != target.home.common_dir / ported.HOOKS_FOLDER:
        return []
    return path.name.split(".")[:2]


# --- Findings. ---


def _hooks_in(target: Target, file: FilePlan, finding: Finding) -> tuple[str, list[str]]:
    """Return who calls the ported hooks that a finding is about, and their ids."""
    if finding.layer != "hooks":
        return "", []
    started = _caller_and_id(target, file.path)
    if started:
        return started[0], started[1:]
    name = _name(target, file.path)
    for agent in AGENTS.values():
        if name == str(agent.hook_file):
            labels = map(_PORTED_LABEL.fullmatch, finding.items)
            return agent.name, [label[1] for label in labels if label]
    if not finding.items or finding.state == "orphaned":  # A wanted hook may just have moved.
        return "", []
    return "git", [hook.id for hook in target.hooks_for("git") if hook.event == file.path.name]


def _hook_gist(target: Target, file: FilePlan, state: str, caller: str, hook: str) -> Gist:
    # A changed entry is found as two: the new one is missing, and the old one is unwanted.
    states = {each.state for each in file.findings if hook in _hooks_in(target, file, each)[1]}
    if states >= {"missing", "orphaned"}:
        state = "outdated"
    if state in _ABSENT:
        return Gist(state, f"{TITLES.get(caller, caller)} is not running these ported hooks", hook)
    return Gist(state, VERBS[state], f"the hook {hook}")


def _gists(target: Target, file: FilePlan, finding: Finding, sound: set[Path]) -> list[Gist]:
    name = _name(target, file.path)
    if target.home.top / name in sound:
        return [Gist(finding.state, VERBS[finding.state], f"a copy of {name}")]
    caller, hooks = _hooks_in(target, file, finding)
    if hooks:
        return [_hook_gist(target, file, finding.state, caller, hook) for hook in hooks]
    if finding.items and name != OWN_FILES:
        return [Gist(finding.state, f"sessrec's part is {VERBS[finding.state]}", name)]
    return [Gist(finding.state, VERBS[finding.state], name)]


def _was_ported_without_the_runner(target: Target, plan: Plan) -> bool:
    """Tell whether an earlier release ported the hooks. They run, although no entry has an id."""
    records = {file.path: file.before for file in plan.files if file.before}
    owners = {owner for record in records.values() for owner in record.items}
    owners -= {scripts.SCRIPT_OWNER, "hooks own-file"}  # A profile with no hooks has these too.
    has_entries = any(owner.startswith("hooks ") for owner in owners)
    return has_entries and target.home.common_dir / ported.SPARE_RUNNER not in records


def add_gists(target: Target, plan: Plan) -> None:
    """Give each finding that a plain sync mends the hook or script that it is about.

    The audit groups repos by these. Other findings keep only their own words, with the path.
    """
    sound = {file.path for file in plan.files if not file.findings}
    is_from_before = _was_ported_without_the_runner(target, plan)
    for file in plan.files:
        for index, finding in enumerate(file.findings):
            is_renamed = is_from_before and (finding.layer, finding.state) == ("hooks", "missing")
            meant = replace(finding, state="outdated") if is_renamed else finding
            is_plain = finding.fix == plan.scope.sync() and not finding.notice
            if finding.mended and is_plain and finding.state in VERBS:
                file.findings[index] = replace(
                    finding,
                    gists=tuple(_gists(target, file, meant, sound)),
                    is_about_own_file=_is_in_own_folder(target, file.path),
                )


# --- Changes. ---


def _hook_change(file: FilePlan, hook: str) -> Change:
    name = f"the hook {hook}"
    if file.action != "update":
        return Change(file.action, name)
    old, new = ported.definition_in(file.old or ""), ported.definition_in(file.new or "")
    if old == new:
        old, new = file.old or "", file.new or ""
    return Change(file.action, name, diff_of(old, new, name))


def _change(target: Target, file: FilePlan, in_detail: bool) -> Change:
    name = _name(target, file.path)
    if any(finding.state in NEEDS_FORCE for finding in file.findings):  # The user's edit is lost.
        shown = abbreviate(file.path)
        return Change(file.action, shown, diff_of(file.old, file.new, shown))
    started = _caller_and_id(target, file.path)
    if started:
        return _hook_change(file, started[1])
    records = [record for record in (file.before, file.after) if record]
    if any(scripts.SCRIPT_OWNER in record.items for record in records):
        is_new_text = file.action == "update"
        return Change(file.action, name, diff_of(file.old, file.new, name) if is_new_text else "")
    if _is_in_own_folder(target, file.path):
        return Change("update", OWN_FILES)
    if in_detail:
        shown = abbreviate(file.path)
        return Change(file.action, shown, diff_of(file.old, file.new, shown))
    return Change("update sessrec's part of", name)


def changes(target: Target, files: list[FilePlan], in_detail: bool) -> list[Change]:
    """Return one change for each hook, script or file. `in_detail` adds the diffs of settings."""
    git_folder = target.home.common_dir
    # The own copy of a script may have its paths rewritten, so another copy's diff reads better.
    own_copies_last = sorted(
        files, key=lambda file: is_inside(file.path, git_folder / scripts.SPARE_FOLDER)
    )
    found: dict[tuple[str, str], Change] = {}
    for file in own_copies_last:
        change = _change(target, file, in_detail)
        found.setdefault((change.action, change.subject), change)
    told = [change for change in found.values() if change.subject != OWN_FILES]
    return told or list(found.values())
