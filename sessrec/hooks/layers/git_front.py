"""A hooks folder of sessrec's own, in front of one that is in the work tree.

A folder in the work tree, such as husky's, is rewritten by its manager and absent from a new
worktree. Ours is in the git folder, and each script in it goes on to call the team's. An included
file points core.hooksPath at it, which outranks the value that husky sets higher up in the config.
"""

import os
import re
import shlex
from pathlib import Path

from sessrec.base.formats import WHOLE
from sessrec.config.hook_checks import GIT_EVENTS
from sessrec.git import setup
from sessrec.git.checkouts import Checkout
from sessrec.git.refs import FRONT_FOLDER
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart

# Git runs these so often that a script for them would slow it down.
_FREQUENT_EVENTS = ("reference-transaction", "post-index-change")
_SERVER_EVENTS = ("pre-receive", "update", "post-receive", "post-update", "push-to-checkout")

# Git is asked at each run, since a manager may set core.hooksPath at any time.
_CALL_THEIRS = (
    "sessrec_folder=$(git config --path --get-all core.hooksPath"
    f' | grep -v "/{FRONT_FOLDER}$" | tail -n 1);'
    " sessrec_hook=${sessrec_folder:-$(git rev-parse --git-common-dir)/hooks}/$0;"
    ' [ ! -x "$sessrec_hook" ] || exec "$sessrec_hook" "$@"'
)


def folder(target: Target) -> Path:
    return target.home.common_dir / FRONT_FOLDER


def call_theirs(event: str) -> str:
    """Return a command that runs the hook which git would run without our folder."""
    return f"sh -c {shlex.quote(_CALL_THEIRS)} {event}"


def events_to_pass_on(target: Target) -> list[str]:
    events = [event for event in GIT_EVENTS if event not in _FREQUENT_EVENTS]
    for event in (*_FREQUENT_EVENTS, *_SERVER_EVENTS):
        if os.path.exists(target.hooks_folder / event):
            events.append(event)
    return events


def is_outranked(checkout: Checkout) -> bool:
    """Tell whether git reads another core.hooksPath after ours, or will once ours is there."""
    settings = setup.config_with_files(checkout.top, r"^core\.hookspath$")
    if any(file.endswith("config.worktree") for file, _, _ in settings):
        return True
    is_ours = [value.endswith(FRONT_FOLDER) for _, _, value in settings]
    return any(is_ours) and not is_ours[-1]


def config_parts(target: Target) -> list[FilePart]:
    """Return the config files that point git at our folder.

    The path has to be absolute, so it counts only while the repo is where it is now. After a move,
    or in a container, git finds the team's hooks as before.
    """
    common_dir = target.home.common_dir
    glob = re.sub(r"[*?[\\]", r"\\\g<0>", str(common_dir))
    conditions = ""
    for pattern in (glob, f"{glob}/worktrees/*"):
        conditions += f"[includeIf {setup.quoted(f'gitdir/i:{pattern}')}]\n\tpath = front.config\n"
    setting = f"[core]\n\thooksPath = {setup.quoted(str(folder(target)))}\n"
    include = "sessrec/hooks.config"
    return [
        FilePart("hooks", common_dir / "sessrec/front.config", "own-file", {WHOLE: setting}),
        FilePart("hooks", common_dir / include, "own-file", {WHOLE: conditions}),
        FilePart("hooks", common_dir / "config", "includes", {include: True}),
    ]
