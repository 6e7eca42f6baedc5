"""Failures that Codex tells only to the model, in a call's output."""

import re
from typing import Any

from sessrec.agents import common
from sessrec.agents.facts import string, table

_PATCH_FAILED = "apply_patch verification failed"
# Only what is known to quote nothing of the patch or the file.
_PATCH_REASON = re.compile(
    r": (?:invalid hunk at line \d+|invalid patch|Failed to find context"
    r"|Failed to (?:find expected lines in|read) [^\n]*)"
)
_EXITED = re.compile(r"(?m)^Process exited with code (-?\d{1,9})$")


def patch_failure(output: Any) -> str | None:
    """In code mode the output is a list, with the script's error as one of its blocks."""
    for block in common.as_list(output):
        text = common.content_text(block).removeprefix("Script error:\n")
        if not text.startswith(_PATCH_FAILED):
            continue
        reason = _PATCH_REASON.match(text, len(_PATCH_FAILED))
        if reason:
            return _PATCH_FAILED + reason[0].rstrip(":")
        return _PATCH_FAILED
    return None


def command_result(output: Any) -> tuple[int | None, str]:
    """The exit code, if the command has ended, and what it printed."""
    header, _, printed = common.content_text(output).partition("\nOutput:\n")
    exited = _EXITED.search(header)
    if not exited:
        return None, printed
    return int(exited[1]), printed


def api_error(message: str) -> str:
    """Codex passes on the body of the server's answer."""
    error = table(common.as_object(message), "error")
    return string(error, "message") or message
