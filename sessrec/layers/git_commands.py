"""The commands that git is to run: sessrec's own, and those of the user's profile."""

import re
import shlex
from dataclasses import dataclass

from sessrec.config.models import Hook
from sessrec.layers import launcher, scripts
from sessrec.layers.target import Target

GUARD = ">/dev/null 2>&1 || true"
_STATUS_IGNORED = (
    "post-applypatch",
    "post-commit",
    "post-index-change",
    "post-merge",
    "post-rewrite",
)


@dataclass(frozen=True)
class GitHook:
    layer: str
    event: str
    program: str  # A command that takes git's arguments after it.

    @property
    def line(self) -> str:
        """For a script that has other work to do afterwards."""
        call = f'{self.program} "$@"'
        if self.layer == "git":
            return f"{call} {GUARD}"
        if self.event in _STATUS_IGNORED:
            return f"{call} || true"
        return f"{call} || exit $?"


def own_hook(target: Target, event: str) -> GitHook:
    return GitHook("git", event, launcher.call(target.data, "git", event))


def ported_hook(target: Target, hook: Hook) -> GitHook:
    command = (hook.command or "").strip()
    # A lone program is handed git's arguments. A longer line has them as $1, $2 and so on.
    if re.fullmatch(r"[\w./~-]+", command):
        command += ' "$@"'
    command = scripts.with_fallbacks(target, command)
    return GitHook("hooks", hook.event, f"sh -c {shlex.quote(command)} {hook.event}")
