"""The `git` layer and the user's own git hooks: in git's config where it can, else in files."""

import json
import os
import re
import shlex
from dataclasses import dataclass

from sessrec.base.files import read_text
from sessrec.base.paths import LAUNCHER_NAME, abbreviate, shell_word
from sessrec.config.profiles import GIT_EVENTS
from sessrec.git import setup
from sessrec.layers import git_owners, launcher, recipe, scripts
from sessrec.layers.git_owners import HookSlot
from sessrec.layers.target import Target
from sessrec.planner.findings import Finding
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart, Wanted
from sessrec.planner.receipt import Receipt

EVENTS = ("post-commit", "post-merge", "post-rewrite")
CONFIG_HOOKS_SINCE = (2, 54)
_GUARD = ">/dev/null 2>&1 || true"
_STATUS_IGNORED = (*EVENTS, "post-applypatch", "post-index-change")


@dataclass(frozen=True)
class _GitHook:
    layer: str
    event: str
    program: str  # A command that takes git's arguments after it.

    @property
    def line(self) -> str:
        """For a script that has other work to do afterwards."""
        if self.layer == "git":
            return f'{self.program} "$@" {_GUARD}'
        return f'{self.program} "$@" || ' + ("true" if self.event in _STATUS_IGNORED else "exit $?")


def _hooks(target: Target) -> list[_GitHook]:
    ours = EVENTS if "git" in target.layers else ()
    hooks = [_GitHook("git", event, launcher.call(target.data, "git", event)) for event in ours]
    for hook in target.hooks_for("git"):
        # A lone program is handed git's arguments. A longer line has them as $1, $2 and so on.
        command = (hook.command or "").strip()
        command += ' "$@"' if re.fullmatch(r"[\w./~-]+", command) else ""
        command = scripts.with_fallbacks(target, command)
        hooks.append(_GitHook("hooks", hook.event, f"sh -c {shlex.quote(command)} {hook.event}"))
    return hooks


def config_name(event: str) -> str:
    return f"sessrec-{event}"


def _config_parts(target: Target, layer: str, hooks: list[_GitHook]) -> list[FilePart]:
    # A file of our own sets both keys at once: an event without its command stops git dead.
    sections = []
    for number, hook in enumerate(hooks, 1):
        name = config_name(hook.event) if layer == "git" else f"sessrec-ported-{number}"
        command = hook.line if layer == "git" else hook.program
        quoted = re.sub(r'["\\]', r"\\\g<0>", command).replace("\n", "\\n")
        sections.append(f'[hook "{name}"]\n\tcommand = "{quoted}"\n\tevent = {hook.event}\n')
    include, common = f"sessrec/{layer}.config", target.home.common_dir
    return [
        FilePart(layer, common / include, "own-file", {WHOLE: "".join(sections) or None}),
        FilePart(layer, common / "config", "includes", {include: bool(hooks) or None}),
    ]


def _shell_block(event: str, lines: list[str]) -> str:
    if not GIT_EVENTS[event]:
        return "".join(f"{line}\n" for line in lines)
    # Git's input can be read once, so each reader gets a copy, and so does the rest of the script.
    again = '[ -z "$sessrec_input" ] || exec <<SESSREC_INPUT\n$sessrec_input\nSESSREC_INPUT\n'
    return "sessrec_input=$(cat)\n" + "".join(f"{again}{line}\n" for line in lines) + again


def _lefthook_block(event: str, hooks: list[_GitHook]) -> str:
    block = f"{event}:\n  commands:\n"
    for number, hook in enumerate(hooks):
        run = f"{hook.program} {{0}}" + (f" {_GUARD}" if hook.layer == "git" else "")
        block += f"    sessrec-{number}:\n" if number else "    sessrec:\n"
        block += f"      run: {json.dumps(run, ensure_ascii=False)}\n"
        block += "      use_stdin: true\n" if GIT_EVENTS[event] else ""
    return block


def _line_to_add(target: Target, hook: _GitHook) -> str:
    if hook.layer != "git":
        return hook.line
    # The file may be the team's, so the line names no one's home folder, and leaves stdin alone.
    program = re.sub(r"^~/", '"$HOME"/', shell_word(target.data.launcher))
    return f'{program} git {hook.event} "$@" </dev/null {_GUARD}'


