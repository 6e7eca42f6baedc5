"""`import` of the same sessions, in a repo that has had ten times as many commits since."""

from datetime import timedelta
from pathlib import Path

from benchmarks.filler import Filler
from benchmarks.history import History, generate
from benchmarks.importing import ROUNDS, timed_import
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import Sandbox
from benchmarks.session import BRANCH

MEGABYTES = 2
FEW, MANY = 200, 2000
_BETWEEN_COMMITS = timedelta(days=1) / 15
_FILES_IN_A_COMMIT = 4
_SEED = 2


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _add_commits(history: History, count: int) -> None:
    """Add the user's own commits after the session. They rewrite files of the kind it edited."""
    box, repo, filler = history.box, history.session.repo, Filler(_SEED)
    last = int(box.git(repo, "log", "-1", "--format=%ct"))
    start = last + 86400  # By then the session has ended.
    script = [f"reset refs/heads/{BRANCH}\nfrom {box.git(repo, 'rev-parse', 'HEAD')}\n"]
    for number in range(count):
        at = start + int(number * _BETWEEN_COMMITS.total_seconds())
        script.append(f"commit refs/heads/{BRANCH}\n")
        script.append(f"committer Dev <dev@example.invalid> {at} +0000\n{_data(filler.prose(2))}")
        for _ in range(_FILES_IN_A_COMMIT):
            script.append(f"M 644 inline {filler.path()}\n{_data(filler.code(40))}")
    box.run(["git", "fast-import", "--quiet"], repo, "".join(script).encode())
    box.git(repo, "reset", "--quiet", "--hard")
    later = box.git(repo, "rev-list", "--count", f"--max-age={start}", "HEAD")
    expect("later commits", int(later), count)


def measure(scratch: Path) -> list[Row]:
    histories = []
    for count in (FEW, MANY):
        histories.append(generate(Sandbox(scratch / str(count)), MEGABYTES))
        _add_commits(histories[-1], count)
        timed_import(histories[-1])  # Untimed: warms the caches.
    rounds = [[timed_import(history).seconds for history in histories] for _ in range(ROUNDS)]
    few, many = zip(*rounds, strict=True)
    name = f"Import {MEGABYTES} MB, with {MANY:,} later commits"
    return [time_row(name, many, f"with {FEW}", few, 2)]
