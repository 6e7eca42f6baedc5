"""The scripts that a profile lists, and the spare copies of the files that each worktree needs.

the runner fills a new worktree from the spare copies.
"""

import os
from dataclasses import replace
from pathlib import Path

from sessrec.base.files import read_bytes
from sessrec.base.formats import WHOLE
from sessrec.base.paths import is_inside, relative, shell_word
from sessrec.config.script_files import ScriptFile
from sessrec.git.checkouts import Checkout
from sessrec.hooks.layers.hook_lines import shell_line
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt
from sessrec.shell.needs import scripts_run_by

# In the git folder, which every worktree shares and `git clean` spares.
SPARE_FOLDER = "sessrec/scripts"
LIST_FILE = "sessrec/spare-files"


def spare_folder(target: Target) -> Path:
    return target.home.common_dir / SPARE_FOLDER


def spare_names(target: Target, parts: list[FilePart]) -> list[str]:
    folder = spare_folder(target)
    paths = [part.path for part in parts if part.is_wanted and is_inside(part.path, folder)]
    return sorted({relative(path, folder) for path in paths})


def spare_list_parts(target: Target, parts: list[FilePart]) -> list[FilePart]:
    """Return the file that lists the spare copies for the runner.

    Its presence also tells the runner that the checkout has ported hooks.
    """
    names = spare_names(target, parts)
    if not names and "hooks" not in target.layers:
        return []
    text = "".join(f"{name}\n" for name in names) or "\n"
    # Always the same layer's: a file that changed owners would pass for one that was edited.
    return [FilePart("launcher", target.home.common_dir / LIST_FILE, "own-file", {WHOLE: text})]


def _is_a_copy(target: Target, path: Path, spare: Path) -> bool:
    if not os.path.isfile(path) or read_bytes(path) != read_bytes(spare):
        return False
    return not target.is_tracked(path)


def _adopt_in(target: Target, checkout: Checkout, spares: list[Path], receipt: Receipt) -> None:
    for spare in spares:
        path = checkout.top / relative(spare, spare_folder(target))
        if path not in receipt.files and _is_a_copy(target, path, spare):
            receipt.files[path] = replace(receipt.files[spare])
            folders = [folder for folder in path.parents if is_inside(folder.parent, checkout.top)]
            receipt.folders += folders


def adopt_copies(target: Target, receipt: Receipt) -> None:
    """Add the files that the runner copied to the receipt, so syncs update and remove them."""
    spares = [path for path in receipt.files if is_inside(path, spare_folder(target))]
    for checkout in target.other_checkouts if spares else ():
        _adopt_in(target, checkout, spares, receipt)


def _started_directly(target: Target) -> set[str]:
    """Return the scripts that hooks start without an interpreter, which need a run bit."""
    needed = [each for hook in target.hooks for each in scripts_run_by(shell_line(hook))]
    return {script.path for script in needed if script.is_direct}


def _profile_script(target: Target, script: ScriptFile, executable: bool) -> list[FilePart]:
    items = {WHOLE: script.text}
    spare = spare_folder(target) / script.to
    parts = [FilePart("hooks", spare, "script", items, executable)]
    # Hooks run in linked worktrees too, and look for their scripts there.
    for checkout in target.checkouts:
        path = checkout.top / script.to
        copy_command = f"cp {shell_word(script.source)} {shell_word(path)}"
        parts.append(FilePart("hooks", path, "script", items, executable, by_hand=copy_command))
    return parts


def wanted(target: Target) -> Wanted:
    result = Wanted()
    started_directly = _started_directly(target)
    target.learn_if_tracked(script.to for script in target.scripts)
    for script in target.scripts:
        executable = script.executable or script.to in started_directly
        result.parts += _profile_script(target, script, executable)
    return result
