"""Turning one of the user's own hooks into an entry for an agent or git, and a file for the runner.

The entry only starts the runner with the file's name. The file is in the repo's git folder, and
has the command and all that depends on the repo. One entry in the user's own settings can
therefore serve every repo, and does nothing where its file is absent.
"""

import hashlib
import json
import math
import shlex
from dataclasses import dataclass

from sessrec.agents import hook_names
from sessrec.agents.base import Agent
from sessrec.agents.facts import Json
from sessrec.base.formats import WHOLE
from sessrec.base.paths import DataFolder
from sessrec.base.text import clipped
from sessrec.config.hook_checks import GIT_EVENTS_THAT_CANNOT_REFUSE
from sessrec.config.models import Hook
from sessrec.hooks.layers import hook_lines, own_copy
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.planner.parts import FilePart

HOOKS_FOLDER = "sessrec/hooks"  # In the git folder.
_NOT_TRANSLATED = ("if", "async", "asyncRewake")
_LONGEST_COMMENT = 200
_HEADING = "# Written by `sessrec sync`; changes here are not kept."


def why_not_translated(hook: Hook, agent: str) -> str | None:
    """Name the part of a hook that the agent has no counterpart of, if there is one."""
    if hook.event not in hook_names.EVENTS[agent]:
        return f"the event {hook.event}"
    if hook.type != "command":
        return f"a hook of the type {hook.type!r}"
    for key in _NOT_TRANSLATED:
        if hook.handler().get(key):
            return f"the key {key!r}"
    if hook.event in hook_names.TOOL_EVENTS and not hook_names.tools_for(agent, hook.matcher):
        return f"the matcher {hook.matcher!r}"
    return None


def _must_answer(hook: Hook) -> bool:
    """Tell whether the call is to be refused when this hook cannot run."""
    return hook.blocks_on_failure


def _command(data: DataFolder, hook: Hook, call: str) -> str:
    """Return a line that starts the runner with these arguments, and speaks up if it is gone."""
    runner = shlex.quote(str(data.runner))
    must_answer = "SESSREC_MUST_ANSWER=1 " if _must_answer(hook) else ""
    start = f"[ ! -x {runner} ] || {must_answer}exec {runner} {call}"
    message = f"The hook {hook.id} cannot run. Run: sessrec sync"
    if must_answer:
        return f'{start}; echo "{message}" >&2; exit 2'
    if hook.source == "git":
        return f'{start}; echo "{message}" >&2'
    return f"{start}; echo {shlex.quote(json.dumps({'systemMessage': message}))}"


def _runner_file(target: Target, name: str, hook: Hook, lines: list[str]) -> FilePart:
    """Return the file that the runner follows for a hook. `lines` start the hook."""
    exports = [f"export {key}={shlex.quote(value)}" for key, value in hook.env.items()]
    *checks, start = lines
    text = "\n".join([_HEADING, *checks, *exports, start, ""])
    path = target.home.common_dir / HOOKS_FOLDER / name
    return FilePart("hooks", path, "own-file", {WHOLE: text})


def _opening(hook: Hook, runnable: own_copy.Runnable, settings: str) -> list[str]:
    """Return the lines that note the start of a run, and look for its scripts."""
    shown_as = " ".join(str(hook.handler().get("statusMessage", "")).split())
    if shown_as:
        settings += f" shown_as={shlex.quote(shown_as)}"
    lines = [f"event={shlex.quote(hook.event)} {settings}", "note_start"]
    return lines + [f"need {' '.join(scripts)}" for scripts in runnable.needs]


# --- For git. ---


def git_program(data: DataFolder, hook: Hook) -> str:
    """Return the command that git is to run for a hook. Git's arguments go after it."""
    command = _command(data, hook, f'start git.{hook.id} "$@"')
    return f"sh -c {shlex.quote(command)} {hook.event}"


def _only_in_projects(hook: Hook) -> str:
    """Return a line that ends the hook unless the commit changes a file in one of its projects."""
    paths = shlex.join(f":(top,glob){project}/**" for project in hook.projects)
    files = "git diff --cached --name-only"
    if hook.event == "post-commit":
        files = "git diff-tree -r --root --no-commit-id --name-only HEAD"
    return f'[ -n "$({files} -- {paths})" ] || exit 0'


def git_file(target: Target, hook: Hook) -> FilePart:
    runnable = own_copy.runnable(target, hook)
    can_refuse = "" if hook.event in GIT_EVENTS_THAT_CANNOT_REFUSE else "1"
    lines = [_only_in_projects(hook)] if hook.projects else []
    lines += _opening(hook, runnable, f"can_refuse={can_refuse}")
    lines.append(f'run_for_git /bin/sh -c {shlex.quote(runnable.line)} {hook.event} "$@"')
    return _runner_file(target, f"git.{hook.id}", hook, lines)


# --- For an agent. ---


