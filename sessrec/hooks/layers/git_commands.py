"""The commands that git is to run: sessrec's own, and those of the user's profile."""

import re
import shlex
from dataclasses import dataclass

from sessrec.config.models import Hook
from sessrec.hooks.layers import launcher, ported
from sessrec.hooks.layers.target import Target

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
    is_optional: bool = False  # Where it has no place, it is left out without a word.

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


def furnishing_hook(target: Target) -> GitHook:
    program = f"{shlex.quote(str(target.data.port))} furnish"
    return GitHook("git", "post-checkout", program, is_optional=True)


def _only_in_projects(hook: Hook) -> str:
    """A line that ends the hook unless the commit changes a file in one of its projects."""
    paths = shlex.join(f":(top,glob){project}/**" for project in hook.projects)
    files = "git diff --cached --name-only"
    if hook.event == "post-commit":
        files = "git diff-tree -r --root --no-commit-id --name-only HEAD"
    return f'[ -n "$({files} -- {paths})" ] || exit 0; '


def ported_hook(target: Target, hook: Hook) -> GitHook:
    command = (hook.command or "").strip()
    # A lone program is handed git's arguments. A longer line has them as $1, $2 and so on.
    if re.fullmatch(r"[\w./~-]+", command):
        command += ' "$@"'
    if ported.required_scripts(target, command):
        command = ported.entering(target, "git", command) + command
    if hook.projects:
        command = _only_in_projects(hook) + command
    return GitHook("hooks", hook.event, f"sh -c {shlex.quote(command)} {hook.event}")
