"""The `git` layer and the user's own git hooks.

From git 2.54 on they go in git's config. Before that they are blocks in hook scripts, or in a hook
manager's own file. A gap in a recording hook is a note, since the reflog fills it. A gap in a
ported hook fails the audit.
"""

import json
import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.base.files import read_text
from sessrec.base.formats import WHOLE, opening_marker
from sessrec.base.paths import LAUNCHER_NAME, abbreviate, shell_word
from sessrec.config.hook_checks import GIT_EVENTS, GIT_EVENTS_THAT_CANNOT_REFUSE
from sessrec.config.models import Hook
from sessrec.git import setup
from sessrec.git.checkouts import Checkout, config_text
from sessrec.hooks.layers import git_front, git_scripts, launcher, ported, scripts
from sessrec.hooks.layers.git_scripts import HookSlot
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.compare import Scope
from sessrec.hooks.planner.findings import Finding, edit_command
from sessrec.hooks.planner.parts import FilePart, Wanted
from sessrec.hooks.planner.receipt import Receipt

GUARD = ">/dev/null 2>&1 || true"

_REPLAY_INPUT = '[ -z "$sessrec_input" ] || exec <<SESSREC_INPUT\n$sessrec_input\nSESSREC_INPUT\n'

# Lefthook pastes git's arguments in unquoted, and leaves the placeholder of one that is absent.
_LEFTHOOK_ARGUMENTS = (
    'set --; for sessrec_word in "{1}" "{2}" "{3}"; do'
    ' case $sessrec_word in ""|"{"?"}") ;; *) set -- "$@" "$sessrec_word" ;; esac; done'
)
_LEAVING = re.compile(r"(?m)^(?:exit\b|exec[ \t]+[^\s\d<>&])")
_NEWER_GIT = "sessrec sync  # once git is 2.54 or later"

EVENTS = ("post-commit", "post-merge", "post-rewrite")
CONFIG_HOOKS_SINCE = (2, 54)


@dataclass(frozen=True)
class GitHook:
    layer: str
    event: str
    program: str  # A command that takes git's arguments after it.
    is_optional: bool = False  # Where it has no place, it is left out without a word.
    id: str = ""  # Only a ported hook has one.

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
    layer = "git" if "git" in target.layers else "hooks"
    return GitHook(layer, "post-checkout", program, is_optional=True)


def _ported_hook(target: Target, hook: Hook) -> GitHook:
    return GitHook("hooks", hook.event, ported.git_program(target.data, hook), id=hook.id)


def _shell_block(event: str, lines: list[str]) -> str:
    has_input = GIT_EVENTS[event]
    if not has_input:
        return "\n".join(lines) + "\n"
    # Git's input can be read once, so each reader gets a copy, and so does the rest of the script.
    block = "sessrec_input=$(cat)\n"
    for line in lines:
        block += f"{_REPLAY_INPUT}{line}\n"
    return block + _REPLAY_INPUT


def _lefthook_job(hook: GitHook) -> str:
    job: dict[str, str | bool] = {"run": f"{hook.program} {{0}} {GUARD}"}
    if hook.id:
        # Lefthook skips a job when no file is staged or pushed, unless the job has its own files.
        job["run"] = f'{_LEFTHOOK_ARGUMENTS}; {hook.program} "$@" # {{files}}'
        job["files"] = f"echo {git_scripts.LEFTHOOK_FILE}"
    if GIT_EVENTS[hook.event]:
        job["use_stdin"] = True
    text = f"    sessrec-{hook.id}:\n" if hook.id else "    sessrec:\n"
    for key, value in job.items():
        text += f"      {key}: {json.dumps(value, ensure_ascii=False)}\n"
    return text


def _lefthook_part(path: Path, hooks: list[GitHook]) -> FilePart:
    """Return one event's block for lefthook. YAML allows a key once, so the layers share it."""
    event = hooks[0].event
    block = f"{event}:\n  commands:\n" + "".join(map(_lefthook_job, hooks))
    return FilePart(hooks[0].layer, path, "yaml-blocks", {event: block})


def sourced_file(event: str) -> str:
    """Name the file in the git folder that a script of someone else's reads our hooks from."""
    return f"sessrec/{event}.sh"


