"""Whole files: the scripts that a profile lists, and the `bin` layer's forwarding scripts."""

import shlex

from sessrec.layers import recipe
from sessrec.layers.formats.text import WHOLE
from sessrec.layers.pieces import Finding, Piece, Wanted
from sessrec.layers.target import Target
from sessrec.paths import shell_word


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
            result.pieces.append(Piece("bin", path, "script", items, True, takes_over=True))
    return result


def wanted(target: Target) -> Wanted:
    result = _bin(target) if "bin" in target.layers else Wanted()
    for script in target.listed.profile.scripts if target.listed else ():
        # Hooks run in linked worktrees too, and look for their scripts there.
        for checkout in target.checkouts:
            path = checkout.top / script.to
            copy = f"cp {shell_word(script.source)} {shell_word(path)}"
            items = {WHOLE: script.text}
            result.pieces.append(
                Piece("hooks", path, "script", items, script.executable, by_hand=copy)
            )
    return result
