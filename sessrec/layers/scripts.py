"""Whole files: the scripts that a profile lists, and the `bin` layer's forwarding scripts."""

import re
import shlex

from sessrec.agents import AGENTS
from sessrec.base.paths import shell_word
from sessrec.layers import recipe
from sessrec.layers.target import Target
from sessrec.planner.findings import Finding
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart, Wanted

# In the git folder, which every worktree shares and `git clean` spares.
SPARE_FOLDER = "sessrec/scripts"


def _spare(script: str) -> str:
    return f'"$(git rev-parse --git-common-dir)"/{shlex.quote(f"{SPARE_FOLDER}/{script}")}'


def with_fallbacks(target: Target, command: str) -> str:
    """A git hook whose script is missing would refuse every commit, as in a new worktree."""
    for script in target.listed.profile.scripts if target.listed else ():
        own = shlex.quote(f"./{script.to}")
        either = f'"$([ -e {own} ] && echo {own} || echo {_spare(script.to)})"'
        # Only as a word of its own, outside quotes.
        word = rf"""('[^']*'|"[^"]*")|(?<![^\s;&|(])(?:\./)?{re.escape(script.to)}(?![^\s;&|)])"""
        parts = re.split(word, command)
        command = "".join(either if part is None else part for part in parts)
    return command


def _may_be_missed(target: Target, script: str) -> list[Finding]:
    """An agent's hooks go in as written, and a missing script makes an interpreter block it."""
    hooks = [hook for agent in AGENTS for hook in target.hooks_for(agent)]
    commands = [hook.command for hook in hooks if hook.command and SPARE_FOLDER not in hook.command]
    if not any(re.match(rf"\w+ .*{re.escape(script)}", command) for command in commands):
        return []
    detail = (
        f"a hook that runs {script} can block the agent in a subfolder or a new worktree,"
        f" where that path is missing. This path works anywhere: {_spare(script)}"
    )
    return [Finding("hooks", "ok", detail)]


def _forwarder(target: Target, script: str) -> str:
    return (
        "#!/bin/sh\n"
        f"# Written by sessrec. Runs its own {script}, and does nothing once sessrec is gone.\n"
        f"launcher={shlex.quote(str(target.data.launcher))}\n"
        f'[ ! -x "$launcher" ] || exec "$launcher" --script {script} "$@"\n'
    )


def _bin(target: Target) -> Wanted:
    result = Wanted()
    for script in recipe.SCRIPTS:
        path = target.home.top / "bin" / script
        if target.is_tracked(path) or path.is_symlink():
            result.findings.append(
                Finding("bin", "ok", f"bin/{script} is yours, and stays as it is")
            )
        else:
            items = {WHOLE: _forwarder(target, script)}
            result.parts.append(FilePart("bin", path, "script", items, True, takes_over=True))
    return result


def wanted(target: Target) -> Wanted:
    result = _bin(target) if "bin" in target.layers else Wanted()
    for script in target.listed.profile.scripts if target.listed else ():
        items = {WHOLE: script.text}
        spare = target.home.common_dir / SPARE_FOLDER / script.to
        result.parts.append(FilePart("hooks", spare, "script", items, script.executable))
        result.findings += _may_be_missed(target, script.to)
        # Hooks run in linked worktrees too, and look for their scripts there.
        for checkout in target.checkouts:
            path = checkout.top / script.to
            copy = f"cp {shell_word(script.source)} {shell_word(path)}"
            result.parts.append(
                FilePart("hooks", path, "script", items, script.executable, by_hand=copy)
            )
    return result
