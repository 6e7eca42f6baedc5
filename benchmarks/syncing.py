"""`sync` and `audit` over many repos, beside a loop of `prek install`."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import CLAUDE_SETTINGS, GIT_EVENTS, PEERS, SESSREC, Sandbox

ROUNDS = 7
FEW, MANY = 100, 1000
_CONFIG = '[[repos]]\npath = "~/work/*"\n'
_PREK_LOOP = 'for repo in "$HOME"/work/*; do cd "$repo"; "$0" install; done'
_PREK_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: nothing, name: nothing, entry: "true", language: system}
"""


def _template(scratch: Path) -> Path:
    box = Sandbox(scratch / "template")
    repo = box.new_repo("project")
    (repo / ".pre-commit-config.yaml").write_text(_PREK_CONFIG)
    box.commit(repo, "Configure prek")
    return repo


@contextmanager
def _fresh_copies(scratch: Path, template: Path, count: int) -> Iterator[Sandbox]:
    box = Sandbox(scratch / "round")
    for number in range(count):
        shutil.copytree(template, box.home / f"work/repo-{number:04}")
    config = box.home / ".config/sessrec/sessrec.toml"
    config.parent.mkdir(parents=True)
    config.write_text(_CONFIG)
    yield box
    shutil.rmtree(box.root)


def _repos_saying(box: Sandbox, text: str, *patterns: str) -> int:
    def says(repo: Path) -> bool:
        return any(text in file.read_text() for one in patterns for file in repo.glob(one))

    return sum(map(says, box.home.glob("work/*")))


def _prek(box: Sandbox, count: int) -> float:
    seconds = box.cost("/bin/sh", "-ec", _PREK_LOOP, PEERS / "prek").seconds
    found = _repos_saying(box, "prek", ".git/hooks/pre-commit", ".git/config")
    expect("repos with prek's hook", found, count)
    return seconds


def _first_sync(box: Sandbox, count: int) -> float:
    seconds = box.cost(SESSREC, "sync").seconds
    expect("repos with agent hooks", _repos_saying(box, "sessrec-hook", CLAUDE_SETTINGS), count)
    expect("repos that hide notes", _repos_saying(box, "docs/notes", ".git/info/exclude"), count)
    for event in GIT_EVENTS:
        # From git 2.54 the hooks are in a file of sessrec's that the repo's config includes.
        found = _repos_saying(box, f"git {event}", f".git/hooks/{event}", ".git/sessrec/*.config")
        expect(f"repos with {event}", found, count)
    return seconds


def _file_times(box: Sandbox) -> set[tuple[Path, int]]:
    files = (path for path in (box.home / "work").rglob("*") if path.is_file())
    return {(file, file.stat().st_mtime_ns) for file in files}


def _idle_sync(box: Sandbox, count: int) -> float:
    before = _file_times(box)
    cost = box.cost(SESSREC, "sync")
    expect("files written by a second sync", _file_times(box) ^ before, set())
    expect("a second sync counted every repo", f"{count} repos" in cost.output, True)
    return cost.seconds


def _audit(box: Sandbox, count: int) -> float:
    cost = box.cost(SESSREC, "audit")  # Exits 1 unless every layer is ok.
    expect("the audit counted every repo", f"{count} repos" in cost.output, True)
    repos = json.loads(box.run([SESSREC, "audit", "--json"]).output)["repos"]
    expect("repos that record commits", sum(repo["captures"]["commits"] for repo in repos), count)
    return cost.seconds


def measure(scratch: Path) -> list[Row]:
    template, times = _template(scratch), defaultdict[str, list[float]](list)
    with _fresh_copies(scratch, template, 2) as box:  # Untimed: loads and compiles the programs.
        _first_sync(box, 2)
        _audit(box, 2)
    for number in range(ROUNDS):
        with _fresh_copies(scratch, template, FEW) as box:
            times["prek"].append(_prek(box, FEW))
        with _fresh_copies(scratch, template, FEW) as box:
            times["First sync"].append(_first_sync(box, FEW))
            times["No-op sync"].append(_idle_sync(box, FEW))
            times["Audit"].append(_audit(box, FEW))
        if number % 3 == 0:  # Copying this many repos is most of the benchmark's time.
            with _fresh_copies(scratch, template, MANY) as box:
                times["many"].append(_first_sync(box, MANY))
    rows = [
        time_row(f"{name}, {FEW} repos", times[name], "`prek install` loop", times["prek"], target)
        for name, target in (("First sync", 0.5), ("No-op sync", 0.8), ("Audit", 0.8))
    ]
    name = f"First sync, {MANY:,} repos"
    return [*rows, time_row(name, times["many"], f"{FEW} repos", times["First sync"], 11)]
