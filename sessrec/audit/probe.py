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

from sessrec.agents import AGENTS
from sessrec.base.files import read_text
from sessrec.base.paths import LAUNCHER_NAME
from sessrec.drain import Record
from sessrec.git import setup
from sessrec.layers import git_hooks, git_owners, user_level
from sessrec.layers.target import Target
from sessrec.planner.findings import Finding
from sessrec.planner.formats import json_hooks
from sessrec.planner.formats.base import Unparsable
from sessrec.record import spool
from sessrec.record.journal import rows
from sessrec.sync.syncing import RepoSync

_PATIENCE_SECONDS = 20


@dataclass
class _Probe:
    outcome: RepoSync
    layer: str
    event: str
    token: str
    trouble: str | None


def _git_commands(target: Target, event: str) -> list[str]:
    if setup.version() >= git_hooks.CONFIG_HOOKS_SINCE:
        return list(
            setup.config(
                target.home.top, rf"^hook\.{git_hooks.config_name(event)}\.command$"
            ).values()
        )
    place = git_owners.places(target, event)[0]
    lines = [line.strip() for line in (read_text(place.path) or "").split("\n")]
    ours = [one for one in lines if re.search(rf"^[^#].*{LAUNCHER_NAME}\W+git {event} ", one)]
    if place.kind == "lefthook":
        return [json.loads(line.removeprefix("run: ")) for line in ours]
    return ours


def _commands(target: Target) -> Iterator[tuple[str, str, str]]:
    """The layer, event and command of each of our hooks, as they stand on disk."""
    everywhere = target.listed.global_layers if target.listed else ()
    for agent in (one for one in AGENTS.values() if one.layout != "plugin"):
        file = (
            user_level.file_of(agent)
            if agent.name in everywhere
            else target.home.top / agent.hook_file
        )
        with suppress(Unparsable, OSError):
            for entry in json_hooks.entries(read_text(file) or "", agent.layout == "flat"):
                layer = json_hooks.launcher_source(entry.command)
                if layer and layer in (*target.layers, *everywhere):
                    yield layer, entry.event, entry.command
    for event in git_hooks.EVENTS if "git" in target.layers else ():
        with suppress(OSError, ValueError):
            yield from (("git", event, command) for command in _git_commands(target, event))


def _fire(target: Target, command: str, token: str) -> str | None:
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=target.home.top,
            env={**os.environ, "SESSREC_PROBE": token},
            input=b"{}",
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "it hung"
    return f"it exited {done.returncode}" if done.returncode else None


def _wait_for_worker(record: Record) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (
        spool.waiting(record.data)
        and not record.data.stalled.exists()
        and time.monotonic() < deadline
    ):
        time.sleep(0.05)


def probe(record: Record, outcomes: Sequence[RepoSync]) -> dict[int, list[Finding]]:
    """Findings by the position of their repo in `outcomes`."""
    probes = [
        _Probe(
            outcome,
            layer,
            event,
            token := secrets.token_hex(8),
            _fire(outcome.target, command, token),
        )
        for outcome in outcomes
        if outcome.target and outcome.subject.listed and not outcome.failure
        for layer, event, command in _commands(outcome.target)
    ]
    _wait_for_worker(record)
    arrived = {row["token"]: row["repo"] for row in rows(record.db, "SELECT * FROM probes")}
    with record.exclusive():
        record.drain()  # Whatever the launcher's own worker didn't take.
        record.db.executemany(
            "DELETE FROM probes WHERE token = ?", [(one.token,) for one in probes]
        )
    findings: dict[int, list[Finding]] = {}
    for number, outcome in enumerate(outcomes):
        own = [one for one in probes if one.outcome is outcome]
        known = outcome.subject.known
        for layer in dict.fromkeys(one.layer for one in own):
            fired = [one for one in own if one.layer == layer]
            lost = [
                one
                for one in fired
                if one.trouble or not known or arrived.get(one.token) != known.id
            ]
            findings.setdefault(number, []).append(_verdict(outcome, layer, fired, lost))
    return findings


def _verdict(outcome: RepoSync, layer: str, fired: list[_Probe], lost: list[_Probe]) -> Finding:
    if not lost:
        return Finding(layer, "ok", f"probe: all {len(fired)} hooks reached the journal")
    events = ", ".join(one.event + (f" ({one.trouble})" if one.trouble else "") for one in lost)
    fix = outcome.plan.scope.sync("--force") if outcome.plan else "sessrec sync"
    if spool.is_disabled():
        fix = "unset SESSREC_DISABLE"
    return Finding(layer, "broken", f"probe: never reached the journal: {events}", fix)
