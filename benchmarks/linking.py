"""Score the links to commits and lines, and commands' outcomes, on real histories given by path.

    python -m benchmarks.linking REPO...

Each REPO is a clone or a mirror that has the branch entire/checkpoints/v1. Exits 1 if a target is
missed.
"""

import argparse
import json
import random
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import results
from benchmarks.outcomes import RunLabeller
from benchmarks.real_history import SHORTEST_LINE, RealHistory, git_lines, without_git_commit
from benchmarks.results import Row
from benchmarks.sandbox import SESSREC, Sandbox

_FEWEST_LINES = 3  # That a session must have written of a commit, for the link to be expected.
_MOST_TURNS = 2
# A commit that long after the last session is taken to hold none of its work.
_WEEK = 7 * 24 * 3600
_HASH_TABLES = ("edit_lines", "line_index", "commit_edits")


class FileLine(NamedTuple):
    path: str
    number: int
    text: str
    sessions: set[str]  # Those of its commit that wrote such a line.


class Lines(NamedTuple):
    by_one_session: list[FileLine]
    by_others: list[FileLine]
    repeated: list[FileLine]  # Those of one session that stand several times in their file.


def _lines(history: RealHistory) -> Lines:
    """Sort the lines of the default branch by who wrote them."""
    commits = {commit.sha: commit for commit in history.commits}
    written = set().union(*(session.written for session in history.sessions.values()))
    found = Lines([], [], [])
    for path in git_lines(history.source, "grep", "-Il", "", "HEAD"):
        path = path.removeprefix("HEAD:")
        entries = git_lines(history.source, "blame", "-s", "-l", "--root", "HEAD", "--", path)
        copies = Counter(entry.partition(") ")[2].strip() for entry in entries)
        for entry in entries:
            origin, _, text = entry.partition(") ")
            commit, text = commits.get(origin.split()[0]), text.strip()
            if commit is None or len(text) < SHORTEST_LINE:
                continue
            writers = {name for name in commit.sessions if text in history.sessions[name].written}
            line = FileLine(path, int(origin.split()[-1]), text, writers)
            if len(writers) == 1:
                found.by_one_session.append(line)
                if copies[text] > 1:
                    found.repeated.append(line)
            elif commit.email != history.email or (not commit.sessions and text not in written):
                found.by_others.append(line)
    return found


class ImportedHistory:
    def __init__(self, box: Sandbox, history: RealHistory, edit: Callable[[bytes], bytes]) -> None:
        self._box = box
        self.repo, transcripts = history.lay_out(box, edit)
        box.run([SESSREC, "add", self.repo])
        box.run([SESSREC, "import", transcripts, "--repo", "."], self.repo)
        self.ask("search", "the")  # Completes the search index, which is part of the journal.

    def ask(self, *arguments: str) -> Any:
        """Run a command for its JSON. Exit status 1 only says that nothing was found."""
        command: list[str | Path] = ["/bin/sh", "-c", '"$0" "$@" --json || [ $? = 1 ]', SESSREC]
        answer = json.loads(self._box.run([*command, *arguments], self.repo).output)
        if "error" in answer:
            raise results.WorkNotDone(f"sessrec {' '.join(arguments)}: {answer['error']}")
        return answer

    def everything(self, kind: str) -> list[Any]:
        """List all turns, or all commits."""
        names = [feature["feature"] for feature in self.ask("log")["features"]]
        return [work for name in names for work in self.ask("show", name)[kind]]

    def sessions_behind(self, line: FileLine) -> list[str]:
        """List the session of each turn that `why` gives."""
        sessions = []
        for match in self.ask("why", f"{line.path}:{line.number}")["matches"]:
            sessions += [turn["session"] for turn in match["turns"]]
        return sessions

    def growth_by_hashes(self) -> float:
        with closing(sqlite3.connect(self._box.data / "journal.db")) as db:
            sizes = dict(db.execute("SELECT name, sum(pgsize) FROM dbstat GROUP BY name"))
        of_hashes = sum(size for name, size in sizes.items() if name.startswith(_HASH_TABLES))
        return float(of_hashes / (sum(sizes.values()) - of_hashes))


def _share_row(name: str, hits: int, total: int, target: str, met: Callable[[float], bool]) -> Row:
    if not total:
        return results.figure_row(name, "none to score")
    share = hits / total
    return Row(name, f"{hits} of {total}", "", f"{share:.1%}", target, met(share))