def _line_to_add(target: Target, hook: GitHook) -> str:
    """Return a line for a script that may be the team's.

    It names no one's home folder, does nothing without sessrec, and leaves git's input to be read.
    """
    if hook.id:
        file = f'"$(git rev-parse --git-common-dir)/{sourced_file(hook.event)}"'
        return f'sessrec_hooks={file}; [ ! -f "$sessrec_hooks" ] || . "$sessrec_hooks"'
    program = re.sub(r"^~/", '"$HOME"/', shell_word(target.data.launcher))
    return f'{program} git {hook.event} "$@" </dev/null {GUARD}'


def _lines_that_run(script: Path) -> str:
    """Return a script without its comments, our blocks, and all that follows an `exit`."""
    text = re.sub(r"(?m)^\s*#.*", "", git_scripts.text_without_our_blocks(script))
    return re.split(r"(?m)^exit\b", text)[0]


def _was_added_by_hand(script: Path, hook: GitHook) -> bool:
    text = _lines_that_run(script)
    if hook.layer != "git":
        return hook.line in text
    return bool(re.search(rf"{LAUNCHER_NAME}\W+git\W+{hook.event}\b", text))


def _reads_sourced_file(script: Path, event: str) -> bool:
    before_exec = _LEAVING.split(_lines_that_run(script))[0]
    return sourced_file(event) in before_exec


def _at_blocked_slot(target: Target, slot: HookSlot, hooks: list[GitHook]) -> Wanted:
    """Report the hooks that a script lacks, and write the file that the line to add reads."""
    result = Wanted()
    event = hooks[0].event
    is_run = os.access(slot.path, os.X_OK)
    absent = [hook for hook in hooks if not (is_run and _was_added_by_hand(slot.path, hook))]
    sourced = [hook for hook in absent if hook.id]
    if sourced:
        text = _shell_block(event, [hook.line for hook in sourced])
        file = target.home.common_dir / sourced_file(event)
        result.parts.append(FilePart("hooks", file, "own-file", {WHOLE: text}))
    for hook in absent:
        if hook.is_optional or (hook.id and is_run and _reads_sourced_file(slot.path, event)):
            continue
        detail = f"{abbreviate(slot.path)}: {slot.remark}"
        if hook.id and not git_scripts.is_shell_script(slot.path):
            result.findings.append(Finding("hooks", "blocked", detail, _NEWER_GIT))
            continue
        detail += ". Add the fix at its top, or use git 2.54+"
        result.findings.append(Finding(hook.layer, "blocked", detail, _line_to_add(target, hook)))
    return result


def _cut_off_findings(slot: HookSlot, layer: str, event: str) -> list[Finding]:
    """Report an `exit` or `exec` that someone has put above our block."""
    text = git_scripts.text_of(slot.path)
    above, marker, _ = text.partition(opening_marker(f"{layer} {event}"))
    if not marker:
        return []
    leaving = _LEAVING.search(above)
    if leaving is None:
        return []
    line = above.count("\n", 0, leaving.start()) + 1
    detail = f"{abbreviate(slot.path)}: line {line} ends the script before sessrec's block"
    fix = f"{edit_command(slot.path)}  # move the block above line {line}"
    return [Finding(layer, "shadowed", detail, fix, external=True)]


def _gap_findings(hooks: list[GitHook], gap: str, fix: str) -> list[Finding]:
    """Report a gap in these hooks: a note for those that record, a failure for ported ones."""
    findings = []
    if any(hook.layer == "git" and not hook.is_optional for hook in hooks):
        findings.append(Finding("git", "ok", f"{gap} (the reflog fills the gap)"))
    ids = ", ".join(hook.id for hook in hooks if hook.id)
    if ids:
        findings.append(Finding("hooks", "blocked", f"{ids}: {gap}", fix, external=True))
    return findings


def _no_lasting_place(hooks: list[GitHook], reason: str) -> list[Finding]:
    gap = f"{hooks[0].event} has no lasting place on git before 2.54: {reason}"
    return _gap_findings(hooks, gap, _NEWER_GIT)


