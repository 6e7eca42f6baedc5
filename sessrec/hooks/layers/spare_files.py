"""Spare copies of the files that each worktree needs, from which `port.sh` fills a new one."""

import os
from dataclasses import replace
from pathlib import Path

from sessrec.base.files import read_bytes
from sessrec.base.paths import is_inside, relative
from sessrec.base.text_formats import WHOLE
from sessrec.git.checkouts import Checkout
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart
from sessrec.hooks.planner.receipt import Receipt

# In the git folder, which every worktree shares and `git clean` spares.
SPARE_FOLDER = "sessrec/scripts"
LIST_FILE = "sessrec/spare-files"


def folder_of(target: Target) -> Path:
    return target.home.common_dir / SPARE_FOLDER


def names_among(target: Target, parts: list[FilePart]) -> list[str]:
    folder = folder_of(target)
    paths = [part.path for part in parts if part.is_wanted and is_inside(part.path, folder)]
    return sorted({relative(path, folder) for path in paths})


def list_parts(target: Target, parts: list[FilePart]) -> list[FilePart]:
    """The list also tells `port.sh` that a checkout is one with ported hooks."""
    names = names_among(target, parts)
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
        path = checkout.top / relative(spare, folder_of(target))
        if path not in receipt.files and _is_a_copy(target, path, spare):
            receipt.files[path] = replace(receipt.files[spare])
            folders = [folder for folder in path.parents if is_inside(folder.parent, checkout.top)]
            receipt.folders += folders


def adopt_copies(target: Target, receipt: Receipt) -> None:
    """What `port.sh` has copied is ours to update and to remove, as if a sync had written it."""
    spares = [path for path in receipt.files if is_inside(path, folder_of(target))]
    for checkout in target.other_checkouts if spares else ():
        _adopt_in(target, checkout, spares, receipt)
