"""Which commits a file's lines come from."""

import re
from pathlib import Path

from sessrec.git import history, tracking
from sessrec.git.command import GitError, ask

_ENTRY = re.compile(r"(?ms)^([0-9a-f]{40,64}) \d+ \d+ \d+$.*?^filename ([^\n]*)")


def blame(top: Path, path: str, lines: tuple[int, int] | None) -> dict[str | None, set[str]]:
    """The commits behind these lines, with the file's names in each. None is not yet committed."""
    span = f"{lines[0]},{lines[1]}" if lines else None
    try:
        output = ask(top, "blame", "--", path, incremental=True, M=True, L=span)
    except GitError:
        if tracking.tracked(top, [path]) and history.resolve(top, "HEAD"):
            raise
        output = ""  # No commit has the file.
    found: dict[str | None, set[str]] = {}
    for sha, name in _ENTRY.findall(output):
        committed = sha if sha.strip("0") else None
        found.setdefault(committed, set()).add(name)
    return found or {None: set()}
