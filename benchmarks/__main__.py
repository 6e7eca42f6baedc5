"""Measure each speed target beside its peer or baseline. Exits 1 if one is missed."""

import argparse
import importlib
import sys
import tempfile
from collections.abc import Callable
from functools import partial, update_wrapper
from pathlib import Path

from benchmarks import (
    backups,
    disk,
    exporting,
    hooks,
    importing,
    later_commits,
    one_more_turn,
    porting,
    processes,
    reading,
    redaction,
    results,
    sandbox,
    syncing,
)

GROUPS: dict[str, tuple[Callable[[Path], list[results.Row]], ...]] = {
    "hooks": (hooks.measure, porting.measure),
    "sync": (syncing.measure,),
    "import": (importing.measure, importing.measure_small_records, later_commits.measure),
    "turn": (one_more_turn.measure, disk.measure),
    "read": (reading.measure, exporting.measure),
    "backup": (backups.measure,),
    "redaction": (redaction.measure,),
}
PEERS = {"sync": ("prek",), "import": ("agentsview", "claude-code-log")}


def go_offline() -> None:
    # By name, which keeps the tests' untyped helpers out of mypy's strict check.
    network = importlib.import_module("tests.support.network")
    network.isolate()
    if not network.is_loopback_only():
        sys.exit("The peers run only in a network namespace, and this system refuses to make one.")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="|".join(GROUPS), help="default: all")
    parser.add_argument(
        "--history",
        action="append",
        type=Path,
        metavar="REPO",
        help="also time the import of this repo's branch entire/checkpoints/v1; can be repeated",
    )
    options = parser.parse_args()
    groups = options.groups or list(GROUPS)
    if unknown := [group for group in groups if group not in GROUPS]:
        parser.error(f"no benchmark is called {unknown[0]!r}")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")
    peers = [peer for group in groups for peer in PEERS.get(group, ())]
    measures = [measure for group in groups for measure in GROUPS[group]]
    if options.history:
        real = partial(importing.measure_real, options.history)
        measures.append(update_wrapper(real, importing.measure_real))
        peers.append("agentsview")
    if not all((sandbox.PEERS / peer).exists() for peer in peers):
        parser.error("run scripts/install-benchmark-peers first")
    if peers or "read" in groups:  # Which opens a browser.
        go_offline()
    processes.adopt_orphans()

    print(results.describe_machine(), flush=True)
    rows: list[results.Row] = []
    for measure in measures:
        print(f"Running {measure.__module__}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="sessrec-benchmark-") as scratch:
            try:
                rows += measure(Path(scratch).resolve())
            except results.WorkNotDone as error:
                parser.exit(3, f"{measure.__module__} is void: {error}\n")
            finally:
                processes.wait_for_orphans()
    print(f"\n{results.table(rows)}")
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