def _blocked(target: Target, slot: HookSlot, hook: _GitHook) -> list[Finding]:
    line = _line_to_add(target, hook)
    text = (read_text(slot.path) if os.path.isfile(slot.path) else None) or ""
    live = "\n".join(one for one in text.split("\n") if not one.lstrip().startswith("#"))
    ours = re.search(rf"{LAUNCHER_NAME}\W+git\W+{hook.event}\b", live)
    if (ours if hook.layer == "git" else line in text) and os.access(slot.path, os.X_OK):
        return []
    detail = f"{abbreviate(slot.path)}: {slot.remark}. Add the fix to it, or use git 2.54+"
    return [Finding(hook.layer, "blocked", detail, line)]


def _cut_off(slot: HookSlot, layer: str, event: str) -> list[Finding]:
    """Our block goes in at the top, but anyone can write above it later."""
    text = (
        read_text(slot.path) if os.access(slot.path, os.R_OK) and slot.path.is_file() else None
    ) or ""
    above, block, _ = text.partition(f"# >>> sessrec {layer} {event} >>>")
    leaving = re.search(r"(?m)^(?:exit\b|exec[ \t]+[^\s\d<>&])", above) if block else None
    if leaving is None:
        return []
    line = above.count("\n", 0, leaving.start()) + 1
    detail = f"{abbreviate(slot.path)}: line {line} ends the script before sessrec's block"
    fix = f"${{EDITOR:-vi}} {shell_word(slot.path)}  # move the block above line {line}"
    return [Finding(layer, "shadowed", detail, fix, external=True)]


def _at_slot(target: Target, slot: HookSlot, hooks: list[_GitHook], receipt: Receipt) -> Wanted:
    event, first_layer = hooks[0].event, hooks[0].layer
    if slot.kind == "blocked":
        return Wanted([], [found for hook in hooks for found in _blocked(target, slot, hook)])
    by = slot.owner if receipt.has(first_layer) else None
    if slot.kind == "lefthook":
        items = {event: _lefthook_block(event, hooks)}
        return Wanted([FilePart(first_layer, slot.path, "yaml-blocks", items, displaced_by=by)])
    result = Wanted()
    # Each block goes in at the top, so the last one here runs first.
    for layer in dict.fromkeys(hook.layer for hook in reversed(hooks)):
        lines = [hook.line for hook in hooks if hook.layer == layer]
        if layer == first_layer and git_owners.lacks_lfs_call(slot.path, event):
            lines.append(f'! command -v git-lfs >/dev/null || git lfs {event} "$@" || true')
        block = {f"{layer} {event}": _shell_block(event, lines)}
        result.parts.append(
            FilePart(layer, slot.path, "shell-blocks", block, slot.needs_run_bit, displaced_by=by)
        )
        result.findings += _cut_off(slot, layer, event)
    if slot.remark:
        note = f"{event} has no lasting place on git before 2.54: {slot.remark}"
        result.findings.append(Finding(first_layer, "ok", f"{note} (the reflog fills the gap)"))
    return result


def _clearing(target: Target, events: set[str]) -> list[FilePart]:
    """Our blocks must be gone from wherever they aren't wanted, or they would fire twice."""
    return [
        FilePart(layer, path, "shell-blocks", {f"{layer} {event}": None})
        for event in sorted(events)
        for path in git_owners.former_paths(target, event)
        for layer in ("hooks", "git")
    ]


def _recipe_parts(target: Target) -> list[FilePart]:
    effective = target.hooks_folder / "post-commit"
    paths = git_owners.former_paths(target, "post-commit")
    if target.checkout_of(effective) and not effective.is_symlink():
        paths.append(effective)
    return [
        FilePart("git", path, "shell-blocks", {}, replaces_recipe=recipe.without_calls)
        for path in paths
        if path.suffix != ".old" and git_owners.is_shell_script(path)
    ]


def wanted(target: Target, receipt: Receipt) -> Wanted:
    hooks = _hooks(target)
    in_config = setup.version() >= CONFIG_HOOKS_SINCE
    events = list(dict.fromkeys(hook.event for hook in hooks))
    result = Wanted(_clearing(target, {*EVENTS, *events}))
    if "git" in target.layers:
        result.parts += _recipe_parts(target)
    for layer in ("git", "hooks"):
        chosen = [hook for hook in hooks if hook.layer == layer and in_config]
        result.parts += _config_parts(target, layer, chosen)
    for checkout in git_owners.without_hooks(target) if hooks and not in_config else ():
        note = f"no hook fires in {abbreviate(checkout.top)}, which lacks the core.hooksPath folder"
        result.findings.append(Finding(hooks[0].layer, "ok", f"{note} (the reflog fills the gap)"))
    for event in [] if in_config else events:
        for slot in git_owners.slots(target, event):
            result.add(_at_slot(target, slot, [h for h in hooks if h.event == event], receipt))
    return result
