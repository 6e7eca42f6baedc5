"""Installing a profile's `scripts`, and the lists of files that the runner restores in a checkout.

The git folder has a copy of every script, and of each other file that a worktree needs. Hooks run
from there, and the runner copies from there what a work tree lacks.
"""

import os
from dataclasses import replace
from pathlib import Path

from sessrec.base.files import read_bytes, read_text
from sessrec.base.formats import WHOLE
from sessrec.base.paths import is_inside, relative, shell_word
from sessrec.config.script_files import ScriptFile
from sessrec.git.checkouts import Checkout
from sessrec.hooks.layers import own_copy, ported
from sessrec.hooks.layers.hook_lines import scripts_started_directly, shell_line
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt

# In the git folder, which every worktree shares and `git clean` spares.
SPARE_FOLDER = "sessrec/scripts"
ORIGINALS_FOLDER = "sessrec/originals"  # For the work tree, where the own copy is rewritten.
LIST_FILE = "sessrec/spare-files"  # What a linked worktree gets.
MAIN_LIST_FILE = "sessrec/main-files"  # What the main checkout gets.
SCRIPT_OWNER = "hooks script"  # The owner of a profile's script in a receipt.


def spare_folder(target: Target) -> Path:
    return target.home.common_dir / SPARE_FOLDER


def spare_names(target: Target, parts: list[FilePart]) -> list[str]:
    """Return the files that a linked worktree is to get from the git folder."""
    folder = spare_folder(target)
    paths = {part.path for part in parts if part.is_wanted}
    names = {relative(path, folder) for path in paths if is_inside(path, folder)}
    only_own = {script.to for script in target.scripts if target.home.top / script.to not in paths}
    return sorted(names - only_own)


def _list_part(path: Path, names: list[str]) -> FilePart:
    text = "".join(f"{name}\n" for name in names) or "\n"
    # Always the same layer's: a file that changed owners would pass for one that was edited.
    return FilePart("launcher", path, "own-file", {WHOLE: text})


def spare_list_parts(target: Target, names: list[str], parts: list[FilePart]) -> list[FilePart]:
    """Return the runner's lists. The main checkout's has only files that are planned for it."""
    if not names and "hooks" not in target.layers:
        return []
    lists = [_list_part(target.home.common_dir / LIST_FILE, names)]
    planned = {part.path for part in parts if part.is_wanted}
    in_main = [name for name in names if target.home.top / name in planned]
    if in_main and "hooks" in target.layers:
        lists.append(_list_part(target.home.common_dir / MAIN_LIST_FILE, in_main))
    return lists


def _is_a_copy(target: Target, path: Path, spare: Path) -> bool:
    if not os.path.isfile(path) or read_bytes(path) != read_bytes(spare):
        return False
    return not target.is_tracked(path)


def _adopt_in(target: Target, checkout: Checkout, name: str, receipt: Receipt) -> None:
    path = checkout.top / name
    spare = target.home.common_dir / ORIGINALS_FOLDER / name
    if spare not in receipt.files:
        spare = spare_folder(target) / name
    if path in receipt.files or spare not in receipt.files:
        return
    if checkout == target.home and SCRIPT_OWNER in receipt.files[spare].items:
        return  # A script that has just left the profile; see `adopt_copies`.
    if _is_a_copy(target, path, spare):
        receipt.files[path] = replace(receipt.files[spare])
        receipt.folders += [each for each in path.parents if is_inside(each.parent, checkout.top)]


def adopt_copies(target: Target, receipt: Receipt) -> None:
    """Add the files that the runner copied to the receipt, so syncs update and remove them."""
    listed = target.home.common_dir / LIST_FILE
    names = (read_text(listed) or "").splitlines() if listed in receipt.files else []
    # `sync` has seen the main checkout, so a script there that it did not note is the user's.
    scripts = {script.to for script in target.scripts}
    for name in filter(None, names):
        for checkout in target.other_checkouts if name in scripts else target.checkouts:
            _adopt_in(target, checkout, name, receipt)


def disown_tracked_copies(target: Target, parts: list[FilePart], receipt: Receipt) -> None:
    """Leave to the repo each script that is no longer wanted, and that git has come to track."""
    wanted = {part.path for part in parts}
    for path, record in list(receipt.files.items()):
        if SCRIPT_OWNER in record.items and path not in wanted and target.is_tracked(path):
            del receipt.files[path]


def _for_the_work_tree(
    target: Target, agent_parts: list[FilePart], own_lines: list[str]
) -> set[str]:
    """Return the scripts for the work tree. A hook without a runner's file is the repo's own."""
    folder = target.home.common_dir / ported.HOOKS_FOLDER
    files = [part.path.name for part in agent_parts if part.path.parent == folder]
    started = {tuple(name.split(".")[:2]) for name in files}
    ours = []
    theirs = list(own_lines)
    for hook in target.hooks:
        ours.append(shell_line(hook))
        if hook.source != "git" and (hook.source, hook.id) not in started:
            theirs.append(shell_line(hook))
    off = tuple(shell_line(hook) for hook in target.all_hooks if hook not in target.hooks)
    scripts = own_copy.outside_plugins(target.scripts, target.hooks)
    return scripts.for_the_work_tree(tuple(ours), tuple(theirs), off)


def _work_tree_parts(target: Target, script: ScriptFile, own: FilePart) -> list[FilePart]:
    items = {WHOLE: script.text}
    parts = []
    if items != own.items:
        original = target.home.common_dir / ORIGINALS_FOLDER / script.to
        parts.append(replace(own, path=original, items=items))
    for checkout in target.checkouts:
        path = checkout.top / script.to
        copy_command = f"cp {shell_word(script.source)} {shell_word(path)}"
        copy_command += "  # and commit that, or give the script another `to` in the profile"
        parts.append(FilePart("hooks", path, "script", items, own.executable, by_hand=copy_command))
    return parts


def wanted(target: Target, agent_parts: list[FilePart], own_lines: list[str]) -> Wanted:
    """Return the own copy of each script, and the copies that the work trees need."""
    result = Wanted()
    folder = spare_folder(target)
    scripts = own_copy.outside_plugins(target.scripts, target.hooks)
    started_directly = scripts_started_directly(target.hooks)
    in_work_tree = _for_the_work_tree(target, agent_parts, own_lines)
    for script in target.scripts:
        executable = script.executable or script.to in started_directly
        items = {WHOLE: scripts.own_text(script)}
        own = FilePart("hooks", folder / script.to, "script", items, executable)
        result.parts.append(own)
        if script.to in in_work_tree:
            result.parts += _work_tree_parts(target, script, own)
    return result
