"""Running each installed hook command for real, and following its event to the journal.

The launcher marks the event as a probe, so the worker notes its arrival and records nothing else.
The user's own hooks are never run, since they could do anything.
"""

import json
import os
import re
import secrets
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sessrec.agents import our_commands
from sessrec.agents.base import Agent
from sessrec.agents.table import AGENTS
from sessrec.base.files import read_text
from sessrec.base.paths import LAUNCHER_NAME, DataFolder
from sessrec.git import setup
from sessrec.hooks.layers import git_hooks, git_scripts, user_level
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.sync.syncing import RepoSync
from sessrec.record.intake import spool
from sessrec.service import recording
from sessrec.service.record import Record

_PATIENCE_SECONDS = 20


class _InstalledHook(NamedTuple):
    layer: str
    event: str
    command: str


@dataclass(frozen=True)
class _Probe:
    hook: _InstalledHook
    token: str
    trouble: str | None


def _git_commands(target: Target, event: str) -> list[str]:
    if git_hooks.uses_config(target):
        key = rf"^hook\.{git_hooks.config_name(event)}\.command$"
        return list(setup.config(target.home.top, key).values())
    slots = git_scripts.slots(target, event)
    if not slots:
        return []
    slot = slots[0]
    commands = []
    for line in map(str.strip, (read_text(slot.path) or "").split("\n")):
        if re.search(rf"^[^#].*{LAUNCHER_NAME}\W+git {event} ", line):
            is_yaml = slot.kind == "lefthook"
            commands.append(json.loads(line.removeprefix("run: ")) if is_yaml else line)
    return commands


def _agent_hooks(target: Target, agent: Agent) -> Iterator[_InstalledHook]:
    file = target.home.top / agent.hook_file
    if agent.name in target.global_layers:
        file = user_level.file_of(agent)
    for entry in json_hooks.entries_in_file(file, agent.layout == "flat"):
        layer = our_commands.launcher_source(entry.command)
        if layer and layer in (*target.layers, *target.global_layers):
            yield _InstalledHook(layer, entry.event, entry.command)


def _installed_hooks(target: Target) -> Iterator[_InstalledHook]:
    """Yield sessrec's own hooks as they stand on disk."""
    for agent in AGENTS.values():
        if agent.layout != "plugin":
            yield from _agent_hooks(target, agent)
    if "git" not in target.layers:
        return
    for event in git_hooks.EVENTS:
        with suppress(OSError, ValueError):
            for command in _git_commands(target, event):
                yield _InstalledHook("git", event, command)


def _fire(target: Target, hook: _InstalledHook) -> _Probe:
    token = secrets.token_hex(8)
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", hook.command],
            cwd=target.home.top,
            env={**os.environ, "SESSREC_PROBE": token},
            input=b"{}",
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return _Probe(hook, token, "it hung")
    return _Probe(hook, token, f"it exited {done.returncode}" if done.returncode else None)


def _fire_all(repo: RepoSync) -> list[_Probe]:
    if not repo.target or not repo.surveyed.listed or repo.failure:
        return []
    return [_fire(repo.target, hook) for hook in _installed_hooks(repo.target)]


def _wait_for_worker(data: DataFolder) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while spool.waiting(data) and not data.stalled.exists() and time.monotonic() < deadline:
        time.sleep(0.05)


def _verdict(
    repo: RepoSync, layer: str, probes: list[_Probe], arrived: dict[str, str | None]
) -> Finding:
    known = repo.surveyed.known
    lost = []
    for fired in probes:
        if fired.trouble:
            lost.append(f"{fired.hook.event} ({fired.trouble})")
        elif known is None or arrived.get(fired.token) != known.id:
            lost.append(fired.hook.event)
    if not lost:
        return Finding(layer, "ok", f"probe: all {len(probes)} hooks reached the journal")
    fix = repo.plan.scope.sync("--force") if repo.plan else "sessrec sync"
    if spool.is_disabled():
        fix = "unset SESSREC_DISABLE"
    return Finding(layer, "broken", f"probe: never reached the journal: {', '.join(lost)}", fix)


def _verdicts(
    repo: RepoSync, probes: list[_Probe], arrived: dict[str, str | None]
) -> list[Finding]:
    by_layer: dict[str, list[_Probe]] = {}
    for fired in probes:
        by_layer.setdefault(fired.hook.layer, []).append(fired)
    return [_verdict(repo, layer, its_probes, arrived) for layer, its_probes in by_layer.items()]


def probe(record: Record, repos: Sequence[RepoSync]) -> list[list[Finding]]:
    """Fire each repo's hooks, and return a list of findings for each repo, in order."""
    recording.wait_for_other_writers(record)  # Behind an import, every probe would seem lost.
    by_repo = list(map(_fire_all, repos))
    _wait_for_worker(record.data)
    tokens = []
    for probes in by_repo:
        tokens += [fired.token for fired in probes]
    arrived = recording.take_probes(record, tokens)
    return [_verdicts(repo, probes, arrived) for repo, probes in zip(repos, by_repo, strict=True)]
