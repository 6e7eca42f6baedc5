"""Finding the recipe's hooks and scripts in a repo, and putting ours in their place."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from sessrec.agents.table import CLAUDE_CODE
from sessrec.base.formats import WHOLE
from sessrec.hooks.layers import git_scripts
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding, edit_command
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.parts import FilePart, Replacement, Wanted

_NOTICE = "Replaced the hand-installed recipe's hooks. Its notes are kept."
_SCRIPTS = ("recording-state", "extract-session-notes")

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
    for name in _SCRIPTS:
        if name in line:
            return _CALL.sub(_no_op, line)
    return line


def without_calls(script: str) -> str:
    """Replace each call of the recipe's scripts with `true`, so `if` and `&&` stay valid."""
    lines = [_line_without_calls(line) for line in script.split("\n")]
    return "\n".join(lines)


def is_recipe_hook(entry: json_hooks.Entry) -> bool:
    return without_calls(entry.command) != entry.command


def _without_agent_hooks(settings: str) -> str:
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


def _shared_settings_findings(top: Path) -> list[Finding]:
    findings = []
    for name in CLAUDE_CODE.shared_hook_files:
        file = top / name
        if any(map(is_recipe_hook, json_hooks.entries_in_file(file))):
            detail = f"{name}: the hand-installed recipe's hooks run here too"
            fix = f"{edit_command(file)}  # remove the {' and '.join(_SCRIPTS)} hooks"
            findings.append(Finding(CLAUDE_CODE.name, "blocked", detail, fix, external=True))
    return findings


def replace_agent_hooks(target: Target, wanted: Wanted) -> None:
    """Make Claude Code's layer in `wanted` take the place of the recipe's hooks.

    Those in the team's shared settings are only reported, since sessrec never writes there.
    """
    if CLAUDE_CODE.name not in target.layers:
        return
    replacement = Replacement(_without_agent_hooks, _NOTICE)
    for index, part in enumerate(wanted.parts):
        if part.layer == CLAUDE_CODE.name and part.is_wanted:
            wanted.parts[index] = replace(part, replaces=replacement)
    wanted.findings += _shared_settings_findings(target.home.top)


def git_parts(target: Target) -> list[FilePart]:
    """Return the parts that take the recipe's calls out of the post-commit scripts."""
    if "git" not in target.layers:
        return []
    effective = target.hooks_folder / "post-commit"
    paths = git_scripts.former_paths(target, "post-commit")
    if target.checkout_of(effective) and not effective.is_symlink():
        paths.append(effective)
    parts = []
    for path in paths:
        if path.suffix != ".old" and git_scripts.is_shell_script(path):
            part = FilePart(
                "git", path, "shell-blocks", {}, replaces=Replacement(without_calls, _NOTICE)
            )
            parts.append(part)
    return parts


def _forwarder_text(target: Target, script: str) -> str:
    return (
        "#!/bin/sh\n"
        f"# Written by sessrec. Runs its own {script}, and does nothing once sessrec is gone.\n"
        f"launcher={shlex.quote(str(target.data.launcher))}\n"
        f'[ ! -x "$launcher" ] || exec "$launcher" --script {script} "$@"\n'
    )


def _forwarder(target: Target, script: str) -> Wanted:
    path = target.home.top / "bin" / script
    if target.is_tracked(path) or path.is_symlink():
        finding = Finding("bin", "ok", f"bin/{script} is yours, and stays as it is")
        return Wanted(findings=[finding])
    items = {WHOLE: _forwarder_text(target, script)}
    return Wanted([FilePart("bin", path, "script", items, executable=True, takes_over=True)])


def bin_layer(target: Target) -> Wanted:
    """Return the scripts in `bin/` that have the recipe's names and forward to sessrec."""
    result = Wanted()
    if "bin" in target.layers:
        for name in _SCRIPTS:
            result.add(_forwarder(target, name))
    return result
