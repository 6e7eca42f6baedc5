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
from sessrec.base.paths import RUNNER_NAME, DataFolder
from sessrec.base.text import clipped
from sessrec.config import conditions
from sessrec.config.hook_checks import GIT_EVENTS_THAT_CANNOT_REFUSE
from sessrec.config.models import Hook
from sessrec.hooks.layers import hook_lines, own_copy, script_paths
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.planner.parts import FilePart

HOOKS_FOLDER = "sessrec/hooks"  # In the git folder.
SPARE_RUNNER = f"sessrec/{RUNNER_NAME}"
_NOT_TRANSLATED = ("if", "async", "asyncRewake")
# A refusal at these events sends the agent back to work, so a broken hook would never let it stop.
_STOP_EVENTS = frozenset(
    "Stop SubagentStop TeammateIdle TaskCompleted AfterAgent agentStop subagentStop stop".split()
)

# All in seconds. A hook with no `timeout` gets what it would get at its source.
_USUAL_TIMEOUT = 600
_DEFAULT_TIMEOUTS = {"gemini": 60, "copilot": 30}
_DEFAULT_EVENT_TIMEOUTS = {("claude", "UserPromptSubmit"): 30, ("claude", "SessionEnd"): 3}
_LONGEST_TIMEOUTS = {("codex", "SessionEnd"): 3}
_TIME_FOR_MORE_FILES = 600  # A call on several files runs the hook once for each.
_TIME_FOR_THE_BRIDGE = 30

_LONGEST_COMMENT = 200
_HEADING = "# Written by `sessrec sync`; changes here are not kept."
_DEFINITION = "#: "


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
    cannot_refuse = GIT_EVENTS_THAT_CANNOT_REFUSE if hook.source == "git" else _STOP_EVENTS
    return hook.blocks_on_failure and hook.event not in cannot_refuse


def _without_the_runner(caller: str, hook: Hook) -> str:
    """Return the commands that answer an agent or git when the runner is gone."""
    message = f"The hook {hook.id} cannot run. Run: sessrec sync"
    if caller == "git" and not _must_answer(hook):
        return f'echo "{message}" >&2'
    if _must_answer(hook) and caller != "copilot":
        return f'echo "{message}" >&2; exit 2'
    said = {"systemMessage": message}
    if _must_answer(hook):
        # Copilot CLI lets a prompt through whatever the exit code is.
        said = {"permissionDecision": "deny", "permissionDecisionReason": message}
        said |= {"decision": "block", "reason": message}
    return f"echo {shlex.quote(json.dumps(said))}"


def _command(data: DataFolder, caller: str, hook: Hook, call: str) -> str:
    """Return a line that starts the runner with these arguments, and speaks up if it is gone.

    The spare one keeps a guard on where the data folder is absent, as in a container.
    """
    spare = f"$(git rev-parse --git-common-dir 2>/dev/null)/{SPARE_RUNNER}"
    usual = shlex.quote(str(data.runner))
    runner = '"$sessrec_runner"'
    choice = f"sessrec_runner={usual}; [ -x {runner} ] || sessrec_runner={spare}"
    must_answer = "SESSREC_MUST_ANSWER=1 " if _must_answer(hook) else ""
    start = f"{choice}; [ ! -x {runner} ] || {must_answer}exec {runner} {call}"
    return f"{start}; {_without_the_runner(caller, hook)}"


def _definition(hook: Hook) -> list[str]:
    """Return comments with the hook as the profile has it, for a later dry run to compare."""
    keys = hook.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"also"})
    return [f"{_DEFINITION}{json.dumps(key)[1:-1]} = {json.dumps(keys[key])}" for key in keys]


def definition_in(runner_file: str) -> str:
    """Return the hook's keys from the text of its runner's file."""
    lines = [line for line in runner_file.splitlines() if line.startswith(_DEFINITION)]
    return "\n".join(line.removeprefix(_DEFINITION) for line in lines)


def _runner_file(target: Target, name: str, hook: Hook, lines: list[str]) -> FilePart:
    """Return the file that the runner follows for a hook. `lines` start the hook."""
    variables = [f"{key}={shlex.quote(value)}" for key, value in target.env_of(hook).items()]
    if variables:
        exports = shlex.quote(f"export {' '.join(variables)}")
        lines = [f"export SESSREC_ENV={exports}", *lines]
    definition = _definition(hook.model_copy(update={"env": target.env_of(hook)}))
    text = "\n".join([_HEADING, *definition, *lines, ""])
    path = target.home.common_dir / HOOKS_FOLDER / name
    return FilePart("hooks", path, "own-file", {WHOLE: text})


