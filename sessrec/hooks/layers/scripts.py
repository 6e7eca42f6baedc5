"""Whole files: the scripts that a profile lists, and the `bin` layer's forwarding scripts."""

import shlex

from sessrec.base.paths import shell_word
from sessrec.base.text_formats import WHOLE
from sessrec.config.script_files import ScriptFile
from sessrec.hooks.layers import recipe, spare_files
from sessrec.hooks.layers.ported import shell_line
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.shell.needs import scripts_run_by


def _started_directly(target: Target) -> set[str]:
    """These need a run bit, which a script easily loses on its way between people."""
    needed = [each for hook in target.hooks for each in scripts_run_by(shell_line(hook))]
    return {script.path for script in needed if script.is_direct}


def _profile_script(target: Target, script: ScriptFile, executable: bool) -> list[FilePart]:
    items = {WHOLE: script.text}
    spare = spare_files.folder_of(target) / script.to
    parts = [FilePart("hooks", spare, "script", items, executable)]
    # Hooks run in linked worktrees too, and look for their scripts there.
    for checkout in target.checkouts:
        path = checkout.top / script.to
        copy_command = f"cp {shell_word(script.source)} {shell_word(path)}"
        parts.append(FilePart("hooks", path, "script", items, executable, by_hand=copy_command))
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


def wanted(target: Target) -> Wanted:
    result = Wanted()
    if "bin" in target.layers:
        for name in recipe.SCRIPTS:
            result.add(_forwarder(target, name))
    started_directly = _started_directly(target)
    target.learn_if_tracked(script.to for script in target.scripts)
    for script in target.scripts:
        executable = script.executable or script.to in started_directly
        result.parts += _profile_script(target, script, executable)
    return result
