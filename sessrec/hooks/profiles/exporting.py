"""Turning a profile into the files of a Claude Code plugin that needs no sessrec."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError
from sessrec.config.models import Hook
from sessrec.config.profiles import ResolvedProfile
from sessrec.hooks.layers import hook_lines, launcher, own_copy, script_paths, script_reading

_RUNNER = "hooks/run.sh"
_SYSTEMS = {"linux": "Linux", "macos": "Darwin"}  # As `uname` has them.
_RESERVED_WORDS = ("claude", "anthropic", "anthropics", "cc", "official")


class PluginFile(NamedTuple):
    text: str
    executable: bool = False


@dataclass(frozen=True)
class Left:
    """Something of the profile's that the plugin lacks."""

    kind: str  # hook, also, env, script or layer.
    name: str
    reason: str


@dataclass(frozen=True)
class Plugin:
    name: str
    marketplace: str
    version: str
    hooks: list[str]  # Their ids.
    files: dict[str, PluginFile]
    left: list[Left]


def _json_file(content: Json) -> PluginFile:
    return PluginFile(json.dumps(content, indent=2) + "\n")


def _definitions(hook: Hook) -> list[Hook]:
    """Return the definitions that were merged into a hook. Each has its own conditions."""
    return [each for each in hook.twins if each.enabled]


def _condition(hook: Hook) -> str:
    """Return a shell test for a definition's `os` and `if_exists`, or "" if it has neither."""
    systems = [f'[ "$(uname -s)" = {_SYSTEMS[name]} ]' for name in hook.os]
    files = [shlex.join(["has_one_of", *hook.if_exists])] if hook.if_exists else []
    return " && ".join(f"{{ {' || '.join(tests)}; }}" for tests in (systems, files) if tests)


