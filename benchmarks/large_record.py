"""A year of made-up work in many repos, for the benchmarks that read the record."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.filler import Filler
from benchmarks.results import expect
from benchmarks.sandbox import SESSREC, Sandbox

FEATURES, TURNS = 20, 50  # Features in a repo, and turns in a feature.
RARE_WORD = "zeppelin"
_LINES_IN_AN_EDIT = 10
_DAY = 86400
_DAYS_BETWEEN_FEATURES = 18
_USAGE = {"input_tokens": 5, "cache_read_input_tokens": 60_000, "output_tokens": 200}


def new_lines(filler: Filler) -> str:
    return "".join(f"{filler.identifier('name')} = compute()\n" for _ in range(_LINES_IN_AN_EDIT))


def _turn(filler: Filler, repo: Path, prompt: str) -> Iterator[tuple[str, Any]]:
    """Yield a prompt, an edit, a command that fails one time in seven, and a reply."""
    yield "user", prompt
    added = new_lines(filler)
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


def write_session(
    filler: Filler, repo: Path, feature: str, turns: int, days_ago: float, folder: Path
) -> None:
    session = filler.uuid()
    common = {"sessionId": session, "cwd": str(repo), "gitBranch": f"feat/{feature}"}
    at = time.time() - days_ago * _DAY
    with open(folder / f"{session}.jsonl", "w") as lines:
        for number in range(turns):
            has_rare_word = feature == "f0" and number == 0
            prompt = filler.prose(2) + f" {RARE_WORD}" * has_rare_word + " please"
            for kind, content in _turn(filler, repo, prompt):
                at += 20
                message = {"content": content, "stop_reason": "end_turn"}
                if kind == "assistant":
                    name = filler.identifier("msg")
                    message |= {"id": name, "model": "claude-sonnet-4-5", "usage": _USAGE}
                stamp = datetime.fromtimestamp(at, UTC).isoformat()
                record = {"type": kind, "uuid": filler.uuid(), "timestamp": stamp}
                print(json.dumps(common | record | {"message": message}), file=lines)


def fill_record(box: Sandbox, filler: Filler, repo_count: int) -> list[Path]:
    """Make the repos, and import 1,000 turns into each."""
    repos = [box.new_repo(f"repo{number}") for number in range(repo_count)]
    box.run([SESSREC, "add", *repos])
    folder = box.root / "transcripts"
    folder.mkdir()
    for position, repo in enumerate(repos):
        for number in range(FEATURES):
            days_ago = 1 + (FEATURES - 1 - number + position / repo_count) * _DAYS_BETWEEN_FEATURES
            write_session(filler, repo, f"f{number}", TURNS, days_ago, folder)
    box.run([SESSREC, "import", folder])
    expect("turns", box.count("turns"), repo_count * FEATURES * TURNS)
    return repos
