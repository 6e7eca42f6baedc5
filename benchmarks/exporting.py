"""A long feature as a page: writing it, and loading it in a browser beside a short one."""

import os
import shutil
from pathlib import Path
from statistics import median

from benchmarks import turns
from benchmarks.filler import Filler
from benchmarks.results import Row, duration, expect, figure_row
from benchmarks.sandbox import SESSREC, Sandbox
from benchmarks.session import BRANCH, FEATURE, Session

LONG, SHORT, ROUNDS = 2000, 20, 5
_FLAGS = """--headless --disable-gpu --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --dump-dom""".split()


def _export(box: Sandbox, count: int) -> tuple[Path, float]:
    filler, repo = Filler(seed=count), box.new_repo(f"repo{count}", BRANCH)
    session, page = Session(filler, box.home, repo), box.root / f"{count}.html"
    for _ in range(count):
        session.append(turns.random_turn(filler, repo))
    box.run([SESSREC, "add", repo])
    box.run([SESSREC, "import", "--repo", repo])
    command = [str(SESSREC), "export", FEATURE, "--format", "html", "-o", str(page)]
    return page, median(box.run(command, repo).seconds for _ in range(ROUNDS))


def _load(box: Sandbox, browser: str, page: Path, count: int) -> float:
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    # Chromium keeps a socket in TMPDIR, and the sandbox's is too long a path for one.
    done = box.run([browser, *_FLAGS, *as_root, page.as_uri()], TMPDIR="/tmp")
    expect("the count that the page's script shows", f"{count:,} of {count:,}" in done.output, True)
    return done.seconds


def measure(scratch: Path) -> list[Row]:
    box, name = Sandbox(scratch), f"export, {LONG:,} turns"
    (long, seconds), (short, _) = _export(box, LONG), _export(box, SHORT)
    rows = [figure_row(name, f"{duration(seconds)}, {long.stat().st_size / 2**20:.1f} MiB")]
    if browser := shutil.which("chromium") or shutil.which("chromium-browser"):
        pages = ((long, LONG), (short, SHORT))
        loads = [[_load(box, browser, *page) for page in pages] for _ in range(ROUNDS)]
        slow, quick = map(median, zip(*loads, strict=True))
        against, ratio = f"{duration(quick)}, {SHORT} turns", f"{slow / quick:.3f}x"
        rows.append(Row(f"{name}, opened in Chromium", duration(slow), against, ratio, "", None))
    return rows
