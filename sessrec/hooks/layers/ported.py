"""Turning one of the user's own hooks into the entry that an agent gets.

Its command first asks `port.sh` for the lines that take it to the checkout's top. They are
evaluated in the agent's own shell, so its input, output and exit code are never touched, and
without sessrec it runs as it was written.
"""

import json
import math
import re
import shlex

from sessrec.agents import hook_names
from sessrec.agents.base import Agent
from sessrec.agents.facts import Json
from sessrec.config.models import Hook
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.shell import needs, syntax

_PROJECT_VARIABLE = re.compile(r"[A-Z]+_PROJECT_DIR")
_IN_AN_ARGUMENT = re.compile(rf"(\$\{{{_PROJECT_VARIABLE.pattern}\}})")
_NOT_TRANSLATED = ("if", "async", "asyncRewake")
TOP = "${SESSREC_TOP-.}"


def _as_shell_word(argument: str) -> str:
    pieces = filter(None, _IN_AN_ARGUMENT.split(argument))
    quoted = [f'"{p}"' if _IN_AN_ARGUMENT.fullmatch(p) else shlex.quote(p) for p in pieces]
    return "".join(quoted) or "''"


def joined_words(words: list[object]) -> str:
    return " ".join(_as_shell_word(str(word)) for word in words)


def shell_line(hook: Hook) -> str:
    """Return a hook's command and `args` as one shell line, or "" if it is no command."""
    if hook.type != "command" or hook.command is None:
        return ""
    arguments = hook.handler().get("args")
    if not isinstance(arguments, list):
        return hook.command
    return joined_words([hook.command, *arguments])


def required_scripts(target: Target, line: str) -> list[str]:
    """Return the scripts without which the hook is to be skipped.

    An interpreter that lacks its script exits 2, which would block the agent.
    """
    paths = [script.path for script in needs.scripts_run_by(line)]
    if needs.looks_before_it_runs(line):
        own = {script.to for script in target.scripts}
        paths = [path for path in paths if path in own]
    return list(dict.fromkeys(paths))


def entering(target: Target, source: str, line: str) -> str:
    call = shlex.join([str(target.data.port), "enter", source, *required_scripts(target, line)])
    return f'eval "$({call} 2>/dev/null)"; '


def _fit_for_any_folder(line: str, is_substituted: bool) -> str:
    """Rewrite a line's project variables so that they name the top, quoted.

    A repo's path may have a space in it. An agent that fills in the variable before the shell
    starts would name the folder that it was started in.
    """
    for start, end, is_quoted in syntax.expansions(line, _PROJECT_VARIABLE):
        variable = TOP if is_substituted or line[start + 1] == "{" else line[start:end]
        line = line[:start] + (variable if is_quoted else f'"{variable}"') + line[end:]
    return line


def _through_bridge(target: Target, spec: Json) -> str:
    # Gemini CLI fills in variables anywhere in its settings, so none may be seen here.
    text = json.dumps(spec).replace("$", "\\u0024")
    port = shlex.quote(str(target.data.port))
    return f"[ ! -x {port} ] || {port} bridge {shlex.quote(text)}"


def _entry(agent: Agent, event: str, matcher: str | None, handler: Json) -> Entry:
    if agent.layout != "flat":
        return Entry(event, matcher, handler)
    return Entry(event, None, handler if matcher is None else handler | {"matcher": matcher})


def as_written(agent: Agent, hook: Hook) -> Entry:
    return _entry(agent, hook.event, hook.matcher, hook.handler())


def _spec(agent: Agent, hook: Hook, line: str) -> Json:
    spec: Json = {"agent": agent.name, "event": hook.event, "command": line}
    return spec | {"projects": hook.projects} if hook.projects else spec


def _in_its_own_agent(target: Target, agent: Agent, hook: Hook) -> Entry:
    line = shell_line(hook)
    if not line:
        return as_written(agent, hook)
    command = _fit_for_any_folder(line, agent.fills_in_variables)
    if hook.projects:
        command = _through_bridge(target, _spec(agent, hook, command) | {"shell": agent.shell})
    command = entering(target, agent.name, line) + command
    if "copilot" in hook.also and why_not_translated(hook, "copilot") is None:
        # Copilot CLI reads this file too, and has its own entry.
        command = f'[ -z "$COPILOT_PROJECT_DIR" ] || {{ cat >/dev/null; exit 0; }}; {command}'
    handler = {key: value for key, value in hook.handler().items() if key != "args"}
    return _entry(agent, hook.event, hook.matcher, handler | {"command": command})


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


def _translated(target: Target, agent: Agent, hook: Hook) -> Entry:
    line = shell_line(hook)
    spec = _spec(agent, hook, _fit_for_any_folder(line, is_substituted=False))
    spec |= {"from": hook.source, "matcher": hook.matcher}
    # The answer is in what it prints. To some agents, any failure would be a refusal.
    command = f"{entering(target, agent.name, line)}{_through_bridge(target, spec)} || true"
    handler: Json = {"type": "command", agent.command_key: command}
    if hook.timeout:
        handler[agent.timeout_key] = math.ceil(hook.timeout * agent.timeouts_per_second)
    matcher = None
    if hook.event in hook_names.TOOL_EVENTS and not hook_names.matches_everything(hook.matcher):
        matcher = "|".join(hook_names.tools_for(agent.name, hook.matcher))
    return _entry(agent, hook_names.EVENTS[agent.name][hook.event], matcher, handler)


def entry_for(target: Target, agent: Agent, hook: Hook) -> Entry | None:
    """Return a hook's entry for an agent, or None if it cannot be translated."""
    if hook.source == agent.name:
        return _in_its_own_agent(target, agent, hook)
    if why_not_translated(hook, agent.name):
        return None
    return _translated(target, agent, hook)
