"""Git's three-way merge, for texts that are in no repo."""

import tempfile
from pathlib import Path

from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import encode
from sessrec.git.command import run

_MARK = 61  # Characters, so that no line of the texts passes for one of git's marks.
_CONFLICT = lazy_pattern(
    rf"(?ms)^<{{{_MARK}}}[^\n]*\n(.*?)^\|{{{_MARK}}}.*?^={{{_MARK}}}\n(.*?)^>{{{_MARK}}}[^\n]*\n"
)


def _both_whole(first: str, second: str) -> str:
    if f"\n{second}" in f"\n{first}":
        return first
    if f"\n{first}" in f"\n{second}":
        return second
    is_parted = first.endswith("\n\n") or second.startswith("\n")
    return first + second if is_parted else f"{first}\n{second}"


def _with_marks(first: str, base: str, second: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        names = ("first", "base", "second")
        for name, text in zip(names, (first, base, second), strict=True):
            Path(folder, name).write_bytes(encode(text))
        # Without --diff3, git takes the lines that both sides have out of the conflict.
        options = ("--stdout", "--diff3", f"--marker-size={_MARK}")
        return run(Path(folder), "merge-file", *options, *names, accept=range(128)) + "\n"


def merged(first: str, base: str, second: str) -> str:
    """Apply both sides' changes to the base. Where they conflict, keep the first and the second.

    Each text is empty or ends in a newline.
    """
    if "\0" in first + base + second:  # Git takes that for a binary file.
        return _both_whole(first, second)
    result = _with_marks(first, base, second)
    return _CONFLICT.sub(lambda conflict: _both_whole(*conflict.groups()), result)


def conflicts(first: str, base: str, second: str) -> bool:
    """Tell whether git would need help to merge two changes to a text."""
    if "\0" in first + base + second:
        return first != second
    return _CONFLICT.search(_with_marks(f"{first}\n", f"{base}\n", f"{second}\n")) is not None
