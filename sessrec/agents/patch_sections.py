"""Taking apart the patch of an `apply_patch` call."""

import re

# A file's own lines can't match, since each has a sign or a space before it.
_HEADER = re.compile(r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$")


def sections(patch: str) -> list[tuple[str, str, str]]:
    """Split a patch into sections, each as its action, its path and its lines."""
    pieces = _HEADER.split(patch)[1:]
    return list(zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True))
