"""`import` of one long transcript, beside agentsview and claude-code-log."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.history import History, generate
from benchmarks.results import Row, memory_row, time_row
from benchmarks.sandbox import PEERS, SESSREC, Cost, Sandbox

ROUNDS = 7
SMALL_MB, LARGE_MB = 50, 500


def _sessrec(history: History) -> Cost:
    box, session = history.box, history.session
    box.run([SESSREC, "add", session.repo])
    cost = box.cost(SESSREC, "import")
    history.expect_recorded()
    box.run([SESSREC, "uninstall"])
    shutil.rmtree(box.data)
    shutil.rmtree(session.repo / "docs")
    return cost


def _agentsview(history: History) -> float:
    seconds = history.box.cost(PEERS / "agentsview", "sync").seconds
    data = history.box.home / ".agentsview"
    with closing(sqlite3.connect(data / "sessions.db")) as db:
        messages = db.execute("SELECT content FROM messages")
        history.expect_all_in("agentsview's database", (text for (text,) in messages))
    shutil.rmtree(data)
    return seconds


def _claude_code_log(history: History) -> float:
    markdown = history.box.root / "log.md"
    # Its cache only helps a second conversion, and costs time in the first.
    options = ("--format", "md", "--no-cache", "--output", markdown)
    cost = history.box.cost(PEERS / "claude-code-log", history.session.transcript, *options)
    with open(markdown) as lines:
        history.expect_all_in("claude-code-log's Markdown", lines)
    markdown.unlink()
    return cost.seconds


def measure(scratch: Path) -> list[Row]:
    tiny = generate(Sandbox(scratch / "warm-up"), 1)
    for warm_up in (_sessrec, _agentsview, _claude_code_log):
        warm_up(tiny)
    small = generate(Sandbox(scratch / "small"), SMALL_MB)
    large = generate(Sandbox(scratch / "large"), LARGE_MB)
    print(f"{SMALL_MB} MB: {small.turns} turns, {small.commands} commands, {small.commits} commits")
    small_costs, large_costs, agentsview, claude_code_log = [], [], [], []
    for number in range(ROUNDS):
        agentsview.append(_agentsview(small))
        small_costs.append(_sessrec(small))
        claude_code_log.append(_claude_code_log(small))
        if number % 3 == 0:
            large_costs.append(_sessrec(large))
    small_name, large_name = f"Import {SMALL_MB} MB", f"Import {LARGE_MB} MB"
    small_times = [cost.seconds for cost in small_costs]
    large_times = [cost.seconds for cost in large_costs]
    return [
        time_row(small_name, small_times, "`agentsview sync`", agentsview, 0.6),
        time_row(small_name, small_times, "`claude-code-log`", claude_code_log, 0.25),
        memory_row(f"{small_name}, peak memory", [cost.peak_mib for cost in small_costs], 100),
        time_row(large_name, large_times, f"{SMALL_MB} MB", small_times, 11),
        memory_row(f"{large_name}, peak memory", [cost.peak_mib for cost in large_costs], 150),
    ]
