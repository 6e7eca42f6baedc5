"""The reading commands and the servers on a large journal, beside an empty Typer app."""

import json
import re
import sys
from pathlib import Path

from benchmarks import processes, serving
from benchmarks.filler import Filler
from benchmarks.large_record import FEATURES, RARE_WORD, TURNS, fill_record, new_lines
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import SESSREC, Sandbox

REPOS, ROUNDS = 100, 11
_EMPTY_APP = "import typer\napp = typer.Typer()\n@app.command()\ndef main(): pass\napp()\n"
_LONG_FILE, _ITS_COMMITS, _ITS_TURNS = "long.py", 40, 200


def _record_a_long_file(box: Sandbox, repo: Path, filler: Filler) -> None:
    """Record a file of 2,000 lines, written by many turns and committed by hand."""
    box.git(repo, "checkout", "--quiet", "-b", "feat/live")
    for number in range(_ITS_TURNS):
        added = new_lines(filler)
        with open(repo / _LONG_FILE, "a") as file:
            file.write(added)
        prompt = {"prompt": f"Add part {number}"}
        edit = {"path": _LONG_FILE, "old": "", "new": added}
        for event, fields in (("prompt", prompt), ("edit", edit)):
            payload = json.dumps({"session": "s", "cwd": str(repo), **fields}).encode()
            box.run([box.data / "sessrec-hook", "generic", event], repo, payload)
        if (number + 1) % (_ITS_TURNS // _ITS_COMMITS) == 0:
            box.git(repo, "add", _LONG_FILE)
            box.git(repo, "commit", "--quiet", "-m", f"Up to part {number}")


def _blame_row(box: Sandbox, repo: Path, empty_app: Path) -> Row:
    ours, baseline = [], []
    for _ in range(ROUNDS):
        empty = box.run([sys.executable, empty_app]).seconds
        baseline.append(empty + box.run(["git", "blame", _LONG_FILE], repo).seconds)
        done = box.run([SESSREC, "blame", _LONG_FILE], repo)
        prompts = set(re.findall(r"Add part \d+", done.output))  # A later turn may quote one again.
        expect("prompts in the output of blame", len(prompts), _ITS_TURNS)
        ours.append(done.seconds)
    return time_row("blame, 2,000 lines", ours, "empty Typer app and `git blame`", baseline, 2)


def _rows(box: Sandbox, here: Path, filler: Filler) -> list[Row]:
    # Each command, and a piece of its output with the number of times that it must occur.
    commands = {
        "search, a rare word, all repos": (["search", RARE_WORD, "--all"], RARE_WORD, 20),
        "search, a word in every prompt": (["search", "please"], "· prompt ·", 20),
        "search, that word, all repos": (["search", "please", "--all"], "· prompt ·", 20),
        "why": (["why", f"{_LONG_FILE}:1001"], "Add part 100", 1),
        "log": (["log"], f" {TURNS} ", FEATURES),
        "log, all repos": (["log", "--all"], " f19 ", REPOS),
        f"show, {TURNS} turns": (["show", "f3"], "please", TURNS),
        "timeline, a week of all repos": (["timeline"], "(repo0, `live`; 200 turns", 1),
    }
    app = box.root / "empty.py"
    app.write_text(_EMPTY_APP)
    rows = []
    for name, (words, piece, times) in commands.items():
        ours, empty = [], []
        for _ in range(ROUNDS):
            empty.append(box.run([sys.executable, app]).seconds)
            done = box.run([SESSREC, *words], here)
            expect(f"{piece!r} in the output of {name}", done.output.count(piece), times)
            ours.append(done.seconds)
        rows.append(time_row(name, ours, "empty Typer app", empty, 2))
    return [*rows, _blame_row(box, here, app), *serving.measure(box, here, filler, app)]


def measure(scratch: Path) -> list[Row]:
    box, filler = Sandbox(scratch), Filler(7)
    here = fill_record(box, filler, REPOS)[0]
    _record_a_long_file(box, here, filler)
    processes.wait_for_orphans()
    box.run([SESSREC, "flush"])
    box.run([SESSREC, "search", RARE_WORD], here)  # Builds the index.
    box.run([SESSREC, "cost", "--all"])  # Prices the turns.
    return _rows(box, here, filler)