def _commit_rows(name: str, history: RealHistory, imported: ImportedHistory) -> list[Row]:
    linked = {commit["sha"]: commit["sessions"] for commit in imported.everything("commits")}
    to_one = to_all = total = 0
    for commit in history.commits:
        added = history.lines_added_by(commit) if commit.sessions else set()
        expected = set()
        for session in commit.sessions:
            if len(added & history.sessions[session].written) >= _FEWEST_LINES:
                expected.add(session)
        if not expected:
            continue
        total += 1
        missed = expected - set(linked.get(commit.sha, []))
        to_one += missed != expected
        to_all += not missed
        if missed:
            print(f"not linked: {commit.sha} by {commit.email}, to {missed}", file=sys.stderr)
    last = max(commit.at for commit in history.commits if commit.sessions)
    late = [commit.sha for commit in history.commits if commit.at > last + _WEEK]
    falsely = sum(bool(linked.get(sha)) for sha in late)
    return [
        _share_row(
            f"{name}: later commits linked", falsely, len(late), "0", lambda share: not share
        ),
        _share_row(f"{name}: commits linked", to_one, total, "95%", lambda share: share >= 0.95),
        results.figure_row(f"{name}: linked to every such session", f"{to_all} of {total}"),
    ]


def _right_lines_row(label: str, lines: list[FileLine], imported: ImportedHistory) -> Row:
    right = 0
    for line in lines:
        sessions = imported.sessions_behind(line)
        if len(sessions) <= _MOST_TURNS and line.sessions <= set(sessions):
            right += 1
        else:
            print(f"wrong: {line}, given {sessions}", file=sys.stderr)
    return _share_row(label, right, len(lines), "95%", lambda share: share >= 0.95)


def _line_rows(name: str, lines: Lines, imported: ImportedHistory) -> list[Row]:
    false = 0
    for line in lines.by_others:
        if imported.sessions_behind(line):
            false += 1
            print(f"given a turn: {line}", file=sys.stderr)
    others = len(lines.by_others)
    return [
        _right_lines_row(f"{name}: lines right", lines.by_one_session, imported),
        _right_lines_row(f"{name}: repeated lines right", lines.repeated, imported),
        _share_row(
            f"{name}: other lines given a turn", false, others, "2%", lambda share: share <= 0.02
        ),
    ]


def _outcome_rows(name: str, history: RealHistory) -> list[Row]:
    labeller = RunLabeller()
    with tempfile.TemporaryDirectory(prefix="sessrec-benchmark-") as scratch:
        imported = ImportedHistory(Sandbox(Path(scratch).resolve()), history, labeller.rewrite)
        turns = imported.everything("turns")
    pairs = labeller.pairs([command for turn in turns for command in turn["commands"]])
    rows = []
    for truth in ("failed", "passed"):
        given = [outcome for run, outcome in pairs if run.outcome == truth]
        label = f"{name}: {truth} runs right"
        rows.append(_share_row(label, given.count(truth), len(given), "95%", lambda x: x >= 0.95))
    opposite = sum({run.outcome, outcome} == {"failed", "passed"} for run, outcome in pairs)
    by_exit_code = sum(run.by_exit_code for run, _ in pairs)
    return [
        *rows,
        _share_row(f"{name}: opposite outcome", opposite, len(pairs), "1%", lambda x: x <= 0.01),
        results.figure_row(
            f"{name}: runs with a true exit code", f"{by_exit_code} of {len(pairs)}"
        ),
    ]


def score(source: Path, name: str, sample_size: int) -> list[Row]:
    history = RealHistory(source)
    chance = random.Random(1)
    sample = Lines(*(chance.sample(kind, min(sample_size, len(kind))) for kind in _lines(history)))
    rows = []
    for variant, edit in ((name, bytes), (f"{name}, by hand", without_git_commit)):
        with tempfile.TemporaryDirectory(prefix="sessrec-benchmark-") as scratch:
            imported = ImportedHistory(Sandbox(Path(scratch).resolve()), history, edit)
            rows += _commit_rows(variant, history, imported)
            rows += _line_rows(variant, sample, imported)
            growth = imported.growth_by_hashes()
    label = f"{name}: journal's growth by hashes"
    rows.append(Row(label, "", "", f"{growth:.1%}", "50%", growth <= 0.5))
    return rows + _outcome_rows(name, history)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linking", description=__doc__)
    parser.add_argument("repos", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--sample", type=int, default=100, help="lines of each kind (100)")
    options = parser.parse_args()
    rows = []
    try:
        for source in options.repos:
            rows += score(source, source.name.removesuffix(".git"), options.sample)
    except results.WorkNotDone as error:
        parser.exit(3, f"{error}\n")
    print(results.table(rows))
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
