"""search, why, blame, log and show on a large journal, beside an empty Typer app."""

import json
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks import processes
from benchmarks.filler import Filler
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import SESSREC, Sandbox

REPOS, FEATURES, TURNS, ROUNDS = 100, 20, 50, 21  # Features in a repo, and turns in a feature.
_EMPTY_APP = "import typer\napp = typer.Typer()\n@app.command()\ndef main(): pass\napp()\n"
_RARE = "zeppelin"
_LINES_IN_AN_EDIT = 10
_LONG_FILE, _ITS_COMMITS, _ITS_TURNS = "long.py", 40, 200


def _new_lines(filler: Filler) -> str:
    return "".join(f"{filler.identifier('name')} = compute()\n" for _ in range(_LINES_IN_AN_EDIT))


def _turn(filler: Filler, repo: Path, prompt: str) -> Iterator[tuple[str, Any]]:
    """A prompt, an edit, a command that fails one time in seven, and a reply."""
    yield "user", prompt
    added = _new_lines(filler)
    edit = {"file_path": f"{repo}/{filler.path()}", "old_string": "pass\n", "new_string": added}
    for tool, given in (("Edit", edit), ("Bash", {"command": filler.command()})):
        key, fails = filler.identifier("toolu"), tool == "Bash" and filler.random.random() < 1 / 7
        output = f"Exit code 1\n{filler.output(5)}" if fails else ""
        yield "assistant", [{"type": "tool_use", "id": key, "name": tool, "input": given}]
        yield (
            "user",
            [{"type": "tool_result", "tool_use_id": key, "content": output, "is_error": fails}],
        )
    yield "assistant", filler.prose(2)


def _write_history(filler: Filler, repo: Path, file: Path) -> None:
    at = time.time() - 90 * 86400
    with open(file, "w") as lines:
        for feature in range(FEATURES):
            common = {"sessionId": filler.uuid(), "cwd": str(repo), "gitBranch": f"feat/f{feature}"}
            for number in range(TURNS):
                prompt = filler.prose(2) + f" {_RARE}" * (feature == number == 0) + " please"
                for kind, content in _turn(filler, repo, prompt):
                    stamp = datetime.fromtimestamp(at := at + 20, UTC).isoformat()
                    message = {"content": content, "stop_reason": "end_turn"}
                    record = {
                        "type": kind,
                        "uuid": filler.uuid(),
                        "timestamp": stamp,
                        "message": message,
                    }
                    print(json.dumps(common | record), file=lines)


def _record_a_long_file(box: Sandbox, repo: Path, filler: Filler) -> None:
    """2,000 lines, written by many turns and committed by hand."""
    box.git(repo, "checkout", "--quiet", "-b", "feat/live")
    for number in range(_ITS_TURNS):
        added = _new_lines(filler)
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
        expect("prompts in the output of blame", done.output.count("Add part"), _ITS_TURNS)
        ours.append(done.seconds)
    return time_row("blame, 2,000 lines", ours, "empty Typer app and `git blame`", baseline, 2)


def fill_record(box: Sandbox, filler: Filler, repo_count: int) -> list[Path]:
    """1,000 turns in each repo."""
    repos = [box.new_repo(f"repo{number}") for number in range(repo_count)]
    box.run([SESSREC, "add", *repos])
    for repo in repos:
        _write_history(filler, repo, box.root / f"{repo.name}.jsonl")
    box.run([SESSREC, "import", *box.root.glob("*.jsonl")])
    expect("turns", box.count("turns"), repo_count * FEATURES * TURNS)
    return repos


def measure(scratch: Path) -> list[Row]:
    box, filler = Sandbox(scratch), Filler(7)
    here = fill_record(box, filler, REPOS)[0]
    _record_a_long_file(box, here, filler)
    processes.wait_for_orphans()
    box.run([SESSREC, "flush"])
    box.run([SESSREC, "search", _RARE], here)  # Builds the index.

    # Each command, and a piece of its output with the number of times that it must occur.
    commands = {
        "search, a rare word, all repos": (["search", _RARE, "--all"], _RARE, 20),
        "search, a word in every prompt": (["search", "please"], "· prompt ·", 20),
        "search, that word, all repos": (["search", "please", "--all"], "· prompt ·", 20),
        "why": (["why", f"{_LONG_FILE}:1001"], "Add part 100", 1),
        "log": (["log"], f" {TURNS} ", FEATURES),
        "log, all repos": (["log", "--all"], " f19 ", REPOS),
        f"show, {TURNS} turns": (["show", "f3"], "please", TURNS),
    }
    (app := scratch / "empty.py").write_text(_EMPTY_APP)
    rows = []
    for name, (words, piece, times) in commands.items():
        ours, empty = [], []
        for _ in range(ROUNDS):
            empty.append(box.run([sys.executable, app]).seconds)
            done = box.run([SESSREC, *words], here)
            expect(f"{piece!r} in the output of {name}", done.output.count(piece), times)
            ours.append(done.seconds)
        rows.append(time_row(name, ours, "empty Typer app", empty, 2))
    return [*rows, _blame_row(box, here, app)]