def _plugin_lines(root: str) -> list[str]:
    """Return the lines that give a plugin's hook its own files, and a folder for what it keeps."""
    name = shlex.quote(root.removeprefix(f"{own_copy.PLUGINS_FOLDER}/"))
    return [
        f"export CLAUDE_PLUGIN_ROOT={script_paths.in_own_copy(root)}",
        f'export CLAUDE_PLUGIN_DATA="$data"/plugin-data/{name}',
        '[ -d "$CLAUDE_PLUGIN_DATA" ] || (umask 077; command -p mkdir -p "$CLAUDE_PLUGIN_DATA")',
    ]


def _with_env(target: Target, hook: Hook, line: str) -> str:
    """Make a hook's line set its own variables first.

    The runner and the bridge then never have them, and a list of processes doesn't show them.
    """
    return f'eval "$SESSREC_ENV"; unset SESSREC_ENV; {line}' if target.env_of(hook) else line


def _is_scoped(hook: Hook) -> bool:
    """Tell whether a hook is kept to `projects` or `files`."""
    return any(twin.projects or twin.files for twin in conditions.twins_for_this_machine(hook))


def _conditions(hook: Hook) -> list[str]:
    """Return the lines that end a run if SESSREC_SKIP or `if_exists` says so."""
    lines = [shlex.join(["unless_skipped", *hook.ids])]
    twins = conditions.twins_for_this_machine(hook)
    if not _is_scoped(hook) and not all(twin.if_exists for twin in twins):
        return lines
    for twin in twins:
        scope = json.dumps({"projects": twin.projects, "files": twin.files})
        lines.append(shlex.join(["add_scope", scope, *twin.if_exists]))
    lines.append("need_a_scope")
    if hook.source == "git" and _is_scoped(hook):
        lines.append('need_a_change_in_scope "$@"')
    return lines


def _opening(hook: Hook, runnable: own_copy.Runnable, settings: str) -> list[str]:
    """Return the lines that note the start of a run, and check its conditions and scripts."""
    shown_as = " ".join(str(hook.handler().get("statusMessage", "")).split())
    if shown_as:
        settings += f" shown_as={shlex.quote(shown_as)}"
    lines = [f"event={shlex.quote(hook.event)} {settings}", "note_start", *_conditions(hook)]
    lines += [f"need {' '.join(scripts)}" for scripts in runnable.needs]
    if runnable.checked:
        lines.append(shlex.join(["need_unchanged", *runnable.checked]))
    if hook.plugin_root:
        lines += _plugin_lines(hook.plugin_root)
    return lines


# --- For git. ---


def git_program(data: DataFolder, hook: Hook) -> str:
    """Return the command that git is to run for a hook. Git's arguments go after it."""
    command = _command(data, "git", hook, f'start git.{hook.id} "$@"')
    return f"sh -c {shlex.quote(command)} {hook.event}"


def git_file(target: Target, hook: Hook) -> FilePart:
    """Return the runner's file for a ported git hook."""
    runnable = own_copy.runnable(target, hook)
    can_refuse = "" if hook.event in GIT_EVENTS_THAT_CANNOT_REFUSE else "1"
    line = _with_env(target, hook, runnable.line)
    lines = _opening(hook, runnable, f"can_refuse={can_refuse}")
    lines.append(f'run_for_git /bin/sh -c {shlex.quote(line)} {hook.event} "$@"')
    return _runner_file(target, f"git.{hook.id}", hook, lines)


# --- For an agent. ---


