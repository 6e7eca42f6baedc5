"""Every installed hook beside the start-up of a plain Python hook."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import processes, turns
from benchmarks.filler import Filler
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import CLAUDE_SETTINGS, GIT_EVENTS, SESSREC, Command, Sandbox, claude_hooks
from benchmarks.session import BRANCH, Session
from sessrec.hooks.planner.formats import json_hooks

ROUNDS = 11
BASELINE = (sys.executable, "-c", "import json, pathlib, subprocess, datetime")
_CLOCK_TICK_NS = 10_000_000  # A file's time can be this far behind the clock.
_CONFIG = """
[profiles.everything]
extends = "all-agents"
layers = ["memory"]
[memory]
backend = "digest"
"""
_OTHER_HOOKS = (
    ("codex", ".codex/hooks.json", "Stop"),
    ("gemini", ".gemini/settings.json", "AfterAgent"),
    ("copilot", ".github/hooks/sessrec.json", "agentStop"),
    ("cursor", ".cursor/hooks.json", "stop"),
    ("memory", CLAUDE_SETTINGS, "Stop"),
    ("memory", CLAUDE_SETTINGS, "SessionStart"),
)


class Firing(NamedTuple):
    event: str
    command: Command
    stdin: bytes = b""


def _agent_firings(box: Sandbox, session: Session) -> Iterator[Firing]:
    """A turn with every event in it. Writes no transcript, which could cover for a lost hook."""
    filler, commands = session.filler, claude_hooks(session.repo)
    edit, failure = turns.edit(filler, session.repo), turns.failing_command(filler)
    turn = turns.turn_of(filler, [edit, failure])
    report, outage = f"Report {filler.uuid()}. {filler.prose(8)}", f"Outage {filler.uuid()}"
    subagent = {"agent_id": filler.identifier("agent"), "agent_type": "Explore"}
    payloads = [
        session.payload("SessionStart", turn, source="resume"),
        *session.payloads(turn),
        session.payload("SubagentStop", turn, **subagent, last_assistant_message=report),
        session.payload("StopFailure", turn, error="server_error", last_assistant_message=outage),
        session.payload("SessionEnd", turn, reason="prompt_input_exit"),
    ]
    expect("events with a payload", {event for event, _ in payloads}, set(commands))
    for event, payload in payloads:
        start = time.time_ns() - _CLOCK_TICK_NS
        yield Firing(event, commands[event], payload)
        if event.startswith("Session"):  # These leave no row in `events`.
            expect(f"{event} fired", box.count("fired WHERE layer = 'claude' AND at > ?", start), 1)
    for text in (turn.prompt, turn.reply, report, outage):
        expect(f"events saying {text[:20]!r}", box.count("events WHERE text = ?", text), 1)
    for call in turn.calls:
        expect(f"events for a call of {call.tool}", box.count("events WHERE key = ?", call.id), 1)


def _git_firings(box: Sandbox, repo: Path) -> Iterator[Firing]:
    """Each hook after the real operation that would have run it."""
    hook = {event: box.git_hook(repo, event) for event in GIT_EVENTS}
    hooked = "commits WHERE sha = ? AND hooked"  # Not merely caught up from the reflog.

    commit = box.commit(repo, "Change a line")
    yield Firing("post-commit", hook["post-commit"])
    expect("commits from post-commit", box.count(hooked, commit), 1)

    box.git(repo, "commit", "--quiet", "--amend", "--message", "Change one line")
    amended, start = box.git(repo, "rev-parse", "HEAD"), time.time_ns() - _CLOCK_TICK_NS
    yield Firing("post-rewrite", [*hook["post-rewrite"], "amend"], f"{commit} {amended}\n".encode())
    expect("post-rewrite fired", box.count("fired WHERE layer = 'git' AND at > ?", start), 1)
    expect("rewrites", box.count("rewrites WHERE old = ? AND new = ?", commit, amended), 1)

    box.git(repo, "checkout", "--quiet", "main")
    box.git(repo, "merge", "--quiet", "--no-ff", "--no-edit", BRANCH)
    yield Firing("post-merge", [*hook["post-merge"], "0"])
    expect("commits from post-merge", box.count(hooked, box.git(repo, "rev-parse", "HEAD")), 1)
    box.git(repo, "checkout", "--quiet", BRANCH)


def _other_firings(box: Sandbox, repo: Path) -> Iterator[Firing]:
    """Each other layer's dearest hooks: those that start a process in the background."""
    payload = json.dumps(dict.fromkeys(("session_id", "conversation_id"), "s") | {"cwd": str(repo)})
    for layer, file, event in _OTHER_HOOKS:
        entries = json_hooks.entries((repo / file).read_text(), layer in ("copilot", "cursor"))
        [command] = [e.command for e in entries if f" {layer} {event} " in e.command]
        start = time.time_ns() - _CLOCK_TICK_NS
        yield Firing(f"{layer} {event}", ["/bin/sh", "-c", command], payload.encode())
        expect(f"{layer} fired", box.count("fired WHERE layer = ? AND at > ?", layer, start), 1)


def _plugin_firings(box: Sandbox, repo: Path) -> Iterator[Firing]:
    """What a plugin runs at a turn's end, without the host's own cost of starting a process."""
    payload = json.dumps({"session": "s", "cwd": str(repo)}).encode()
    for layer in ("opencode", "amp"):
        start = time.time_ns() - _CLOCK_TICK_NS
        yield Firing(f"{layer} stop", [box.data / "sessrec-hook", layer, "stop"], payload)
        expect(f"{layer} fired", box.count("fired WHERE layer = ? AND at > ?", layer, start), 1)


def _round(box: Sandbox, session: Session) -> Iterator[Firing]:
    yield from _agent_firings(box, session)
    yield from _git_firings(box, session.repo)
    yield from _other_firings(box, session.repo)
    yield from _plugin_firings(box, session.repo)


def measure(scratch: Path) -> list[Row]:
    box = Sandbox(scratch)
    repo = box.new_repo("project", BRANCH)
    (config := box.home / ".config/sessrec/sessrec.toml").parent.mkdir(parents=True)
    config.write_text(_CONFIG)
    box.run([SESSREC, "add", repo, "--profile", "everything"])
    session = Session(Filler(seed=1), box.home, repo)
    ours, baseline = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for _ in range(ROUNDS):
        for event, command, stdin in _round(box, session):
            box.run(BASELINE, repo)  # Untimed: the first process after a pause is slow.
            baseline[event].append(box.run(BASELINE, repo).seconds)
            ours[event].append(box.run(command, repo, stdin).seconds)
            # No worker is left to slow the next baseline, and each waking hook starts a new one.
            processes.wait_for_orphans()
    return [time_row(f"{e} hook", ours[e], "Python start-up", baseline[e], 0.2) for e in ours]
