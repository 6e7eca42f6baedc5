"""Recording a turn in a long session, beside the same turn in a new one."""

import os
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import processes, turns
from benchmarks.filler import Filler
from benchmarks.history import History, generate, tags_in
from benchmarks.hooks import BASELINE
from benchmarks.results import Row, duration, expect, figure_row, time_row
from benchmarks.sandbox import SESSREC, Sandbox, claude_hooks
from sessrec.base.files import signature

ROUNDS = 21
LONG_MB = 50
_POLL_SECONDS = 0.002


class TurnCost(NamedTuple):
    until_notes: float
    cpu: float
    worker_cpu: float
    baseline_cpu: float


def _ordinary_turn(filler: Filler, repo: Path) -> turns.Turn:
    makers = (turns.search, turns.read, turns.edit, turns.command, turns.edit, turns.command)
    return turns.turn_of(filler, [make(filler, repo) for make in makers])


def _last_change(notes: Path) -> float:
    """When the notes last changed before the worker left."""
    seen, changed_at = None, time.perf_counter()
    while processes.orphans_remain():
        if (now := signature(notes)) != seen:
            seen, changed_at = now, time.perf_counter()
        time.sleep(_POLL_SECONDS)
    return changed_at


def _baseline_cpu(box: Sandbox) -> float:
    box.run(BASELINE)  # The first process after a pause is slow.
    before = processes.cpu_seconds_of_children()
    box.run(BASELINE)
    return processes.cpu_seconds_of_children() - before


def _record(history: History, seed: int) -> TurnCost:
    box, session = history.box, history.session
    turn, commands = _ordinary_turn(Filler(seed), session.repo), claude_hooks(session.repo)
    session.append(turn)
    payloads = list(session.payloads(turn))
    os.sync()
    baseline = _baseline_cpu(box)

    start, cpu_before = time.perf_counter(), processes.cpu_seconds_of_children()
    for event, payload in payloads:
        box.run(commands[event], session.repo, payload)
    after_hooks = processes.cpu_seconds_of_children()  # A process counts once it is waited for.
    until_notes = _last_change(session.notes) - start
    after_worker = processes.cpu_seconds_of_children()

    history.tags |= tags_in((turn.prompt, turn.reply))
    history.turns += 1
    history.commands += sum(call.tool == "Bash" for call in turn.calls)
    history.expect_recorded()
    from_both = box.count("events WHERE text = ? AND seen = 3", turn.prompt)
    expect("prompts seen by both a hook and the transcript", from_both, 1)
    return TurnCost(until_notes, after_worker - cpu_before, after_worker - after_hooks, baseline)


def _session(root: Path, megabytes: int) -> History:
    history = generate(Sandbox(root), megabytes)
    history.box.run([SESSREC, "add", history.session.repo])
    history.box.run([SESSREC, "import"])
    _record(history, seed=0)  # Untimed: a first turn also pays for creating things.
    return history


def measure(scratch: Path) -> list[Row]:
    sessions = _session(scratch / "long", LONG_MB), _session(scratch / "new", 0)
    rounds = [[_record(one, seed) for one in sessions] for seed in range(2, ROUNDS + 2)]
    (long_wall, long_cpu, _, _), (new_wall, new_cpu, worker_cpu, baseline) = (
        zip(*costs, strict=True) for costs in zip(*rounds, strict=True)
    )
    name = f"One more turn at {LONG_MB} MB"
    return [
        time_row(f"{name}, until raw.md", long_wall, "new session", new_wall, 1.2),
        time_row(f"{name}, CPU time", long_cpu, "new session", new_cpu, 1.2),
        time_row("A turn's CPU time, hooks and worker", new_cpu, "Python start-up", baseline, 4.5),
        figure_row("The worker's CPU time for a turn", duration(median(worker_cpu))),
    ]
