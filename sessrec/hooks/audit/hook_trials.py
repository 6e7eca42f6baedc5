"""Running each hook that a repo's profile wants, as its agent or git would, in a copy."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.table import AGENTS
from sessrec.base.files import read_text
from sessrec.base.paths import abbreviate, real
from sessrec.base.text import decode, first_few
from sessrec.config import projects
from sessrec.config.models import Hook
from sessrec.git import tracking
from sessrec.hooks import scopes
from sessrec.hooks.audit import hook_health, hook_list, sample_events
from sessrec.hooks.audit.hook_list import ListedHook
from sessrec.hooks.audit.sample_events import Invocation
from sessrec.hooks.audit.throwaway import Copy
from sessrec.hooks.layers import ported
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding, obstacle_findings
from sessrec.hooks.planner.formats.json_hooks import ported_key
from sessrec.views.results import internal

_PATIENCE_SECONDS = 60  # For a hook that has no `timeout`.
_NOT_INSTALLED = "it is not installed. Run: sessrec sync"


@dataclass(frozen=True)
class Trial:
    id: str
    source: str
    event: str
    command: str
    folder: str  # From the repo's top.
    outcome: str | None = None  # As the runner notes it. None if the hook was not started.
    exit_code: int | None = None  # None if it was not started, or had to be stopped.
    output: str = ""
    seconds: float = 0
    problem: str | None = None


@dataclass(frozen=True)
class RepoTrials:
    name: str
    runs: list[Trial]
    findings: list[Finding]  # What the audit has against the repo's ported hooks.
    notes: list[str]
    path: Path = internal()

    @property
    def is_ok(self) -> bool:
        return not self.findings and not any(run.problem for run in self.runs)


@dataclass(frozen=True)
class HookTrials:
    repos: list[RepoTrials]
    ok: bool


class _Wanted(NamedTuple):
    """One of the profile's hooks, for one agent or for git."""

    source: str
    event: str  # As that source names it.
    hook: Hook


class _Ending(NamedTuple):
    exit_code: int | None
    output: str
    seconds: float


# --- One run. ---


def _environment(invocation: Invocation, folder: Path, notes: Path) -> dict[str, str]:
    """Return a hook's variables. Those of an agent that started us would name the real repo."""
    inherited = {key: value for key, value in os.environ.items() if "_PROJECT_DIR" not in key}
    # Neither the run nor a commit that the hook makes is to be on record.
    off_the_record = {"SESSREC_RUNS": str(notes), "SESSREC_DISABLE": "1"}
    place = {"PWD": str(folder), "OLDPWD": str(folder)}
    return inherited | off_the_record | place | invocation.variables


def _run(invocation: Invocation, folder: Path, notes: Path, limit: float) -> _Ending:
    start = time.perf_counter()
    # Into a file, since a child that a hook leaves running would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            invocation.words,
            cwd=folder,
            env=_environment(invocation, folder, notes),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(invocation.payload.encode(), limit)
            exit_code = process.poll()
        finally:
            # Whatever the hook left running would change the next hook's copy.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        seconds = round(time.perf_counter() - start, 3)
        output.seek(0)
        return _Ending(exit_code, decode(output.read()).strip(), seconds)


def _outcome(hook: Hook, ending: _Ending, notes: Path) -> str:
    """Return how a run went, by the runner's note. Hooks that it set off leave notes too."""
    if ending.exit_code is None:
        return "timeout"
    for start in sorted(notes.glob("*.start"), key=os.path.getmtime):
        if f"id={hook.id}" in (read_text(start) or "").splitlines():
            return (read_text(start.with_suffix(".end")) or "").strip() or "stopped"
    return "failed"


def _own_timeout(hook: Hook, source: str) -> float | None:
    """Return the seconds that a hook allows itself, if it says."""
    return None if source == "git" else ported.Port(AGENTS[source], hook).seconds


def _time_limit(timeout: float | None, installed: ListedHook) -> float:
    """Return the seconds after which the agent would give up on this entry."""
    if timeout is None or installed.entry is None:
        return _PATIENCE_SECONDS
    agent = AGENTS[installed.source]
    in_entry = installed.entry.handler.get(agent.timeout_key)
    return in_entry / agent.timeouts_per_second if isinstance(in_entry, int | float) else timeout


def _problem(outcome: str, exit_code: int | None, timeout: float | None) -> str | None:
    if outcome in ("passed", "skipped"):
        return None
    if outcome == "refused":
        return "it refused a harmless event"
    if outcome == "timeout" and timeout:
        return f"it took longer than its timeout of {timeout:g} s"
    if outcome == "timeout":
        return "it did not end, and was stopped"
    if outcome == "stopped":
        return "it was stopped before it ended"
    return f"it exited {exit_code}" if exit_code else "it failed"


# --- One repo. ---


def _wanted(target: Target) -> Iterator[_Wanted]:
    for agent in AGENTS.values():
        for port in ported.ports(target, agent):
            yield _Wanted(agent.name, port.entry(target.data).event, port.hook)
    for hook in target.hooks_for("git"):
        yield _Wanted("git", hook.event, hook)


def _folders(target: Target, wanted: _Wanted) -> list[str]:
    """Return the top and one subfolder to try a hook from, preferring one of its projects.

    Git runs hooks only from the top.
    """
    if wanted.source == "git":
        return ["."]
    top = target.home.top
    names = projects.on_disk(top, wanted.hook.projects or ["*"]) - {".git"}
    inside = [name for name in names if real(top / name) == top / name]
    own = [name for name in inside if not (top / name / ".git").exists()]
    visible_first = sorted(own, key=lambda name: (name.startswith("."), name))
    unignored = (name for name in visible_first if not tracking.is_ignored(top, name))
    return [".", next(unignored, visible_first[0])] if own else ["."]


