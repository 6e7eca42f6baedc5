"""Taking apart the patch of an `apply_patch` call."""

import re

from sessrec.base.patterns import lazy_pattern

_HEADER = lazy_pattern(r"(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*\S).*")


def _is_a_context_line(line: re.Match[str], last_header: re.Match[str]) -> bool:
    """Tell whether a line that looks like a header is one of the updated file's own."""
    if line[1] == "Move to" and line.start() == last_header.end() + 1:
        return False
    return last_header[1] in ("Update File", "Move to") and line[0].startswith(" ")


def sections(patch: str) -> list[tuple[str, str, str]]:
    """Split a patch into sections, each as its action, its path and its lines.

    Like Codex and Copilot CLI, this ignores the white space around a header.
    """
    headers: list[re.Match[str]] = []
    for header in _HEADER.finditer(patch):
        if not headers or not _is_a_context_line(header, headers[-1]):
            headers.append(header)
    ends = [header.start() for header in headers[1:]] + [len(patch)]
    return [
        (header[1], header[2].lstrip(), patch[header.end() : end])
        for header, end in zip(headers, ends, strict=False)
    ]
