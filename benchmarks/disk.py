"""The disk that a thousand turns take, recorded as in real use: by hooks and a transcript."""

from pathlib import Path

from benchmarks import processes, turns
from benchmarks.filler import Filler
from benchmarks.results import Row, expect, figure_row
from benchmarks.sandbox import SESSREC, Sandbox, claude_hooks
from benchmarks.session import BRANCH, Session

TURNS = 1000
_TURNS_TO_A_COMMIT = 7


def _size(folder: Path, but_for: Path | None = None) -> str:
    files = [file for file in folder.rglob("*") if file.is_file() and but_for not in file.parents]
    blocks = sum(file.stat().st_blocks for file in files)
    return f"{blocks * 512 / 2**20:.1f} MiB"


def measure(scratch: Path) -> list[Row]:
    box, filler = Sandbox(scratch), Filler(seed=1)
    repo = box.new_repo("project", BRANCH)
    box.run([SESSREC, "add", repo])
    session, commands = Session(filler, box.home, repo), claude_hooks(repo)
    for number in range(TURNS):
        turn = turns.random_turn(filler, repo)
        session.append(turn)
        for event, payload in session.payloads(turn):
            box.run(commands[event], repo, payload)
        if number % _TURNS_TO_A_COMMIT == 0:
            box.commit(repo, f"Rework {filler.path()}")
    processes.wait_for_orphans()
    box.run([SESSREC, "search", "Rework"], repo)  # Finishes the index.
    expect("turns", box.count("turns"), TURNS)
    name = f"Disk for {TURNS:,} turns"
    return [
        figure_row(f"{name}, the data folder", _size(box.data, but_for=box.data / "notes")),
        figure_row(f"{name}, the notes", _size(session.notes.parent)),
    ]
