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
from sessrec.base.files import read_exactly
from sessrec.base.paths import is_inside, relative

FORMAT = 1
Patch = list[tuple[int, int, str]]  # Start, end and replacement, in tokens.


@dataclass
class FileRecord:
    # "layer format" -> item -> digests. Two while a write is under way, so a kill can't mislead.
    items: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    created: bool = False
    had_recipe: bool = False  # The recipe's hooks were taken out, and removal puts them back.
    displaced: str | None = None  # The script that stood here before ours.
    displaced_mode: int | None = None
    undo: dict[str, Patch] = field(default_factory=dict)  # By digest of the text it applies to.


@dataclass
class Receipt:
    files: dict[Path, FileRecord] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)  # Those that sessrec created.

    def has(self, layer: str) -> bool:
        return any(
            owner.split()[0] == layer for file in self.files.values() for owner in file.items
        )


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _tokens(text: str) -> list[str]:
    return re.split(r"(?<=[\n,{\[\]}])", text)


def make_patch(source: str, result: str) -> Patch:
    old, new = _tokens(source), _tokens(result)
    # Trimming the common ends keeps difflib quick on a long list of permissions.
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return [
        (head + start, head + end, "".join(new[new_start:new_end]))
        for action, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if action != "equal"
    ]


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
        name, root = next((n, root) for n, root in self.roots.items() if is_inside(path, root))
        return f"{name}:{relative(path, root)}"

    def _path(self, name: str) -> Path | None:
        root, _, rest = name.partition(":")
        return self.roots[root] / rest if root in self.roots else None

    def load(self) -> Receipt:
        try:
            stored = json.loads(read_exactly(self.path) or "")
            if stored["format"] > FORMAT:
                raise SessrecError(f"{self.path} is from a newer sessrec", "Upgrade sessrec.")
            files = {self._path(name): FileRecord(**r) for name, r in stored["files"].items()}
            folders = map(self._path, stored["folders"])
        except (ValueError, TypeError, KeyError, AttributeError):
            return Receipt()  # Our entries can be recognised without one.
        return Receipt({p: r for p, r in files.items() if p}, [p for p in folders if p])

    def render(self, receipt: Receipt) -> str | None:
        if not receipt.files and not receipt.folders:
            return None
        files = {self._name(path): vars(record) for path, record in receipt.files.items()}
        folders = sorted(map(self._name, receipt.folders))
        return json.dumps({"format": FORMAT, "files": files, "folders": folders}, sort_keys=True)