@dataclass(frozen=True)
class Port:
    """One of the user's hooks for one agent. It gives the agent's entry and the runner's file."""

    agent: Agent
    hook: Hook
    is_everywhere: bool = False  # Its entry is in the user's own settings.

    @property
    def is_translated(self) -> bool:
        return self.hook.source != self.agent.name

    @property
    def _is_watched(self) -> bool:
        """Whether the bridge keeps the hook's time and answers for its failures, not the agent."""
        knows_on_failure = self.agent.name == hook_names.SOURCE
        return self.is_translated or (_must_answer(self.hook) and not knows_on_failure)

    @property
    def seconds(self) -> float | None:
        """How long the hook may take, if it says."""
        if self.is_translated:
            return self.hook.timeout
        timeout = self.hook.handler().get(self.agent.timeout_key, self.hook.timeout)
        if not isinstance(timeout, int | float):
            return None
        return timeout / self.agent.timeouts_per_second

    @property
    def _seconds_for_a_run(self) -> float:
        source, event = self.hook.source, self.hook.event
        default = _DEFAULT_TIMEOUTS.get(source, _USUAL_TIMEOUT)
        return self.seconds or _DEFAULT_EVENT_TIMEOUTS.get((source, event), default)

    @property
    def _seconds_for_all_runs(self) -> float:
        runs_for_each_file = self.is_translated and self.hook.event in hook_names.TOOL_EVENTS
        return self._seconds_for_a_run + (_TIME_FOR_MORE_FILES if runs_for_each_file else 0)

    def _longer_timeout(self) -> Json:
        """Return the entry's time-out. It outlasts the bridge's, if the agent allows that."""
        seconds = self._seconds_for_all_runs + _TIME_FOR_THE_BRIDGE
        seconds = min(seconds, _LONGEST_TIMEOUTS.get((self.agent.name, self.hook.event), seconds))
        return {self.agent.timeout_key: math.ceil(seconds * self.agent.timeouts_per_second)}

    def _translated_entry(self) -> Entry:
        agent, hook = self.agent, self.hook
        handler: Json = {"type": "command"} | self._longer_timeout()
        matcher = None
        if hook.event in hook_names.TOOL_EVENTS and not hook_names.matches_everything(hook.matcher):
            matcher = "|".join(hook_names.tools_for(agent.name, hook.matcher))
        return Entry(hook_names.EVENTS[agent.name][hook.event], matcher, handler)

    def _without_command(self) -> Entry:
        if self.is_translated:
            return self._translated_entry()
        handler = self.hook.handler()
        kept = {key: value for key, value in handler.items() if key not in ("command", "args")}
        if self.agent.name != hook_names.SOURCE:
            kept.pop("onFailure", None)
        if self._is_watched:
            kept.pop("timeout", None)
            kept |= self._longer_timeout()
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

    def _command_for_every_repo(self, data: DataFolder) -> str:
        runner = shlex.quote(str(data.runner))
        start = f"[ ! -x {runner} ] || exec {runner} everywhere {self.file_name}"
        # With the runner gone, only the repos that have this hook hear of it.
        git_folder = "$(git rev-parse --git-common-dir 2>/dev/null)"
        only_here = f'[ -f "{git_folder}/{HOOKS_FOLDER}/{self.file_name}" ] || exit 0'
        return f"{start}; {only_here}; {_without_the_runner(self.agent.name, self.hook)}"

    def entry(self, data: DataFolder) -> Entry:
        line = hook_lines.shell_line(self.hook)
        if not line:
            return self.as_written()
        if self.is_everywhere:
            command = self._command_for_every_repo(data)
        else:
            # For whoever reads or approves the entry. Some agents fill in a `$` even here.
            comment = clipped(" ".join(line.replace("$", "").split()), _LONGEST_COMMENT)
            start = _command(data, self.agent.name, self.hook, f"start {self.file_name}")
            command = f"{start} # {comment}"
        event, matcher, handler = self._without_command()
        key = self.agent.command_key if self.is_translated else "command"
        return self._in_layout(Entry(event, matcher, handler | {key: command}))

    def _start(self, line: str) -> str:
        """Return the line of the runner's file that starts the hook."""
        agent, hook = self.agent, self.hook
        spec: Json = {"agent": agent.name, "event": hook.event, "command": line}
        if self._is_watched:
            spec["timeout"] = self._seconds_for_a_run
        if self.is_translated:
            spec |= {"from": hook.source, "matcher": hook.matcher}
            spec |= {"total_timeout": self._seconds_for_all_runs, "must_answer": _must_answer(hook)}
            return shlex.join(["run_translated", json.dumps(spec)])
        if self._is_watched or _is_scoped(hook):
            function = "run_watched" if self._is_watched else "run_filtered"
            return shlex.join([function, json.dumps(spec | {"shell": agent.shell})])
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
        lines += _opening(hook, runnable, settings)
        lines.append(self._start(_with_env(target, hook, runnable.line)))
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