class _Exporter:
    """Decides what of a profile a plugin can have, and writes that as text."""

    def __init__(self, profile: ResolvedProfile, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._scripts = {script.to: script for script in profile.scripts}
        self._own_copy = own_copy.outside_plugins(profile.scripts, profile.hooks)
        self._private = {
            path: reason
            for path, script in self._scripts.items()
            if (reason := self._why_private(script.text))
        }

    def _why_private(self, text: str) -> str | None:
        if re.search(rf"(?<![\w.]){re.escape(str(Path.home()))}(?![\w-])", text):
            return "names your home folder"
        redacted = self._redact(text)
        if redacted == text:
            return None
        pairs = enumerate(zip_longest(text.split("\n"), redacted.split("\n")), start=1)
        line = next(number for number, (before, after) in pairs if before != after)
        return f"seems to hold a secret on line {line}" if line > 1 else "seems to hold a secret"

    def _why_value_is_private(self, name: str, value: str) -> str | None:
        return self._why_private(value) or self._why_private(f"{name}={shlex.quote(value)}")

    def _files_of(self, hook: Hook) -> set[str]:
        """Return the files that a hook may use: those that it names, and all beside them."""
        if hook.plugin_root:
            return {path for path in self._scripts if path.startswith(f"{hook.plugin_root}/")}
        named = self._own_copy.use_by(hook_lines.shell_line(hook)).files
        folders = tuple(f"{os.path.dirname(path)}/" for path in named)
        return {path for path in self._scripts if path in named or path.startswith(folders)}

    def _private_file_of(self, hook: Hook) -> str | None:
        """Return a file that can't be published and that the hook names, directly or not."""
        unread = self._files_of(hook)
        texts = [hook_lines.shell_line(hook)]
        while texts:
            text = script_reading.without_remarks(texts.pop())
            for path in sorted(path for path in unread if script_reading.names_file(text, path)):
                if path in self._private:
                    return path
                unread.remove(path)
                if script_reading.is_code(self._scripts[path]):
                    texts.append(self._scripts[path].text)
        return None

    def why_left(self, hook: Hook) -> str | None:
        """Say why a plugin can't have this hook, or return None if it can."""
        if hook.source != "claude":
            return f"it is a {hook.source} hook, and a plugin has only Claude Code's"
        if hook.event == "PermissionRequest":
            return "it answers for permissions, which never travel"
        # Run more widely, a guard would refuse other calls and a formatter change other files.
        conditions = ["files", "projects"]
        if hook.type != "command":
            conditions += ["os", "if_exists"]
        for key in conditions:
            if any(getattr(each, key) for each in _definitions(hook)):
                return f"a plugin can't check its `{key}`, and without that it would run too widely"
        settings = json.dumps(hook.handler() | {"command": None})
        if reason := self._why_private(hook_lines.shell_line(hook)) or self._why_private(settings):
            return f"it {reason}"
        if path := self._private_file_of(hook):
            return f"its file {path} {self._private[path]}"
        if hook.plugin_root:
            return None
        in_work_tree = self._own_copy.use_by(hook_lines.shell_line(hook)).in_work_tree
        if in_work_tree:
            return f"it needs files in the work tree: {', '.join(sorted(in_work_tree))}"
        return None

    def left_of(self, hook: Hook) -> list[Left]:
        """Return what the plugin lacks of a hook that it has."""
        left = []
        if hook.also:
            left.append(Left("also", hook.id, f"it won't run in {', '.join(hook.also)}"))
        for name, value in hook.env.items():
            if reason := self._why_value_is_private(name, value):
                advice = f"{name} {reason}, so the hook runs only where that variable is set"
                left.append(Left("env", hook.id, advice))
        return left

    def _steps(self, hook: Hook) -> list[str]:
        """Return the runner's lines for a hook: its conditions, its variables and its start."""
        steps = []
        conditions = [_condition(each) for each in _definitions(hook)]
        if all(conditions):
            any_holds = " || ".join(f"{{ {each}; }}" for each in conditions)
            steps.append(f"{any_holds} || pass")
        if hook.plugin_root:
            runnable = self._own_copy.for_a_plugin(hook, list(self._scripts))
            steps.append(f"export CLAUDE_PLUGIN_ROOT={script_paths.in_own_copy(hook.plugin_root)}")
        else:
            runnable = self._own_copy.use_by(hook_lines.shell_line(hook)).runnable
        steps += [f"need {' '.join(scripts)}" for scripts in runnable.needs]
        steps.append("restore_variables")
        for name, value in hook.env.items():
            if self._why_value_is_private(name, value):
                steps.append(f"[ -n \"${name}\" ] || give_up '{name} is not set'")
            else:
                steps.append(f"export {name}={shlex.quote(value)}")
        return [*steps, f"exec /bin/sh -c {shlex.quote(runnable.line)}"]

    def runner(self, hooks: list[Hook]) -> PluginFile:
        lines = []
        for hook in hooks:
            if hook.type == "command":
                steps = [f"    {step}" for step in self._steps(hook)]
                lines += [f'if [ "$sessrec_id" = {hook.id} ]; then', *steps, "fi", ""]
        template = Path(__file__).with_name("plugin_runner.sh").read_text(encoding="utf-8")
        text = template.replace("@RUNNER_BASICS@", launcher.template("runner_basics.sh").strip())
        return PluginFile(text.replace("@HOOKS@", "\n".join(lines)))

    def scripts(self, hooks: list[Hook]) -> tuple[dict[str, PluginFile], list[Left]]:
        """Return the plugin's copies of these hooks' files, and the files that stay behind."""
        used = {path for hook in hooks for path in self._files_of(hook)}
        started = hook_lines.scripts_started_directly(hooks)
        files = {}
        left = []
        for path, script in self._scripts.items():
            if path in self._private:
                left.append(Left("script", path, f"it {self._private[path]}"))
            elif path not in used:
                left.append(Left("script", path, "no hook in the plugin uses it"))
            else:
                executable = script.executable or path in started
                files[f"scripts/{path}"] = PluginFile(self._own_copy.own_text(script), executable)
        return files, left


def _hooks_file(hooks: list[Hook]) -> PluginFile:
    events: dict[str, list[Json]] = {}
    for hook in hooks:
        handler = hook.handler()
        if hook.type == "command":
            handler.pop("args", None)
            handler["command"] = f'sh "${{CLAUDE_PLUGIN_ROOT}}/{_RUNNER}" {hook.id}'
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        events.setdefault(hook.event, []).append(matcher | {"hooks": [handler]})
    return _json_file({"hooks": events})


def _version(files: dict[str, PluginFile]) -> str:
    """Return a version that changes with the content, since clients cache a plugin by version."""
    digest = hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()
    return f"1.0.0-h{digest[:12]}"


def _plugin_name(profile: str) -> str:
    """Return a profile's name in the form that Claude Code accepts for a plugin."""
    words = re.findall("[a-z0-9]+", profile.lower())
    return "-".join(word for word in words if word not in _RESERVED_WORDS) or "hooks"


def _manifests(name: str, marketplace: str, version: str) -> dict[str, PluginFile]:
    about = {"description": f"The hooks of the profile {name}."}
    owner = {"name": marketplace}
    plugin = {"name": name, "version": version, **about, "author": owner}
    listed = {"name": name, "source": "./", **about}
    market = {"name": marketplace, "owner": owner, "metadata": about, "plugins": [listed]}
    return {
        ".claude-plugin/plugin.json": _json_file(plugin),
        ".claude-plugin/marketplace.json": _json_file(market),
    }


def as_plugin(profile: ResolvedProfile, redact: Callable[[str], str]) -> Plugin:
    """Return a profile's plugin. Text that `redact` would change stays out of it."""
    exporter = _Exporter(profile, redact)
    hooks = []
    left = []
    for hook in profile.hooks:
        if not hook.enabled:
            continue
        if reason := exporter.why_left(hook):
            left.append(Left("hook", hook.id, reason))
        else:
            hooks.append(hook)
            left += exporter.left_of(hook)
    if not hooks:
        reasons = "".join(f"\n  {each.name}: {each.reason}" for each in left)
        raise SessrecError(
            f"the profile {profile.name!r} has no hook that a plugin can carry{reasons}",
            f"See its hooks with: sessrec profile show {profile.name}",
        )
    files, scripts_left = exporter.scripts(hooks)
    files |= {_RUNNER: exporter.runner(hooks), "hooks/hooks.json": _hooks_file(hooks)}
    left += scripts_left
    layers = [layer for layer in profile.layers if layer not in ("launcher", "hooks")]
    left += [Left("layer", layer, "it needs sessrec") for layer in layers]
    name = _plugin_name(profile.name)
    marketplace = f"sessrec-{name}"
    version = _version(files)
    files |= _manifests(name, marketplace, version)
    return Plugin(name, marketplace, version, [hook.id for hook in hooks], files, left)
