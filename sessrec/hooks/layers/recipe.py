"""Recognising the hand-installed recipe's hooks, so that ours can take their place."""

import re
from pathlib import Path

from sessrec.agents.table import RECIPE_HOST
from sessrec.base.files import read_text
from sessrec.base.formats import Unparsable
from sessrec.hooks.planner.findings import Finding, edit_command
from sessrec.hooks.planner.formats import json_hooks

SCRIPTS = ("recording-state", "extract-session-notes")

# A call stands where a command can start, so `[ -x bin/recording-state ]` is not one.
_COMMAND_START = r"(?:^|[;&|({]|\b(?:then|do|else)\b)[ \t]*"
_FOLDER = r"""(?:"?\$\([^()\n]*\)"?|"[^"\n]*?|'[^'\n]*?)?[^\s;&|()]*?"""
_PREFIX = rf"(?P<exec>exec[ \t]+)?(?:\w+={_FOLDER}[ \t]+)*(?:python3?[ \t]+)?(?!\w+=)"
_SCRIPT = (
    r"""(?<![\w.-])(?:recording-state["']?[ \t]+(?:maybe-start|maybe-stop|commit)"""
    r"""|extract-session-notes["']?)(?![\w./-])"""
)
_CALL = re.compile(rf"(?P<start>{_COMMAND_START}){_PREFIX}{_FOLDER}{_SCRIPT}")
_ONLY_GUARDS = re.compile(
    r"(?:\s|true|exit 0|\|\||&&|[;&]|\d?>&\d|\d?>>?\s*[^\s;&|]+|cd [^;&|]+)*+"
)


def _no_op(call: re.Match[str]) -> str:
    if call["exec"]:
        return call["start"] + "exec true"
    return call["start"] + "true"


def _line_without_calls(line: str) -> str:
    if line.lstrip().startswith("#"):
        return line
    for name in SCRIPTS:
        if name in line:
            return _CALL.sub(_no_op, line)
    return line


def without_calls(script: str) -> str:
    """Shell text with each call made a no-op, which keeps `if` and `&&` around it valid."""
    lines = [_line_without_calls(line) for line in script.split("\n")]
    return "\n".join(lines)


def is_recipe_hook(entry: json_hooks.Entry) -> bool:
    return without_calls(entry.command) != entry.command


def without_agent_hooks(settings: str) -> str:
    kept = []
    for entry in json_hooks.entries(settings):
        if not is_recipe_hook(entry):
            continue
        # A command that also does something of the user's own keeps that part.
        rest = without_calls(entry.command)
        if not _ONLY_GUARDS.fullmatch(rest):
            handler = {**entry.handler, "command": rest}
            kept.append(entry._replace(handler=handler))
    return json_hooks.rewrite(settings, is_recipe_hook, kept)


def in_shared_settings(top: Path) -> list[Finding]:
    file = top / RECIPE_HOST.shared_hook_file
    try:
        entries = json_hooks.entries(read_text(file) or "")
    except (Unparsable, OSError):
        return []
    if not any(is_recipe_hook(entry) for entry in entries):
        return []
    detail = f"{RECIPE_HOST.shared_hook_file}: the hand-installed recipe's hooks run here too"
    fix = f"{edit_command(file)}  # remove the {' and '.join(SCRIPTS)} hooks"
    return [Finding(RECIPE_HOST.agent.name, "blocked", detail, fix, external=True)]
