"""Whole files: the scripts that a profile lists, and the `bin` layer's forwarding scripts."""

import re
import shlex

from sessrec.agents import AGENTS
from sessrec.base.paths import shell_word
from sessrec.config.profiles import ScriptFile
from sessrec.layers import recipe
from sessrec.layers.target import Target
from sessrec.planner.findings import Finding
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart, Wanted

# In the git folder, which every worktree shares and `git clean` spares.
SPARE_FOLDER = "sessrec/scripts"


def _spare_copy(script: str) -> str:
    """Its path, as a shell word."""
    in_git_folder = shlex.quote(f"{SPARE_FOLDER}/{script}")
    return f'"$(git rev-parse --git-common-dir)"/{in_git_folder}'


def _with_fallback(command: str, script: str) -> str:
    own_copy = shlex.quote(f"./{script}")
    either_copy = f'"$([ -e {own_copy} ] && echo {own_copy} || echo {_spare_copy(script)})"'
    # Only as a word of its own, outside quotes.
    quoted = r"""(?P<quoted>'[^']*'|"[^"]*")"""
    word = rf"(?<![^\s;&|(])(?:\./)?{re.escape(script)}(?![^\s;&|)])"
    return re.sub(f"{quoted}|{word}", lambda found: found["quoted"] or either_copy, command)


def with_fallbacks(target: Target, command: str) -> str:
    """A git hook whose script is missing would refuse every commit, as in a new worktree."""
    for script in target.scripts:
        command = _with_fallback(command, script.to)
    return command


def _may_be_missed(target: Target, script: str) -> bool:
    """An agent's hooks go in as written, and a missing script makes an interpreter block it."""
    through_interpreter = rf"\w+ .*{re.escape(script)}"
    for agent_name in AGENTS:
        for hook in target.hooks_for(agent_name):
            command = hook.command or ""
            if SPARE_FOLDER not in command and re.match(through_interpreter, command):
                return True
    return False


def _profile_script(target: Target, script: ScriptFile) -> Wanted:
    items = {WHOLE: script.text}
    spare = target.home.common_dir / SPARE_FOLDER / script.to
    result = Wanted([FilePart("hooks", spare, "script", items, script.executable)])
    # Hooks run in linked worktrees too, and look for their scripts there.
    for checkout in target.checkouts:
        path = checkout.top / script.to
        copy_command = f"cp {shell_word(script.source)} {shell_word(path)}"
        part = FilePart("hooks", path, "script", items, script.executable, by_hand=copy_command)
        result.parts.append(part)
    if _may_be_missed(target, script.to):
        detail = (
            f"a hook that runs {script.to} can block the agent in a subfolder or a new worktree,"
            f" where that path is missing. This path works anywhere: {_spare_copy(script.to)}"
        )
        result.findings.append(Finding("hooks", "ok", detail))
    return result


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


def wanted(target: Target) -> Wanted:
    result = Wanted()
    if "bin" in target.layers:
        for name in recipe.SCRIPTS:
            result.add(_forwarder(target, name))
    for script in target.scripts:
        result.add(_profile_script(target, script))
    return result
