"""Recorded commands whose effect on the repo has yet to be looked at, and when each ran."""

from dataclasses import dataclass

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.events import HOOK, Event
from sessrec.shell import effects

_CHECKING = Reader("commits", Subject.COMMAND)
_HOOK_DELAY = 2 * SECOND  # Between a command's end and its spool file, on a busy machine.


@dataclass(frozen=True)
class CommandRun:
    event: Event
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.event.text

    @property
    def reported_commits(self) -> list[str]:
        """List the commit ids, maybe short, that its output named."""
        return (self.event.commits or "").split()

    def ran_in_second(self, second: int) -> bool:
        return self.start // SECOND <= second <= self.end // SECOND


def _start(db: Journal, event: Event) -> int:
    start = event.at - (event.duration or 0)
    if event.duration is not None and not event.hooked:
        return start
    # It began no earlier than the turn's previous event.
    source = HOOK if event.hooked else event.seen
    previous = journal.events.time_before(db, event.turn, start, source) or 0
    if previous and event.duration is None:
        return previous
    return max(previous, start - _HOOK_DELAY)


def _may_affect_the_repo(command: Event) -> bool:
    if command.kind != "command" or command.status == "pending":
        return False
    if command.commits or effects.may_commit(command.text):
        return True
    # Which files a command changed can only be seen right after it.
    return command.hooked and not effects.is_look_around(command.text)


def take_unchecked(context: RepoContext) -> list[CommandRun]:
    """Take the commands that have newly ended. Call inside the transaction that acts on them."""
    db = context.db
    ended = journal.events.with_ids(db, _CHECKING.take(db, context.repo.id))
    commands = filter(_may_affect_the_repo, ended)
    runs = [CommandRun(event, _start(db, event), event.at) for event in commands]
    return sorted(runs, key=lambda run: run.end)
