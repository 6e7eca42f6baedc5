"""Running each ported hook on a harmless sample event, as its agent or git would."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sessrec.agents import hook_names
from sessrec.agents.facts import Json
from sessrec.agents.table import AGENTS
from sessrec.base.paths import DataFolder, relative
from sessrec.base.text import decode
from sessrec.config import projects
from sessrec.hooks.audit.hook_list import OURS, ListedHook, RepoHooks, list_hooks

_PATIENCE_SECONDS = 60
_SAMPLE = "sessrec-sample"


@dataclass(frozen=True)
class Trial:
    source: str
    event: str
    command: str
    folder: str  # From the repo's top.
    exit_code: int | None  # None if it had to be stopped.
    output: str
    seconds: float
    problem: str | None


@dataclass(frozen=True)
class RepoTrials:
    name: str
    runs: list[Trial]


@dataclass(frozen=True)
class HookTrials:
    repos: list[RepoTrials]

    @property
    def is_ok(self) -> bool:
        return not any(run.problem for repo in self.repos for run in repo.runs)


class _Invocation(NamedTuple):
    words: list[str]
    payload: str
    variables: dict[str, str]


def _sample_call(hook: ListedHook, folder: Path) -> tuple[str, Json]:
    """Return a harmless call of a tool that the hook matches, on a file that does not exist."""
    tools = [*hook_names.TOOLS.get(hook.source, ()), "Bash", "Write", "Edit", "Read"]
    tool = next(
        (name for name in tools if hook_names.matches(hook.matcher, name)), hook.matcher or ""
    )
    file = str(folder / f"{_SAMPLE}.txt")
    if tool == hook_names.PATCH_TOOL:
        return tool, {"command": f"*** Begin Patch\n*** Add File: {file}\n+hello\n*** End Patch"}
    if hook_names.TOOLS.get(hook.source, {}).get(tool, (tool,)) == ("Bash",):
        return tool, {"command": "true"}
    arguments = {"file_path": file, "content": "hello\n", "old_string": "a", "new_string": "b"}
    return tool, arguments | ({"path": file} if hook.source == "copilot" else {})


def _for_agent(hook: ListedHook, folder: Path, scratch: Path) -> _Invocation:
    agent = AGENTS[hook.source]
    transcript = scratch / f"{_SAMPLE}.jsonl"
    transcript.touch()
    payload: Json = {
        "session_id": _SAMPLE,
        "transcript_path": str(transcript),
        "cwd": str(folder),
        "hook_event_name": hook.event,
        "stop_hook_active": False,
    }
    if "tool" in hook.event.lower():
        tool, arguments = _sample_call(hook, folder)
        payload |= {"tool_name": tool, "tool_input": arguments, "tool_response": {}}
        if hook.source == "copilot":
            payload |= {"toolName": tool, "toolArgs": arguments}
    else:
        payload |= {"prompt": "Say hello.", "source": "startup", "message": "Hello."}
    variables = {agent.project_variable: str(folder)} if agent.project_variable else {}
    return _Invocation([agent.shell, "-c", hook.installed], json.dumps(payload), variables)


def _for_git(hook: ListedHook, scratch: Path) -> _Invocation:
    message = scratch / "COMMIT_EDITMSG"
    message.write_text("chore: try the hooks\n")
    arguments = [str(message)] if hook.event.endswith("-msg") else []
    line = hook.installed if '"$@" ||' in hook.installed else f'{hook.installed} "$@"'
    return _Invocation(["/bin/sh", "-c", line, hook.event, *arguments], "", {})


def _problem(exit_code: int | None, output: str) -> str | None:
    if exit_code is None:
        return f"it was stopped after {_PATIENCE_SECONDS} s"
    if exit_code:
        return f"it exited {exit_code}"
    if "sessrec skipped a hook" in output:
        return "it was skipped"
    if any(sign in output for sign in ('"deny"', '"block"', " hook exited ")):
        return "it refused a harmless event, or failed"
    return None


def _run(invocation: _Invocation, folder: Path) -> tuple[int | None, str]:
    # Into a file, since a child that a hook leaves running would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            invocation.words,
            cwd=folder,
            env=os.environ | invocation.variables,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        with suppress(subprocess.TimeoutExpired):
            process.communicate(invocation.payload.encode(), _PATIENCE_SECONDS)
        exit_code = process.poll()
        if exit_code is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        return exit_code, decode(output.read()).strip()


def _try(hook: ListedHook, top: Path, folder: Path, scratch: Path) -> Trial:
    is_gits = hook.source == "git"
    invocation = _for_git(hook, scratch) if is_gits else _for_agent(hook, folder, scratch)
    start = time.perf_counter()
    exit_code, output = _run(invocation, folder)
    seconds = round(time.perf_counter() - start, 3)
    place = relative(folder, top)
    problem = _problem(exit_code, output)
    return Trial(hook.source, hook.event, hook.command, place, exit_code, output, seconds, problem)


def _subfolders(repo: RepoHooks, hook: ListedHook) -> list[Path]:
    """Return at most one subfolder to try a hook from, preferring one of its projects.

    A git hook gets none, since git runs hooks only from the top.
    """
    top = repo.target.home.top
    if hook.source == "git":
        return []
    globs = [glob for own in repo.target.hooks for glob in own.projects if glob in hook.installed]
    folders = sorted(projects.on_disk(top, globs or ["*"]) - {".git"})
    visible_first = sorted(folders, key=lambda name: name.startswith("."))
    return [top / name for name in visible_first[:1]]


def _of_repo(repo: RepoHooks, scratch: Path) -> RepoTrials:
    top = repo.target.home.top
    runs = []
    for hook in repo.hooks:
        if hook.owner not in (None, OURS):
            runs += [_try(hook, top, each, scratch) for each in (top, *_subfolders(repo, hook))]
    return RepoTrials(repo.name, runs)


def try_hooks(data: DataFolder, config_file: Path, names: Sequence[str]) -> HookTrials:
    with tempfile.TemporaryDirectory(prefix=_SAMPLE) as scratch:
        repos = list_hooks(data, config_file, names).repos
        return HookTrials([_of_repo(repo, Path(scratch)) for repo in repos])