def _sample_file(hook: Hook, top: Path) -> Path | None:
    """Return a file of the checkout that is among the hook's `files`, if there is one."""
    for twin in hook.twins:
        names = scopes.matching(twin.files, tracking.matching(top, "**")) if twin.files else []
        for name in names:
            if scopes.has_one_of({"projects": twin.projects, "files": twin.files}, [name]):
                return top / name
    return None


class _Bench:
    """Tries the hooks of one repo."""

    def __init__(self, target: Target, findings: list[Finding], scratch: Path) -> None:
        self._target = target
        self._findings = findings
        self._scratch = scratch
        self.notes: list[str] = []

    @cached_property
    def _copy(self) -> Copy:
        folder = self._scratch / "copy"
        folder.mkdir()
        copy = Copy(self._target.home, folder)
        if copy.left_out:
            names = first_few([abbreviate(path) for path in copy.left_out], 3)
            self.notes.append(f"too large to copy, so the hooks did not see: {names}")
        return copy

    def _found_from(self, source: str, folder: str) -> list[ListedHook]:
        if source == "git":
            return list(hook_list.of_git(self._target))
        place = self._target.home.top / folder
        return list(hook_list.of_agent(self._target, AGENTS[source], place))

    def _installed(self, wanted: _Wanted, folder: str) -> ListedHook | None:
        found = self._found_from(wanted.source, folder)
        own = [each for each in found if each.id == wanted.hook.id]
        return max(own, key=lambda each: each.is_current, default=None)

    def _why_not_tried(self, wanted: _Wanted) -> str | None:
        """Say why a hook is left out, if that is no fault."""
        if wanted.hook.type != "command":
            return "it is no command"
        if wanted.source == "git" or self._installed(wanted, "."):
            return None
        agent = AGENTS[wanted.source]
        written = ported_key(ported.Port(agent, wanted.hook).as_written())
        found = self._found_from(wanted.source, ".")
        if any(each.entry and ported_key(each.entry) == written for each in found):
            return "the repo has it as its own"
        if not self._findings and not agent.is_on_this_machine():
            return f"{agent.title} is not on this machine"
        return None

    def _why_absent(self, wanted: _Wanted) -> str:
        if self._installed(wanted, "."):
            title = AGENTS[wanted.source].title
            remedy = f'Add "{wanted.source}" to `layers` in [global]'
            return f"{title} does not find it when started here. {remedy}"
        found = self._found_from(wanted.source, ".")
        of_event = [each for each in found if each.event == wanted.event]
        if any(each.id is None and not each.is_current for each in of_event):
            return hook_list.OUT_OF_DATE
        return _NOT_INSTALLED

    def _obstacle(self, installed: ListedHook) -> str | None:
        """Return the audit's reason why the agent won't run this entry, if it has one."""
        if installed.source == "git":
            return None
        reported = {finding.detail for finding in self._findings}
        for folder in (self._target.home.top, None):
            obstacles = AGENTS[installed.source].obstacles(installed.file, folder)
            for finding in obstacle_findings("hooks", obstacles, folder):
                if finding.detail in reported:
                    return finding.detail
        return None

    def _start(self, trial: Trial, hook: Hook, installed: ListedHook) -> Trial:
        self._copy.reset()
        folder = self._copy.top / trial.folder
        notes = Path(tempfile.mkdtemp(dir=self._scratch))
        file = _sample_file(hook, self._copy.top)
        if trial.source == "git":
            invocation = sample_events.for_git(installed, notes, has_files=file is not None)
        else:
            invocation = sample_events.for_agent(installed, hook.matcher, folder, notes, file)
        timeout = _own_timeout(hook, trial.source)
        ending = _run(invocation, folder, notes, _time_limit(timeout, installed))
        outcome = _outcome(hook, ending, notes)
        problem = _problem(outcome, ending.exit_code, timeout)
        if file and outcome == "refused":
            problem = None  # It may be there to guard just those files.
        return replace(
            trial,
            outcome=outcome,
            exit_code=ending.exit_code,
            output=ending.output,
            seconds=ending.seconds,
            problem=problem or self._obstacle(installed) or installed.problem,
        )

    def _try(self, wanted: _Wanted, folder: str) -> Trial:
        hook = wanted.hook
        trial = Trial(hook.id, wanted.source, wanted.event, hook_list.command_of(hook), folder)
        installed = self._installed(wanted, folder)
        if installed is None:
            return replace(trial, problem=self._why_absent(wanted))
        # Another release's runner might put the run on record.
        if not installed.is_current or any(each.layer == "launcher" for each in self._findings):
            return replace(trial, problem=hook_list.OUT_OF_DATE)
        return self._start(trial, hook, installed)

    def runs(self) -> Iterator[Trial]:
        self.notes += [note.detail for note in hook_health.of_hooks_that_are_off(self._target)]
        for wanted in _wanted(self._target):
            if self._target.why_off(wanted.hook):
                continue
            reason = self._why_not_tried(wanted)
            if reason:
                self.notes.append(f"{wanted.hook.id} is not tried in {wanted.source}: {reason}")
                continue
            for folder in _folders(self._target, wanted):
                yield self._try(wanted, folder)


def of_repo(target: Target, findings: list[Finding]) -> RepoTrials:
    """Try a repo's hooks. `findings` are the audit's, about them and about the runner."""
    with tempfile.TemporaryDirectory(prefix="sessrec-", ignore_cleanup_errors=True) as scratch:
        bench = _Bench(target, findings, real(scratch))
        runs = list(bench.runs())
    return RepoTrials(target.name, runs, findings, bench.notes, target.home.top)
