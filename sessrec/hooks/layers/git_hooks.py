"""The `git` layer and the user's own git hooks: in git's config where it can, else in files."""

import re

from sessrec.base.text_formats import WHOLE
from sessrec.git import setup
from sessrec.git.checkouts import config_text
from sessrec.hooks.layers import git_hook_files, git_owners, recipe
from sessrec.hooks.layers.git_commands import GitHook, furnishing_hook, own_hook, ported_hook
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt

EVENTS = ("post-commit", "post-merge", "post-rewrite")
CONFIG_HOOKS_SINCE = (2, 54)


def uses_config(target: Target) -> bool:
    """A user who also commits with an older git asks for files, which every git runs."""
    if setup.version() < CONFIG_HOOKS_SINCE:
        return False
    return not re.search(r"(?mi)^\s*hookFiles\s*=\s*true", config_text(target.home.common_dir))


def wanted_hooks(target: Target, furnishes: bool) -> list[GitHook]:
    hooks = []
    if "git" in target.layers:
        for event in EVENTS:
            hooks.append(own_hook(target, event))
        if furnishes:
            hooks.append(furnishing_hook(target))
    for hook in target.hooks_for("git"):
        hooks.append(ported_hook(target, hook))
    return hooks


def config_name(event: str) -> str:
    return f"sessrec-{event}"


def _config_section(hook: GitHook, number: int) -> str:
    if hook.layer == "git":
        name = config_name(hook.event)
        command = hook.line
    else:
        name = f"sessrec-ported-{number}"
        command = hook.program
    escaped = re.sub(r'["\\]', r"\\\g<0>", command).replace("\n", "\\n")
    return f'[hook "{name}"]\n\tcommand = "{escaped}"\n\tevent = {hook.event}\n'


def _config_parts(target: Target, hooks: list[GitHook]) -> list[FilePart]:
    """For each layer a config file and its include. A layer without hooks has both taken out."""
    common_dir = target.home.common_dir
    parts = []
    for layer in ("git", "hooks"):
        layer_hooks = [hook for hook in hooks if hook.layer == layer]
        text = ""
        for number, hook in enumerate(layer_hooks, 1):
            text += _config_section(hook, number)
        # A file of our own sets both keys at once: an event without its command stops git dead.
        include = f"sessrec/{layer}.config"
        included = True if text else None
        parts.append(FilePart(layer, common_dir / include, "own-file", {WHOLE: text or None}))
        parts.append(FilePart(layer, common_dir / "config", "includes", {include: included}))
    return parts


def _clearing_parts(target: Target, hooks: list[GitHook]) -> list[FilePart]:
    """Our blocks must be gone from wherever they aren't wanted, or they would fire twice."""
    events = set(EVENTS)
    for hook in hooks:
        events.add(hook.event)
    parts = []
    for event in sorted(events):
        for path in git_owners.former_paths(target, event):
            for layer in ("hooks", "git"):
                parts.append(FilePart(layer, path, "shell-blocks", {f"{layer} {event}": None}))
    return parts


def _recipe_parts(target: Target) -> list[FilePart]:
    effective = target.hooks_folder / "post-commit"
    paths = git_owners.former_paths(target, "post-commit")
    if target.checkout_of(effective) and not effective.is_symlink():
        paths.append(effective)
    parts = []
    for path in paths:
        if path.suffix != ".old" and git_owners.is_shell_script(path):
            part = FilePart("git", path, "shell-blocks", {}, replaces_recipe=recipe.without_calls)
            parts.append(part)
    return parts


def wanted(target: Target, receipt: Receipt, furnishes: bool) -> Wanted:
    """`furnishes` is for a repo whose new worktrees need files of their own."""
    hooks = wanted_hooks(target, furnishes)
    result = Wanted(_clearing_parts(target, hooks))
    if "git" in target.layers:
        result.parts += _recipe_parts(target)
    if uses_config(target):
        result.parts += _config_parts(target, hooks)
    else:
        result.parts += _config_parts(target, [])
        result.add(git_hook_files.wanted(target, hooks, receipt))
    return result
