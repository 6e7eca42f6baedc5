"""`import` of long transcripts and of real histories, beside agentsview and claude-code-log."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks import turns
from benchmarks.history import History, generate
from benchmarks.real_history import RealHistory
from benchmarks.results import Row, expect, memory_row, time_row
from benchmarks.sandbox import PEERS, SESSREC, Cost, Sandbox

ROUNDS = 5
SMALL_MB, LARGE_MB = 50, 500


def timed_import(history: History) -> Cost:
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
    for warm_up in (timed_import, _agentsview, _claude_code_log):
        warm_up(tiny)
    small = generate(Sandbox(scratch / "small"), SMALL_MB)
    large = generate(Sandbox(scratch / "large"), LARGE_MB)
    print(f"{SMALL_MB} MB: {small.turns} turns, {small.commands} commands, {small.commits} commits")
    small_costs, large_costs, agentsview, claude_code_log = [], [], [], []
    for number in range(ROUNDS):
        agentsview.append(_agentsview(small))
        small_costs.append(timed_import(small))
        claude_code_log.append(_claude_code_log(small))
        if number % 2 == 0:
            large_costs.append(timed_import(large))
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


def measure_small_records(scratch: Path) -> list[Row]:
    history = generate(Sandbox(scratch), SMALL_MB, turns.small_turn)
    print(f"Small records: {history.turns} turns, {history.commits} commits")
    rounds = [(timed_import(history).seconds, _agentsview(history)) for _ in range(ROUNDS)]
    ours, theirs = zip(*rounds, strict=True)
    name = f"Import {SMALL_MB} MB of small records"
    return [time_row(name, ours, "`agentsview sync`", theirs, 0.8)]


def _real_round(box: Sandbox, repo: Path, transcripts: Path) -> tuple[float, float]:
    box.run([SESSREC, "add", repo])
    ours = box.cost(SESSREC, "import", transcripts, "--repo", repo).seconds
    expect("any linked commit", box.count("commits WHERE turn IS NOT NULL") > 0, True)
    notes = list(box.data.glob("notes/*/*/raw.md"))
    expect("any raw.md", bool(notes), True)
    sessions = box.count("sessions")
    box.run([SESSREC, "uninstall"])
    shutil.rmtree(box.data)
    shutil.rmtree(repo / "docs/notes", ignore_errors=True)  # Some builds forbid links there.

    theirs = box.cost(PEERS / "agentsview", "sync").seconds
    data = box.home / ".agentsview"
    with closing(sqlite3.connect(data / "sessions.db")) as db:
        [(its_sessions,)] = db.execute("SELECT count(*) FROM sessions")
    expect("agentsview read nine sessions in ten", its_sessions >= 0.9 * sessions, True)
    shutil.rmtree(data)
    return ours, theirs


def measure_real(sources: list[Path], scratch: Path) -> list[Row]:
    """Time each history, and all of them together, for which the target is."""
    rows = []
    rounds_of_each = []
    for position, source in enumerate(sources):
        box, history = Sandbox(scratch / str(position)), RealHistory(source)
        repo, transcripts = history.lay_out(box)
        _real_round(box, repo, transcripts)  # Untimed: warms the caches.
        rounds_of_each.append([_real_round(box, repo, transcripts) for _ in range(ROUNDS)])
        ours, theirs = zip(*rounds_of_each[-1], strict=True)
        rows.append(time_row(f"Import {source.name}", ours, "`agentsview sync`", theirs, None))
    by_round = list(zip(*rounds_of_each, strict=True))
    our_totals = [sum(ours for ours, _ in each) for each in by_round]
    their_totals = [sum(theirs for _, theirs in each) for each in by_round]
    together = time_row("Import real histories", our_totals, "`agentsview sync`", their_totals, 1)
    return [*rows, together]
