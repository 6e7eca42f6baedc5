"""Taking apart the patch of an `apply_patch` call."""

import re

_HEADER = re.compile(r"(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*\S).*")
_WITH_CONTEXT_LINES = ("Update File", "Move to")


def sections(patch: str) -> list[tuple[str, str, str]]:
    """Split a patch into sections, each as its action, its path and its lines.

    Like Codex, this ignores the white space around a header. Within an update, though, a line that
    starts with a space is one of the file's own.
    """
    headers: list[re.Match[str]] = []
    for header in _HEADER.finditer(patch):
        is_in_update = bool(headers) and headers[-1][1] in _WITH_CONTEXT_LINES
        if not (is_in_update and header[0].startswith(" ")):
            headers.append(header)
    ends = [header.start() for header in headers[1:]] + [len(patch)]
    return [
        (header[1], header[2], patch[header.end() : end])
        for header, end in zip(headers, ends, strict=False)
    ]
