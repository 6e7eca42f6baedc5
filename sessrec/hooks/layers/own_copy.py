"""Pointing a hook's line at sessrec's own copy of the profile's scripts."""

import shlex
from typing import NamedTuple

from sessrec.config.models import Hook
from sessrec.hooks.layers import hook_lines
from sessrec.hooks.layers.target import Target
from sessrec.shell import needs


class Runnable(NamedTuple):
    line: str
    needs: list[list[str]]  # Shell words. Of each list, one script must be there.


def _as_shell_word(path: str) -> str:
    if path.startswith("~/"):
        return '"$HOME"/' + shlex.quote(path.removeprefix("~/"))
    return shlex.quote(path)


def runnable(target: Target, hook: Hook) -> Runnable:
    """Return the line that the runner starts for a hook, and the scripts that it needs."""
    line = hook_lines.shell_line(hook)
    paths = [script.path for script in needs.scripts_run_by(line)]
    if needs.looks_before_it_runs(line):
        own = {script.to for script in target.scripts}
        paths = [path for path in paths if path in own]
    needed = [[_as_shell_word(path)] for path in dict.fromkeys(paths)]
    return Runnable(hook_lines.with_quoted_top(line), needed)
