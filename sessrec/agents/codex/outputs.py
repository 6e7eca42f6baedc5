"""Failures that Codex tells only to the model, in a call's output."""

import re
from typing import Any

from sessrec.agents import apply_patch, common
from sessrec.agents.facts import string, table

_PATCH_FAILED = "apply_patch verification failed"
_REJECTIONS = {"exec command rejected by user": "Bash", "patch rejected by user": "apply_patch"}
_EXITED = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


def patch_failure(output: Any) -> str | None:
    """Return the error of a patch that didn't apply. In code mode it is one block of a list."""
    for block in common.as_list(output):
        text = common.content_text(block).removeprefix("Script error:\n")
        if text.startswith(_PATCH_FAILED):
            return apply_patch.without_quoted_lines(text)
    return None


def rejected_tool(output: Any) -> str | None:
    """Name the tool whose call the user turned down, if the output says so."""
    return _REJECTIONS.get(common.content_text(output).strip())


def command_result(output: Any) -> tuple[int | None, str]:
    """Return the exit code, if the command has ended, and what it printed."""
    text = common.content_text(output)
    if text.startswith('{"output":'):  # As the first shell tool gave it.
        result = common.as_object(text)
        code = common.exit_code(table(result, "metadata").get("exit_code"))
        return code, string(result, "output") or ""
    header, _, printed = text.partition("\nOutput:\n")
    exited = _EXITED.search(header)
    if not exited:
        return None, printed
    return int(exited[1]), printed


def process_left_running(output: Any) -> str | None:
    header = common.content_text(output).partition("\nOutput:\n")[0]
    running = _RUNNING.search(header)
    return running[1] if running else None


def api_error(message: str) -> str:
    """Take the message out of the server's answer, which Codex passes on whole."""
    error = table(common.as_object(message), "error")
    return string(error, "message") or message
