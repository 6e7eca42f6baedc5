"""backup and restore at 100,000 turns, beside the same at 10,000."""

import shutil
from pathlib import Path

from benchmarks.filler import Filler
from benchmarks.large_record import FEATURES, TURNS, fill_record
from benchmarks.results import Row, expect, memory_row, time_row
from benchmarks.sandbox import SESSREC, Cost, Sandbox


def _costs(root: Path, repo_count: int) -> tuple[Cost, Cost]:
    """Measure a backup, and a restore into an empty journal that writes every raw.md."""
    box = Sandbox(root)
    repos = fill_record(box, Filler(7), repo_count)
    file = root / "backup"
    backup = box.cost(SESSREC, "backup", file)
    for part in box.data.glob("journal.db*"):
        part.unlink()
    for repo in repos:
        shutil.rmtree(repo / "docs")
    restore = box.cost(SESSREC, "restore", file)
    expect("filed turns", box.count("filings WHERE turn"), repo_count * FEATURES * TURNS)
    expect("notes", len(list(box.home.glob("*/docs/notes/*/raw.md"))), repo_count * FEATURES)
    return backup, restore


def measure(scratch: Path) -> list[Row]:
    small = _costs(scratch / "small", 10)
    large = _costs(scratch / "large", 100)
    rows = []
    for name, few, many in zip(("backup", "restore"), small, large, strict=True):
        title = f"{name}, 100,000 turns"
        rows.append(time_row(title, [many.seconds], "10,000 turns", [few.seconds], 11))
        rows.append(memory_row(f"{title}, peak memory", [many.peak_mib], 200))
    return rows
