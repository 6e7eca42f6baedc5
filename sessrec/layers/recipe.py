"""Recognising the hand-installed recipe's hooks, so that ours can take their place."""

import re
from contextlib import suppress
from pathlib import Path

from sessrec.agents import RECIPE_HOST
from sessrec.base.files import read_text
from sessrec.base.paths import shell_word
from sessrec.planner.findings import Finding
from sessrec.planner.formats import json_hooks
from sessrec.planner.formats.base import Unparsable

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


def without_calls(script: str) -> str:
    """Shell text with each call made a no-op, which keeps `if` and `&&` around it valid."""

    def disarm(call: re.Match[str]) -> str:
        return call["start"] + ("exec true" if call["exec"] else "true")

    return "\n".join(
        _CALL.sub(disarm, line)
        if any(name in line for name in SCRIPTS) and not line.lstrip().startswith("#")
        else line
        for line in script.split("\n")
    )


def is_recipe_hook(entry: json_hooks.Entry) -> bool:
    return without_calls(entry.command) != entry.command


def without_agent_hooks(settings: str) -> str:
    # A command that also does something of the user's own keeps that part.
    mixed = [
        entry._replace(handler={**entry.handler, "command": rest})
        for entry in filter(is_recipe_hook, json_hooks.entries(settings))
        if not _ONLY_GUARDS.fullmatch(rest := without_calls(entry.command))
    ]
    return json_hooks.rewrite(settings, is_recipe_hook, mixed)


def in_shared_settings(top: Path) -> list[Finding]:
    file = top / RECIPE_HOST.shared_hook_file
    with suppress(Unparsable, OSError):
        if any(map(is_recipe_hook, json_hooks.entries(read_text(file) or ""))):
            detail = (
                f"{RECIPE_HOST.shared_hook_file}: the hand-installed recipe's hooks run here too"
            )
            fix = f"${{EDITOR:-vi}} {shell_word(file)}  # remove the {' and '.join(SCRIPTS)} hooks"
            return [Finding(RECIPE_HOST.agent.name, "blocked", detail, fix, external=True)]
    return []
