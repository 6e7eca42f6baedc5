"""The `git` layer and the user's own git hooks.

From git 2.54 on they go in git's config. Before that they are blocks in hook scripts, or in a hook
manager's own file.
"""

import json
import os
import re
import shlex
from dataclasses import dataclass

from sessrec.base.files import read_text
from sessrec.base.formats import WHOLE, opening_marker
from sessrec.base.paths import LAUNCHER_NAME, abbreviate, shell_word
from sessrec.config.hook_checks import GIT_EVENTS, GIT_EVENTS_THAT_CANNOT_REFUSE
from sessrec.config.models import Hook
from sessrec.git import setup
from sessrec.git.checkouts import config_text
from sessrec.hooks.layers import git_scripts, launcher, ported
from sessrec.hooks.layers.git_scripts import HookSlot
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding, edit_command
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt

GUARD = ">/dev/null 2>&1 || true"

_REPLAY_INPUT = '[ -z "$sessrec_input" ] || exec <<SESSREC_INPUT\n$sessrec_input\nSESSREC_INPUT\n'

EVENTS = ("post-commit", "post-merge", "post-rewrite")
CONFIG_HOOKS_SINCE = (2, 54)


@dataclass(frozen=True)
class GitHook:
    layer: str
    event: str
    program: str  # A command that takes git's arguments after it.
    is_optional: bool = False  # Where it has no place, it is left out without a word.

    @property
    def line(self) -> str:
        """The shell line that calls this hook from a script that goes on afterwards."""
        call = f'{self.program} "$@"'
        if self.layer == "git":
            return f"{call} {GUARD}"
        if self.event in GIT_EVENTS_THAT_CANNOT_REFUSE:
            return f"{call} || true"
        return f"{call} || exit $?"


def _own_hook(target: Target, event: str) -> GitHook:
    return GitHook("git", event, launcher.call(target.data, "git", event))


def _new_worktree_hook(target: Target) -> GitHook:
    program = f"{shlex.quote(str(target.data.runner))} furnish"
    return GitHook("git", "post-checkout", program, is_optional=True)


def ported_hook(target: Target, hook: Hook) -> GitHook:
    return GitHook("hooks", hook.event, ported.git_program(target.data, hook))


def _shell_block(event: str, lines: list[str]) -> str:
    has_input = GIT_EVENTS[event]
    if not has_input:
        return "\n".join(lines) + "\n"
    # Git's input can be read once, so each reader gets a copy, and so does the rest of the script.
    block = "sessrec_input=$(cat)\n"
    for line in lines:
        block += f"{_REPLAY_INPUT}{line}\n"
    return block + _REPLAY_INPUT


def _lefthook_block(event: str, hooks: list[GitHook]) -> str:
    has_input = GIT_EVENTS[event]
    block = f"{event}:\n  commands:\n"
    for number, hook in enumerate(hooks):
        name = f"sessrec-{number}" if number else "sessrec"
        command = f"{hook.program} {{0}}"
        if hook.layer == "git":
            command += f" {GUARD}"
        block += f"    {name}:\n"
        block += f"      run: {json.dumps(command, ensure_ascii=False)}\n"
        if has_input:
            block += "      use_stdin: true\n"
    return block


def _line_to_add(target: Target, hook: GitHook) -> str:
    if hook.layer != "git":
        return hook.line
    # The file may be the team's, so the line names no one's home folder, and leaves stdin alone.
    program = re.sub(r"^~/", '"$HOME"/', shell_word(target.data.launcher))
    return f'{program} git {hook.event} "$@" </dev/null {GUARD}'


def _was_added_by_hand(slot: HookSlot, hook: GitHook) -> bool:
    if not os.path.isfile(slot.path):
        return False
    text = read_text(slot.path) or ""
    if hook.layer != "git":
        return hook.line in text
    live_lines = [line for line in text.split("\n") if not line.lstrip().startswith("#")]
    call = rf"{LAUNCHER_NAME}\W+git\W+{hook.event}\b"
    return bool(re.search(call, "\n".join(live_lines)))


def _blocked_findings(target: Target, slot: HookSlot, hooks: list[GitHook]) -> list[Finding]:
    findings = []
    for hook in hooks:
        if hook.is_optional:
            continue
        if _was_added_by_hand(slot, hook) and os.access(slot.path, os.X_OK):
            continue
        detail = f"{abbreviate(slot.path)}: {slot.remark}. Add the fix to it, or use git 2.54+"
        findings.append(Finding(hook.layer, "blocked", detail, _line_to_add(target, hook)))
    return findings


def _cut_off_findings(slot: HookSlot, layer: str, event: str) -> list[Finding]:
    """Report an `exit` or `exec` that someone has put above our block."""
    if not os.access(slot.path, os.R_OK) or not slot.path.is_file():
        return []
    text = read_text(slot.path) or ""
    above, marker, _ = text.partition(opening_marker(f"{layer} {event}"))
    if not marker:
        return []
    leaving = re.search(r"(?m)^(?:exit\b|exec[ \t]+[^\s\d<>&])", above)
    if leaving is None:
        return []
    line = above.count("\n", 0, leaving.start()) + 1
    detail = f"{abbreviate(slot.path)}: line {line} ends the script before sessrec's block"
    fix = f"{edit_command(slot.path)}  # move the block above line {line}"
    return [Finding(layer, "shadowed", detail, fix, external=True)]