@dataclass(frozen=True)
class Port:
    """One hook as one agent gets it."""

    agent: Agent
    hook: Hook
    is_everywhere: bool = False  # Its entry is in the user's own settings.

    @property
    def is_translated(self) -> bool:
        return self.hook.source != self.agent.name

    @property
    def seconds(self) -> float | None:
        """How long the hook may take, if it says."""
        if self.hook.timeout is None or self.is_translated:
            return self.hook.timeout
        return self.hook.timeout / self.agent.timeouts_per_second

    def _translated_entry(self) -> Entry:
        agent, hook = self.agent, self.hook
        handler: Json = {"type": "command"}
        if hook.timeout:
            handler[agent.timeout_key] = math.ceil(hook.timeout * agent.timeouts_per_second)
        matcher = None
        if hook.event in hook_names.TOOL_EVENTS and not hook_names.matches_everything(hook.matcher):
            matcher = "|".join(hook_names.tools_for(agent.name, hook.matcher))
        return Entry(hook_names.EVENTS[agent.name][hook.event], matcher, handler)

    def _without_command(self) -> Entry:
        if self.is_translated:
            return self._translated_entry()
        handler = self.hook.handler()
        kept = {key: value for key, value in handler.items() if key not in ("command", "args")}
        return Entry(self.hook.event, self.hook.matcher, kept)

    def _in_layout(self, entry: Entry) -> Entry:
        if self.agent.layout != "flat" or entry.matcher is None:
            return entry
        return Entry(entry.event, None, entry.handler | {"matcher": entry.matcher})

    @property
    def file_name(self) -> str:
        """The name of the runner's file.

        Two repos may have different hooks with one id. In the user's own settings each then needs
        an entry that starts only its own, so there the name tells the entries apart.
        """
        name = f"{self.agent.name}.{self.hook.id}"
        if not self.is_everywhere:
            return name
        entry = json.dumps([self._without_command(), _must_answer(self.hook)], sort_keys=True)
        return f"{name}.{hashlib.sha256(entry.encode()).hexdigest()[:8]}"

    def as_written(self) -> Entry:
        """Return the entry that the hook would be at its source."""
        return self._in_layout(Entry(self.hook.event, self.hook.matcher, self.hook.handler()))

    def entry(self, data: DataFolder) -> Entry:
        line = hook_lines.shell_line(self.hook)
        if not line:
            return self.as_written()
        if self.is_everywhere:
            # With the runner gone, nothing can tell the repos apart, so none is held up.
            runner = shlex.quote(str(data.runner))
            command = f"[ ! -x {runner} ] || exec {runner} everywhere {self.file_name}"
        else:
            # For whoever reads or approves the entry. Some agents fill in a `$` even here.
            comment = clipped(" ".join(line.replace("$", "").split()), _LONGEST_COMMENT)
            command = f"{_command(data, self.hook, f'start {self.file_name}')} # {comment}"
        event, matcher, handler = self._without_command()
        key = self.agent.command_key if self.is_translated else "command"
        return self._in_layout(Entry(event, matcher, handler | {key: command}))

    def _start(self, line: str) -> str:
        """Return the line of the runner's file that starts the hook."""
        agent, hook = self.agent, self.hook
        spec: Json = {"agent": agent.name, "event": hook.event, "command": line}
        if hook.projects:
            spec["projects"] = hook.projects
        if self.is_translated:
            spec |= {"from": hook.source, "matcher": hook.matcher}
            return shlex.join(["run_translated", json.dumps(spec)])
        if hook.projects:
            return shlex.join(["run_filtered", json.dumps(spec | {"shell": agent.shell})])
        return shlex.join(["run", agent.shell, "-c", line])

    def file(self, target: Target) -> FilePart:
        hook = self.hook
        runnable = own_copy.runnable(target, hook)
        lines = []
        has_own_entry = "copilot" in hook.also and why_not_translated(hook, "copilot") is None
        if has_own_entry and not self.is_translated:
            # Copilot CLI reads Claude Code's settings too.
            lines.append('[ -z "$COPILOT_PROJECT_DIR" ] || { command -p cat >/dev/null; exit 0; }')
        must_answer = "1" if _must_answer(hook) else ""
        settings = f"timeout={self.seconds or ''} must_answer={must_answer}"
        lines += [*_opening(hook, runnable, settings), self._start(runnable.line)]
        return _runner_file(target, self.file_name, hook, lines)


def ports(target: Target, agent: Agent) -> list[Port]:
    """Return the repo's hooks that an agent gets, leaving out those that cannot be translated."""
    found = []
    for hook in target.hooks_for(agent.name):
        if hook.source == agent.name or why_not_translated(hook, agent.name) is None:
            # Only a command can be kept to its repo by the runner.
            is_everywhere = agent.name in target.global_layers and hook.type == "command"
            found.append(Port(agent, hook, is_everywhere))
    return found
