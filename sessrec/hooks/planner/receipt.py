"""What sessrec last wrote in a repo, and how to take it back.

It lives in the git folder, so it moves and is copied with the files that it describes. It holds
digests and reverse patches rather than copies, since settings files can hold secrets.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text
from sessrec.base.paths import is_inside, relative

FORMAT = 1
RECEIPT_FILE = "sessrec/installed.json"  # In the git folder.
Patch = list[tuple[int, int, str]]  # Start, end and replacement, in tokens.


@dataclass
class FileRecord:
    """What sessrec wrote in one file, and what it needs to restore that file."""

    # "layer format" -> item -> digests. Two while a write is under way, so a kill can't mislead.
    items: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    created: bool = False
    had_recipe: bool = False  # Ours replaced other hooks, and removal puts those back.
    displaced: str | None = None  # The script that stood here before ours.
    displaced_mode: int | None = None
    undo: dict[str, Patch] = field(default_factory=dict)  # By digest of the text it applies to.


@dataclass
class Receipt:
    files: dict[Path, FileRecord] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)  # Those that sessrec created.

    def has(self, layer: str) -> bool:
        for record in self.files.values():
            for owner in record.items:
                if owner.split()[0] == layer:
                    return True
        return False


def digest(value: Any) -> str:
    serialized = json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(serialized).hexdigest()[:24]


def _tokens(text: str) -> list[str]:
    return re.split(r"(?<=[\n,{\[\]}])", text)


def _common_start(first: list[str], second: list[str]) -> int:
    """Count the tokens at the start of two lists that are equal."""
    shorter = min(len(first), len(second))
    for index in range(shorter):
        if first[index] != second[index]:
            return index
    return shorter


def make_patch(source: str, result: str) -> Patch:
    """Return the edits with which `apply_patch` turns `source` into `result`."""
    old = _tokens(source)
    new = _tokens(result)
    # Trimming the common ends keeps difflib quick on a long list of permissions.
    head = _common_start(old, new)
    old = old[head:]
    new = new[head:]
    tail = _common_start(old[::-1], new[::-1])
    old = old[: len(old) - tail]
    new = new[: len(new) - tail]
    patch = []
    for action, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            replacement = "".join(new[new_start:new_end])
            patch.append((head + start, head + end, replacement))
    return patch


def apply_patch(source: str, patch: Patch) -> str:
    tokens = _tokens(source)
    for start, end, replacement in reversed(patch):
        tokens[start:end] = [replacement]
    return "".join(tokens)


@dataclass(frozen=True)
class ReceiptFile:
    """A receipt's place, and the named folders that its paths are relative to, innermost first."""

    path: Path
    roots: dict[str, Path]

    def _name(self, path: Path) -> str:
        for root_name, root in self.roots.items():
            if is_inside(path, root):
                return f"{root_name}:{relative(path, root)}"
        raise AssertionError(f"{path} is under none of the receipt's roots")

    def _path(self, name: str) -> Path | None:
        """Return the path for a stored name, or None if its root, such as a worktree, is gone."""
        root_name, _, rest = name.partition(":")
        if root_name not in self.roots:
            return None
        return self.roots[root_name] / rest

    def _from_stored(self, stored: dict[str, Any]) -> Receipt:
        receipt = Receipt()
        for name, values in stored["files"].items():
            record = FileRecord(**values)
            path = self._path(name)
            if path:
                receipt.files[path] = record
        for name in stored["folders"]:
            folder = self._path(name)
            if folder:
                receipt.folders.append(folder)
        return receipt

    def load(self) -> Receipt:
        try:
            stored = json.loads(read_text(self.path) or "")
            if stored["format"] > FORMAT:
                raise SessrecError(f"{self.path} is from a newer sessrec", "Upgrade sessrec.")
            return self._from_stored(stored)
        except (ValueError, TypeError, KeyError, AttributeError):
            return Receipt()  # Our entries can be recognised without one.

    def render(self, receipt: Receipt) -> str | None:
        if not receipt.files and not receipt.folders:
            return None
        files = {self._name(path): vars(record) for path, record in receipt.files.items()}
        folders = sorted(map(self._name, receipt.folders))
        return json.dumps({"format": FORMAT, "files": files, "folders": folders}, sort_keys=True)