def _in_script(slot: HookSlot, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    event = hooks[0].event
    lines_by_layer: dict[str, list[str]] = {}
    for hook in hooks:
        lines_by_layer.setdefault(hook.layer, []).append(hook.line)
    if git_scripts.lacks_lfs_call(slot.path, event):
        lfs_call = f'! command -v git-lfs >/dev/null || git lfs {event} "$@" || true'
        lines_by_layer[hooks[0].layer].append(lfs_call)
    result = Wanted()
    # Each block goes in at the top, so the last one here runs first.
    for layer, lines in reversed(lines_by_layer.items()):
        items = {f"{layer} {event}": _shell_block(event, lines)}
        displaced_by = slot.owner if receipt.has(layer) else None
        part = FilePart(
            layer, slot.path, "shell-blocks", items, slot.needs_run_bit, displaced_by=displaced_by
        )
        result.parts.append(part)
        result.findings += _cut_off_findings(slot, layer, event)
    if slot.remark:
        result.findings += _no_lasting_place(hooks, slot.remark)
    return result


def _absent_from_shared_block(target: Target, path: Path, hooks: list[GitHook]) -> list[Finding]:
    """Report the ported hooks that a block of the `git` layer lacks, which a sync will add."""
    text = read_text(path) or ""
    findings = []
    for hook in hooks:
        if _lefthook_job(hook) not in text:
            detail = f"{abbreviate(path)}: {hook.id} is missing"
            fix = Scope(target.home.top, target.name, force=False).sync()
            findings.append(Finding("hooks", "missing", detail, fix, mended=True))
    return findings


def _in_lefthook(target: Target, slot: HookSlot, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    part = _lefthook_part(slot.path, hooks)
    if receipt.has(part.layer) and slot.path.exists():
        part = replace(part, displaced_by=slot.owner)
    result = Wanted([part])
    ported_hooks = [hook for hook in hooks if hook.id]
    if not ported_hooks:
        return result
    if part.layer == "git":
        result.findings += _absent_from_shared_block(target, slot.path, ported_hooks)
    top = slot.path.parent
    if git_scripts.lefthook_may_skip(top, hooks[0].event):
        result.findings += _no_lasting_place(ported_hooks, "lefthook's config may skip it")
    has_stub = "call_lefthook" in _lines_that_run(target.hooks_folder / "post-checkout")
    if has_stub or git_scripts.lefthook_takes(top, "post-checkout"):
        reason = f"lefthook has post-checkout, so a new worktree gets no {slot.path.name}"
        result.findings += _no_lasting_place(ported_hooks, reason)
    return result


def _in_front_folder(target: Target, event: str, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    """Return a script that runs our hooks and then the team's."""
    theirs = target.hooks_folder / event
    if theirs.parent.name == "_":
        theirs = theirs.parent.parent / event
    ours = [hook for hook in hooks if not _was_added_by_hand(theirs, hook)]
    passing_on = GitHook("hooks", event, git_front.call_theirs(event))
    return _in_script(HookSlot(git_front.folder(target) / event), [*ours, passing_on], receipt)


def _at_slot(target: Target, slot: HookSlot, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    """Return the parts that put the hooks of one event in this slot."""
    if slot.kind == "blocked":
        return _at_blocked_slot(target, slot, hooks)
    if slot.kind == "lefthook":
        return _in_lefthook(target, slot, hooks, receipt)
    return _in_script(slot, hooks, receipt)


def _hooks_path_fix(target: Target, checkout: Checkout) -> str:
    """Return the command that gives a checkout the hooks folder which the main one should have."""
    git = f"git -C {shell_word(checkout.top)} config"
    settings = setup.config_with_files(checkout.top, r"^core\.hookspath$")
    files = [checkout.top / file for file, _, _ in settings]
    if files and files[-1].name == "config.worktree":
        return f"{git} --worktree --unset core.hooksPath && sessrec sync"
    default = target.home.common_dir / "hooks"
    folder = target.hooks_folder
    if git_scripts.runs_no_hooks(target, target.home, folder):
        folder = default
    # Some hook managers refuse to install while it is set at all.
    if folder == default and files == [target.home.common_dir / "config"]:
        return f"{git} --unset core.hooksPath && sessrec sync"
    return f"{git} core.hooksPath {shell_word(folder)} && sessrec sync"


def _without_hooks(
    target: Target, checkout: Checkout, folder: Path, hooks: list[GitHook]
) -> list[Finding]:
    """Report a checkout in which git runs no hook file."""
    gap = f"no hook fires in {abbreviate(checkout.top)}, where core.hooksPath names no folder"
    fix = _hooks_path_fix(target, checkout)
    if folder.name == "_":  # Husky makes it when the worktree's packages are installed.
        return _gap_findings(hooks, gap, fix)
    layers = dict.fromkeys(hook.layer for hook in hooks)
    return [Finding(layer, "blocked", gap, fix) for layer in layers]


def _by_event(hooks: list[GitHook]) -> dict[str, list[GitHook]]:
    hooks_by_event: dict[str, list[GitHook]] = {}
    for hook in hooks:
        hooks_by_event.setdefault(hook.event, []).append(hook)
    return hooks_by_event


def _in_hook_files(target: Target, hooks: list[GitHook], receipt: Receipt) -> Wanted:
    result = Wanted()
    if not hooks:
        return result
    hooks_by_event = _by_event(hooks)
    folders = git_scripts.hooks_folders(target)
    front = git_front.folder(target)
    for checkout, folder in folders.items():
        if git_scripts.runs_no_hooks(target, checkout, folder):
            result.findings += _without_hooks(target, checkout, folder, hooks)
    for event, event_hooks in hooks_by_event.items():
        for slot in git_scripts.slots(target, event, folders):
            if slot.path.parent != front:
                result.add(_at_slot(target, slot, event_hooks, receipt))
    if git_scripts.needs_front_folder(target):
        for event in dict.fromkeys([*hooks_by_event, *git_front.events_to_pass_on(target)]):
            result.add(_in_front_folder(target, event, hooks_by_event.get(event, []), receipt))
        result.parts += git_front.config_parts(target)
    return result


def lefthook_spares(target: Target) -> list[FilePart]:
    """Return the spare lefthook-local.yml that gives a new worktree its ported hooks."""
    ported_events = {hook.event for hook in target.hooks_for("git")}
    if not ported_events or uses_config(target) or not git_scripts.lefthook_config(target.home.top):
        return []
    spare = scripts.spare_folder(target) / git_scripts.LEFTHOOK_FILE
    in_main = {target.home: target.hooks_folder}
    parts = []
    for event, hooks in _by_event(wanted_hooks(target, fills_worktrees=True)).items():
        if any(slot.kind == "lefthook" for slot in git_scripts.slots(target, event, in_main)):
            parts.append(_lefthook_part(spare, hooks))
    return parts


def uses_config(target: Target) -> bool:
    """Tell whether hooks go in git's config rather than in files.

    A user who also commits with an older git can ask for files with `sessrec.hookFiles`.
    """
    if setup.version() < CONFIG_HOOKS_SINCE:
        return False
    return not re.search(r"(?mi)^\s*hookFiles\s*=\s*true", config_text(target.home.common_dir))


def wanted_hooks(target: Target, fills_worktrees: bool) -> list[GitHook]:
    """List a repo's git hooks: those that record, the one for new worktrees, and ported ones."""
    hooks = []
    if "git" in target.layers:
        for event in EVENTS:
            hooks.append(_own_hook(target, event))
    if fills_worktrees and (hooks or target.hooks_for("git")):
        hooks.append(_new_worktree_hook(target))
    for hook in target.hooks_for("git"):
        hooks.append(_ported_hook(target, hook))
    return hooks


def config_name(event: str) -> str:
    return f"sessrec-{event}"


def name_in_config(hook: GitHook) -> str:
    return f"sessrec-ported-{hook.id}" if hook.id else config_name(hook.event)


def _config_section(hook: GitHook) -> str:
    command = setup.quoted(hook.program if hook.id else hook.line)
    return f'[hook "{name_in_config(hook)}"]\n\tcommand = {command}\n\tevent = {hook.event}\n'


def _config_parts(target: Target, hooks: list[GitHook]) -> list[FilePart]:
    """Return each layer's config file and its include, both empty if the layer has no hooks."""
    common_dir = target.home.common_dir
    parts = []
    for layer in ("git", "hooks"):
        text = "".join(_config_section(hook) for hook in hooks if hook.layer == layer)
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
        result.add(_in_hook_files(target, hooks, receipt))
        taken = {(part.layer, part.path) for part in result.parts}
        empty = _config_parts(target, [])
        result.parts += [part for part in empty if (part.layer, part.path) not in taken]
    return result
