"""A long past session: its transcript, and the real commits that it mentions."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import turns
from benchmarks.filler import Filler
from benchmarks.results import expect
from benchmarks.sandbox import Sandbox
from benchmarks.session import BRANCH, Session

_SEED = 1
_TURNS_THAT_COMMIT = 0.15
_TAG = re.compile(r"(?:Task|Done)[0-9a-f]{8}")


def tags_in(texts: Iterable[str]) -> set[str]:
    return {tag for text in texts for tag in _TAG.findall(text)}


@dataclass
class History:
    box: Sandbox
    session: Session
    tags: set[str]  # One for each prompt and each reply.
    turns: int = 0
    commands: int = 0
    commits: int = 0

    def expect_all_in(self, where: str, texts: Iterable[str]) -> None:
        expect(f"prompts and replies missing from {where}", len(self.tags - tags_in(texts)), 0)

    def expect_recorded(self) -> None:
        expect("turns", self.box.count("turns"), self.turns)
        expect("commands", self.box.count("events WHERE kind = 'command'"), self.commands)
        expect("linked commits", self.box.count("commits WHERE turn IS NOT NULL"), self.commits)
        with open(self.session.notes) as notes:
            self.expect_all_in("raw.md", notes)


def _commit(box: Sandbox, session: Session, at: datetime) -> turns.Call:
    subject, date = f"Rework {session.filler.path()}", at.isoformat(timespec="seconds")
    sha = box.commit(session.repo, subject, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    output = f"[{BRANCH} {sha[:9]}] {subject}\n 1 file changed, 1 insertion(+)"
    return turns.passing_command(session.filler, f"git commit -am '{subject}'", output)


def generate(
    box: Sandbox,
    megabytes: int,
    make_turn: Callable[[Filler, Path], turns.Turn] = turns.random_turn,
) -> History:
    """One session on one branch, in a new repo that sessrec doesn't manage yet."""
    filler, repo = Filler(_SEED), box.new_repo("project", BRANCH)
    session = Session(filler, box.home, repo)
    session.transcript.touch()
    session.clock = datetime(2025, 1, 6, 9, tzinfo=UTC)
    history = History(box, session, set())
    while session.transcript.stat().st_size < megabytes * 1_000_000:
        turn = make_turn(filler, repo)
        if filler.random.random() < _TURNS_THAT_COMMIT:
            turn.calls.append(_commit(box, session, session.clock))
            history.commits += 1
        session.append(turn)
        session.clock += timedelta(seconds=filler.around(120))
        history.tags |= tags_in((turn.prompt, turn.reply))
        history.turns += 1
        history.commands += sum(call.tool == "Bash" for call in turn.calls)
    session.clock = None
    return history
