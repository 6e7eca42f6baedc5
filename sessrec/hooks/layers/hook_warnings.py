"""Finding what would keep one of the user's own hooks from working once it is installed."""

import os
import shutil
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from sessrec.agents import hook_names
from sessrec.agents.base import Agent
from sessrec.agents.table import AGENTS
from sessrec.base.paths import absolute, real
from sessrec.config.models import Hook
from sessrec.hooks.layers import hook_lines, own_copy, ported
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.shell import needs

_SOURCE = AGENTS[hook_names.SOURCE]
_TRANSLATE = 'write it for source = "claude", with `also`'


@cache
def _is_installed(program: str, search_path: str) -> bool:
    return shutil.which(program, path=search_path) is not None


def _problem_with(script: needs.NeededScript, top: Path, provided: Collection[str]) -> str | None:
    if script.path in provided:
        return None
    path = absolute(script.path, top)
    if not os.path.exists(path):
        return f"its script, {script.path}, is missing"
    if script.is_direct and not os.access(path, os.X_OK):
        return f"its script, {script.path}, lacks its run bit"
    return None


def missing_pieces(
    line: str, top: Path, provided: Collection[str] = (), path: str | None = None
) -> list[str]:
    """Describe the scripts and programs that a hook's line lacks.

    Scripts in `provided` are the profile's, and count as present. `path` is the hook's own PATH.
    """
    if needs.looks_before_it_runs(line):
        return []
    problems = []
    for choices in needs.scripts_needed_by(line):
        first, *others = [_problem_with(script, top, provided) for script in choices]
        if first and all(others):
            problems.append(first)
    for program in needs.programs_run_by(line):
        if "PATH=" not in line and not _is_installed(program, path or os.environ.get("PATH", "")):
            problems.append(f"the program {program} is not on PATH")
    return list(dict.fromkeys(problems))


def _wrong_tools(hook: Hook, agent: Agent) -> str | None:
    """Describe a matcher that uses Claude Code's tool names for an agent that has its own."""
    if agent.name not in ("gemini", "copilot") or not hook.matcher:
        return None
    own = hook_names.TOOLS[agent.name]
    meant = hook_names.tools_for(agent.name, hook.matcher)
    if not meant or any(hook_names.matches(hook.matcher, tool) for tool in own):
        return None
    return f"{hook.matcher!r} matches none of its tools; they are called {'|'.join(meant)!r}"


def _in_another_dialect(hook: Hook, agent: Agent) -> Iterator[str]:
    """Yield each way in which this agent's hook is written as if for Claude Code."""
    if hook.event not in agent.known_events and hook.event in _SOURCE.known_events:
        own = hook_names.EVENTS.get(agent.name, {}).get(hook.event)
        yield f"{agent.title} has no event {hook.event}" + (f"; it is called {own}" if own else "")
    wrong_tools = _wrong_tools(hook, agent)
    if wrong_tools:
        yield wrong_tools
    if hook.timeout and hook.timeout < agent.timeouts_per_second > 1:
        yield f"{agent.title} reads timeout = {hook.timeout} as milliseconds"
    variable = str(_SOURCE.project_variable)
    uses_variable = f"${variable}" in (hook.command or "").replace("{", "")
    if (
        agent.project_variable is None
        and uses_variable
        and f"{variable}:-" not in str(hook.command)
    ):
        yield f"{agent.title} does not set ${variable}"


def _left_out(hook: Hook, agent: Agent) -> Iterator[str]:
    reason = ported.why_not_translated(hook, agent.name)
    if reason:
        yield f"not ported to {agent.title}, which has no counterpart of {reason}"
    elif hook.event in hook_names.TOOL_EVENTS:
        tools = hook_names.without_counterpart(agent.name, hook.matcher)
        if tools:
            yield f"{agent.title} has no counterpart of {', '.join(tools)}"


def label(hook: Hook) -> str:
    action = " ".join((hook.command or hook.type).split())
    return f"the {hook.source} {hook.event} hook {action[:60]!r}"


def _reasons_to_fail(target: Target, hook: Hook) -> Iterator[tuple[str, str]]:
    """Yield each reason why a hook would fail, with what the user can do about it."""
    provided = {script.to for script in target.scripts}
    line = hook_lines.line_to_read(hook)
    search_path = target.env_of(hook).get("PATH")
    for problem in missing_pieces(line, target.home.top, provided, search_path):
        yield problem, "install it, or add it to the profile's `scripts`"
    # The planner reports the profile's own files, if they differ.
    for path in sorted(set(own_copy.runnable(target, hook).checked) - provided):
        if any(os.path.exists(checkout.top / path) for checkout in target.checkouts):
            yield f"the repo's {path} would be imported in place of another module", "rename it"
    if hook.projects and hook.type != "command":
        yield "only a command can be kept to `projects`", "take that key out"
    if hook.source in AGENTS:
        for problem in _in_another_dialect(hook, AGENTS[hook.source]):
            yield problem, f"correct that, or {_TRANSLATE}"


def problems(target: Target, hook: Hook) -> list[str]:
    """Describe each reason why one of the profile's hooks would fail."""
    return [problem for problem, _ in _reasons_to_fail(target, hook)]


def _remarks(hook: Hook) -> Iterator[str]:
    for agent in hook.also:
        yield from _left_out(hook, AGENTS[agent])
    runs_in_sh = hook.source == "git" or AGENTS[hook.source].shell == "/bin/sh"
    if runs_in_sh and "[[ " in (hook.command or "") and real("/bin/sh").name == "dash":
        yield "`[[` is bash's, and /bin/sh runs hooks, which is dash here"


def _naming(hooks: list[Hook]) -> str:
    others = f" and {len(hooks) - 1} more" if len(hooks) > 1 else ""
    return label(hooks[0]) + others


def of_repo(target: Target) -> list[Finding]:
    """Report problems with the profile's hooks, once for each reason."""
    by_reason: dict[tuple[str, str | None], list[Hook]] = {}
    for hook in target.hooks:
        if target.why_off(hook):
            continue
        for reason in (*_reasons_to_fail(target, hook), *((each, None) for each in _remarks(hook))):
            by_reason.setdefault(reason, []).append(hook)
    findings = []
    for (problem, remedy), hooks in by_reason.items():
        detail = f"{_naming(hooks)}: {problem}"
        if remedy:
            fix = f"sessrec hooks test  # after you {remedy}"
            findings.append(Finding("hooks", "broken", detail, fix, external=True))
        else:
            findings.append(Finding("hooks", "ok", detail))
    return findings
