"""What a benchmark hands back, and the table that shows it."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


class WorkNotDone(Exception):
    """A timed program failed or left work undone, so its time means nothing."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WorkNotDone(f"{what}: expected {wanted!r}, found {found!r}")


@dataclass(frozen=True)
class Row:
    name: str
    measured: str
    against: str
    ratio: str
    target: str
    met: bool | None  # None for a figure that has no target.


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.5 else f"{seconds * 1e3:.1f} ms"


def time_row(
    name: str, ours: Sequence[float], other: str, theirs: Sequence[float], at_most: float | None
) -> Row:
    ratio = median(ours) / median(theirs)
    against = f"{duration(median(theirs))}, {other}"
    if at_most is None:
        return Row(name, duration(median(ours)), against, f"{ratio:.3f}x", "", None)
    return Row(
        name, duration(median(ours)), against, f"{ratio:.3f}x", f"{at_most:g}x", ratio <= at_most
    )


def memory_row(name: str, peaks_mib: Sequence[float], under: int) -> Row:
    worst = max(peaks_mib)
    return Row(name, f"{worst:.0f} MiB", "", "", f"{under} MiB", worst < under)


def figure_row(name: str, measured: str) -> Row:
    return Row(name, measured, "", "", "", None)


def table(rows: Sequence[Row]) -> str:
    """Markdown, to paste into the docs."""
    lines = [("Benchmark", "sessrec", "Against", "Ratio", "Target", "Result")]
    verdicts = {True: "met", False: "missed", None: ""}
    lines += [(r.name, r.measured, r.against, r.ratio, r.target, verdicts[r.met]) for r in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = [list(map(str.ljust, line, widths)) for line in lines]
    padded.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores,"
        f" load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}; {git};"
        f" sh is {Path('/bin/sh').resolve().name}"
    )
