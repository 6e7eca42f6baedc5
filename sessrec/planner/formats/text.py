"""sessrec's part of line-based files: hook scripts, YAML, ignore files and git's config."""

import re
from collections.abc import Collection

from sessrec.base.text import newline_of
from sessrec.planner.formats.base import Format, Items, Unparsable

_SHEBANG = "#!/bin/sh\n"
WHOLE = "the file"


def _markers(key: str) -> tuple[str, str]:
    return f"# >>> sessrec {key} >>>", f"# <<< sessrec {key} <<<"


def _find_block(text: str, key: str) -> tuple[int, int, str] | None:
    """Where the block starts and ends, and what stands between its markers."""
    opening, closing = (re.compile(rf"(?m)^\ufeff?({re.escape(m)})\r?$\n?") for m in _markers(key))
    start = opening.search(text)
    if start is None:
        return None
    end = closing.search(text, start.end())
    if end is None:
        line = text.count("\n", 0, start.start()) + 1
        raise Unparsable(f"the block at line {line} lacks its last line, {_markers(key)[1]}")
    return start.start(1), end.end(), text[start.end() : end.start()].replace("\r\n", "\n")


def _append(text: str, addition: str) -> str:
    unfinished = text.lstrip("\ufeff") and not text.endswith("\n")
    return text + (newline_of(text) if unfinished else "") + addition


class Blocks(Format):
    """Each item is the text between a pair of comment lines, added at the file's end."""

    def _insert(self, text: str, block: str) -> str:
        return _append(text, block)

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {key: block[2] for key in keys if (block := _find_block(text, key)) and block[2]}

    def write(self, text: str | None, layer: str, edits: Items) -> str:
        text = text or ""
        for key, body in edits.items():
            opening, closing = _markers(key)
            block = f"{opening}\n{body}{closing}\n".replace("\n", newline_of(text)) if body else ""
            if old := _find_block(text, key):
                text = text[: old[0]] + block + text[old[1] :]
            elif block:
                text = self._insert(text, block)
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
    """Each item is a line in one block of an ignore file. Other lines in the block stay."""

    def _lines(self, text: str, layer: str) -> list[str]:
        block = _find_block(text, layer)
        return block[2].split("\n")[:-1] if block else []

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {line: True for line in self._lines(text, layer) if line in keys}

    def write(self, text: str | None, layer: str, edits: Items) -> str:
        lines = dict.fromkeys(self._lines(text or "", layer), True) | edits
        body = "".join(f"{line}\n" for line, wanted in lines.items() if wanted)
        return Blocks().write(text, layer, {layer: body})


class Includes(Format):
    """Each item is a file that git's config includes. Git edits this file, so no markers."""

    def _line(self, key: str) -> str:
        return rf"^[ \t]*path[ \t]*=[ \t]*{re.escape(key)}[ \t]*\r?$\n?"

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {key: True for key in keys if re.search(self._line(key), text, re.M)}

    def write(self, text: str | None, layer: str, edits: Items) -> str:
        text = text or ""
        for key, wanted in edits.items():
            alone_in_section = rf"^\[include\]\r?\n{self._line(key)}(?=\[|\Z)"
            text = re.sub(f"{alone_in_section}|{self._line(key)}", "", text, flags=re.M)
            if wanted:
                text = _append(text, f"[include]\n\tpath = {key}\n".replace("\n", newline_of(text)))
        return text

    def label(self, key: str) -> str:
        return f"the include of {key}"


class WholeFile(Format):
    def __init__(self, self_evident: bool) -> None:
        self.self_evident = self_evident

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return {WHOLE: text}

    def write(self, text: str | None, layer: str, edits: Items) -> str:
        return str(edits[WHOLE] or "")