def _reflog_note(layer: str, gap: str) -> Finding:
    return Finding(layer, "ok", f"{gap} (the reflog fills the gap)")


def _in_script(slot: HookSlot, hooks: list[GitHook], displaced_by: str | None) -> Wanted:
    event = hooks[0].event
    first_layer = hooks[0].layer
    lines_by_layer: dict[str, list[str]] = {}
    for hook in hooks:
        lines_by_layer.setdefault(hook.layer, []).append(hook.line)
    if git_scripts.lacks_lfs_call(slot.path, event):
        lfs_call = f'! command -v git-lfs >/dev/null || git lfs {event} "$@" || true'
        lines_by_layer[first_layer].append(lfs_call)
    result = Wanted()
    # Each block goes in at the top, so the last one here runs first.
    for layer, lines in reversed(lines_by_layer.items()):
        items = {f"{layer} {event}": _shell_block(event, lines)}
        part = FilePart(
            layer, slot.path, "shell-blocks", items, slot.needs_run_bit, displaced_by=displaced_by
        )
        result.parts.append(part)
        result.findings += _cut_off_findings(slot, layer, event)
    if slot.remark and not hooks[0].is_optional:
        gap = f"{event} has no lasting place on git before 2.54: {slot.remark}"
        result.findings.append(_reflog_note(first_layer, gap))
    return result


def _at_slot(target: Target, slot: HookSlot, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    """Return the parts that put the hooks of one event in this slot."""
    if slot.kind == "blocked":
        return Wanted(findings=_blocked_findings(target, slot, hooks))
    event = hooks[0].event
    first_layer = hooks[0].layer
    displaced_by = None
    if receipt.has(first_layer):
        displaced_by = slot.owner
    if slot.kind == "lefthook":
        items = {event: _lefthook_block(event, hooks)}
        part = FilePart(first_layer, slot.path, "yaml-blocks", items, displaced_by=displaced_by)
        return Wanted([part])
    return _in_script(slot, hooks, displaced_by)


def _without_a_folder(target: Target, hooks: list[GitHook]) -> list[Finding]:
    """Report an empty core.hooksPath, with which git runs no hook file.

    Git then names the top as the hooks folder, but looks in the root of the file system.
    """
    detail = "core.hooksPath is empty, so git runs no hook file"
    top = shell_word(target.home.top)
    fix = f"git -C {top} config --unset core.hooksPath && sessrec sync  # or with --global"
    layers = dict.fromkeys(hook.layer for hook in hooks)
    return [Finding(layer, "blocked", detail, fix) for layer in layers]


def _in_hook_files(target: Target, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    result = Wanted()
    if not hooks:
        return result
    if target.hooks_folder == target.home.top:
        return Wanted(findings=_without_a_folder(target, hooks))
    for checkout in git_scripts.without_hooks(target):
        gap = f"no hook fires in {abbreviate(checkout.top)}, which lacks the core.hooksPath folder"
        result.findings.append(_reflog_note(hooks[0].layer, gap))
    hooks_by_event: dict[str, list[GitHook]] = {}
    for hook in hooks:
        hooks_by_event.setdefault(hook.event, []).append(hook)
    for event, event_hooks in hooks_by_event.items():
        for slot in git_scripts.slots(target, event):
            result.add(_at_slot(target, slot, event_hooks, receipt))
    return result


def uses_config(target: Target) -> bool:
    """Tell whether hooks go in git's config rather than in files.

    A user who also commits with an older git can ask for files with `sessrec.hookFiles`.
    """
    if setup.version() < CONFIG_HOOKS_SINCE:
        return False
    return not re.search(r"(?mi)^\s*hookFiles\s*=\s*true", config_text(target.home.common_dir))


def wanted_hooks(target: Target, fills_worktrees: bool) -> list[GitHook]:
    hooks = []
    if "git" in target.layers:
        for event in EVENTS:
            hooks.append(_own_hook(target, event))
        if fills_worktrees:
            hooks.append(_new_worktree_hook(target))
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
    """Return each layer's config file and its include, both empty if the layer has no hooks."""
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
    """Return parts that remove our blocks from old hook files, so that no hook fires twice."""
    events = set(EVENTS)
    for hook in hooks:
        events.add(hook.event)
    parts = []
    for event in sorted(events):
        for path in git_scripts.former_paths(target, event):
            for layer in ("hooks", "git"):
                parts.append(FilePart(layer, path, "shell-blocks", {f"{layer} {event}": None}))
    return parts


def wanted(
    target: Target, receipt: Receipt, fills_worktrees: bool, replacing: list[FilePart]
) -> Wanted:
    """Return the parts that install a repo's git hooks.

    `fills_worktrees` adds the hook that copies our files into a new worktree. `replacing` are parts
    that take out the hooks which ours replace.
    """
    hooks = wanted_hooks(target, fills_worktrees)
    runner_files = [ported.git_file(target, hook) for hook in target.hooks_for("git")]
    result = Wanted(runner_files + _clearing_parts(target, hooks) + replacing)
    if uses_config(target):
        result.parts += _config_parts(target, hooks)
    else:
        result.parts += _config_parts(target, [])
        result.add(_in_hook_files(target, hooks, receipt))
    return result
