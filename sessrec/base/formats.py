"""Reading and writing our part of a shared file: scripts, YAML, ignore files, git's config."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, NamedTuple

from sessrec.base.text import newline_of

# Named parts of a file, such as one hook entry or one marked block. None means absent.
Items = dict[str, Any]

_SHEBANG = "#!/bin/sh\n"
WHOLE = "the file"
BLOCK_OPENING = "# >>> sessrec "


class Unparsable(Exception):
    """The file must not be rewritten. The message gives the line where it can."""


class Format(ABC):
    """A way in which sessrec's items sit inside a file."""

    # An item can be told to be ours by looking at it, with no receipt.
    self_evident = True
    # An edited item may hold the user's own work, so only --force takes it out.
    holds_user_edits = True

    @abstractmethod
    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        """Return those of `keys` that the file holds, and any other item that is clearly ours."""

    @abstractmethod
    def write(self, text: str, layer: str, edits: Items) -> str:
        """Set or remove these items, and leave the rest as it was. Empty text is a new file."""

    def is_blank(self, text: str) -> bool:
        """Tell whether the text is only what `write` puts around the items of a new file."""
        return not text.strip()

    def label(self, key: str) -> str:
        return key


class _Block(NamedTuple):
    start: int
    end: int
    body: str  # What stands between its markers.


def opening_marker(key: str) -> str:
    return f"{BLOCK_OPENING}{key} >>>"


def _closing_marker(key: str) -> str:
    return f"# <<< sessrec {key} <<<"


def _find_line(text: str, line: str, start: int = 0) -> re.Match[str] | None:
    return re.compile(rf"(?m)^{re.escape(line)}\r?$\n?").search(text, start)


def _find_block(text: str, key: str) -> _Block | None:
    opening = _find_line(text, opening_marker(key))
    if opening is None:
        return None
    closing = _find_line(text, _closing_marker(key), opening.end())
    if closing is None:
        line = text.count("\n", 0, opening.start()) + 1
        raise Unparsable(f"the block at line {line} lacks its last line, {_closing_marker(key)}")
    body = text[opening.end() : closing.start()]
    return _Block(opening.start(), closing.end(), body.replace("\r\n", "\n"))


def _render_block(key: str, body: str | None, newline: str) -> str:
    if not body:
        return ""
    block = f"{opening_marker(key)}\n{body}{_closing_marker(key)}\n"
    return block.replace("\n", newline)


def _append(text: str, addition: str) -> str:
    if text and not text.endswith("\n"):
        text += newline_of(text)
    return text + addition


class Blocks(Format):
    """Items that stand between a pair of comment lines, and are added at the file's end."""

    def _insert(self, text: str, block: str) -> str:
        return _append(text, block)

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        bodies = {}
        for key in keys:
            block = _find_block(text, key)
            if block and block.body:
                bodies[key] = block.body
        return bodies

    def write(self, text: str, layer: str, edits: Items) -> str:
        for key, body in edits.items():
            new = _render_block(key, body, newline_of(text))
            old = _find_block(text, key)
            if old:
                text = text[: old.start] + new + text[old.end :]
            elif new:
                text = self._insert(text, new)
        return text

    def label(self, key: str) -> str:
        return f"the '{key}' block"


class ShellBlocks(Blocks):
    """Blocks right after the shebang, where no `exec` or `exit` can come first."""

    def _insert(self, text: str, block: str) -> str:
        if text and not text.startswith("#!"):
            return block + text
        shebang, _, rest = (text or _SHEBANG).partition("\n")
        return f"{shebang}\n{block}{rest}"

    def is_blank(self, text: str) -> bool:
        return not text.removeprefix(_SHEBANG).strip()


class Patterns(Format):
    """Items that are lines in one block of an ignore file. Other lines in the block stay."""

    def _lines(self, text: str, layer: str) -> list[str]:
        block = _find_block(text, layer)
        if block is None:
            return []
        return block.body.split("\n")[:-1]

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {line: True for line in self._lines(text, layer) if line in keys}

    def write(self, text: str, layer: str, edits: Items) -> str:
        lines = dict.fromkeys(self._lines(text, layer), True) | edits
        body = "".join(f"{line}\n" for line, wanted in lines.items() if wanted)
        return Blocks().write(text, layer, {layer: body})


class Includes(Format):
    """Files that git's config includes. They have no markers, since git edits this file."""

    def _line_pattern(self, key: str) -> str:
        return rf"^[ \t]*path[ \t]*=[ \t]*{re.escape(key)}[ \t]*\r?$\n?"

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {key: True for key in keys if re.search(self._line_pattern(key), text, re.M)}

    def write(self, text: str, layer: str, edits: Items) -> str:
        for key, wanted in edits.items():
            line = self._line_pattern(key)
            alone_in_section = rf"^\[include\]\r?\n{line}(?=\[|\Z)"
            text = re.sub(f"{alone_in_section}|{line}", "", text, flags=re.M)
            if wanted:
                section = f"[include]\n\tpath = {key}\n"
                text = _append(text, section.replace("\n", newline_of(text)))
        return text

    def label(self, key: str) -> str:
        return f"the include of {key}"


class WholeFile(Format):
    def __init__(self, self_evident: bool) -> None:
        self.self_evident = self_evident

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {WHOLE: text}

    def write(self, text: str, layer: str, edits: Items) -> str:
        return str(edits[WHOLE] or "")
