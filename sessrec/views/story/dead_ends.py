"""Following each failure to the run that passed, and to what was changed in between."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sessrec.shell.outcomes import Outcome
from sessrec.shell.scope import Subject, covers
from sessrec.views.story.attempts import Attempt, attempts_in
from sessrec.views.story.steps import Step


@dataclass(eq=False)
class DeadEnd:
    """The failures of one check or command, up to the run that passed."""

    subject: Subject  # The widest that failed.
    failures: list[Step]
    answered: Step  # The last before anything was changed. An earlier one may be a typing mistake.
    passing: Step | None = None
    ran_again: bool = False  # Since its last failure, without a verdict.
    # Up to the passing run. Without one, nothing ties a change after the next prompt to it.
    changed: dict[str, None] = field(default_factory=dict)
    diagnosis: str = ""  # What the agent last said before it changed anything.

    @property
    def is_worth_telling(self) -> bool:
        """A mistyped command is not, and nor is a complaint that the linter mended by itself."""
        if self.passing and self.changed:
            return True
        if self.subject.purpose == "lint":
            return self.passing is None
        return self.subject.purpose is not None


class DeadEndTracker:
    """Feed it steps in time order."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.all: list[DeadEnd] = []
        self._open_by_name: dict[str, list[DeadEnd]] = defaultdict(list)
        self._failed_this_turn: list[DeadEnd] = []
        self._changes: list[str] = []
        self._first_change: dict[DeadEnd, int] = {}
        for step in steps:
            self.feed(step)

    def still_open(self) -> list[DeadEnd]:
        return [dead_end for dead_end in self.all if dead_end.passing is None]

    def feed(self, step: Step, attempts: list[Attempt] | None = None) -> list[DeadEnd]:
        """Returns those that the step closed. `attempts` spares parsing the command again."""
        if step.kind == "prompt":
            self._failed_this_turn = []
        elif step.changed_a_file:
            self._note_change(step.text)
        elif step.kind == "remark":
            self._note_remark(step.text)
        closed = []
        for subject, outcome in attempts_in(step) if attempts is None else attempts:
            if outcome == Outcome.FAILED:
                self._note_failure(subject, step)
                continue
            for dead_end in self._open_like(subject):
                if covers(subject, dead_end.subject):
                    dead_end.ran_again = True
                    if outcome == Outcome.PASSED:
                        closed.append(self._close(dead_end, step))
        return closed

    def _open_like(self, subject: Subject) -> list[DeadEnd]:
        alike = [each for name in subject.names for each in self._open_by_name.get(name, ())]
        return list(dict.fromkeys(alike))

    def _note_remark(self, text: str) -> None:
        for dead_end in self._failed_this_turn:
            if not dead_end.changed:
                dead_end.diagnosis = text

    def _note_change(self, path: str) -> None:
        self._changes.append(path)
        for dead_end in self._failed_this_turn:
            dead_end.changed[path] = None

    def _note_failure(self, subject: Subject, step: Step) -> None:
        for dead_end in self._open_like(subject):
            if covers(dead_end.subject, subject):
                break
            if covers(subject, dead_end.subject):
                dead_end.subject = subject
                break
        else:
            dead_end = DeadEnd(subject, [], step)
            self.all.append(dead_end)
            self._first_change[dead_end] = len(self._changes)
        dead_end.failures.append(step)
        if not dead_end.changed and dead_end.answered.turn == step.turn:
            dead_end.answered = step
        dead_end.ran_again = False
        for name in subject.names:
            if dead_end not in self._open_by_name[name]:
                self._open_by_name[name].append(dead_end)
        if dead_end not in self._failed_this_turn:
            self._failed_this_turn.append(dead_end)

    def _close(self, dead_end: DeadEnd, passing: Step) -> DeadEnd:
        dead_end.passing = passing
        dead_end.changed = dict.fromkeys(self._changes[self._first_change[dead_end] :])
        for listing in (*self._open_by_name.values(), self._failed_this_turn):
            if dead_end in listing:
                listing.remove(dead_end)
        return dead_end
