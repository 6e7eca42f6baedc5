"""Following each check through a series of steps: its dead ends, and how it stands at the end."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sessrec.shell.outcomes import Outcome
from sessrec.shell.runners import Purpose
from sessrec.shell.scope import Subject, covers, may_repeat
from sessrec.views.story.steps import Attempt, Result, Step, StepId


@dataclass(eq=False)
class DeadEnd:
    """The failures of one check or command, up to the run that passed."""

    subject: Subject
    failures: list[Step]
    answered: Step  # The last failure before any change. An earlier one may be a typing mistake.
    first_change: int  # How many changes to files came before it.
    passing: Step | None = None
    passed_as: str = ""  # The command that passed, which may be a wider one.
    # How many changes came before a run of it that gave no verdict, and so may have passed.
    unseen_run_after: int | None = None
    ran_again: bool = False  # Since its last failure, whole or in part, and whatever the verdict.
    # Up to the passing run, by sessions that had seen it fail. Without a passing run, only what
    # was changed in a turn in which it failed.
    changed: dict[str, None] = field(default_factory=dict)
    others_changed: bool = False  # Other sessions changed files before the passing run.
    last_failed: int = 0  # When a run that may have repeated it last failed.
    failed_after_changes: bool = False  # That was after all that is in `changed`.
    diagnosis: str = ""  # What the agent said between the failure and its next change.

    @property
    def is_still_failing(self) -> bool:
        return self.passing is None and not self.ran_again

    @property
    def is_worth_telling(self) -> bool:
        """Whether this is more than a mistyped command, or a fault that a linter mended itself."""
        if self.passing and (self.changed or self.others_changed):
            return True
        if self.subject.purpose == "lint":
            return self.passing is None
        return self.subject.purpose is not None

    def failed_in(self, turn: int) -> bool:
        return self.failures[-1].turn == turn

    def was_seen_before(self, change: Step) -> bool:
        """Tell whether the session that made a change had met this failure by then."""
        return any(
            each.session == change.session and each.at <= change.at for each in self.failures
        )

    def is_repeated_by(self, step: Step) -> bool:
        return any(may_repeat(attempt.subject, self.subject) for attempt in step.attempts)


class Check(NamedTuple):
    """How a test, a type check, a linter or a build stands after its last run."""

    subject: Subject
    outcome: str
    run: Step
    is_current: bool  # It has a verdict, and nothing that it checks was changed afterwards.


class _Run(NamedTuple):
    attempt: Attempt
    step: Step
    changes_before: int
    dead_end: DeadEnd | None


def _group(subject: Subject) -> str:
    """Name the group within which subjects are compared. All checks are in one."""
    return "" if subject.purpose else subject.names[0]


def _bears_on(check: Subject, file: str) -> bool:
    """Tell whether a change to the file outdates a check. Prose is not code, but may be linted."""
    return check.purpose in (Purpose.LINT, Purpose.ANY) or not file.endswith((".md", ".rst"))


class CheckHistory:
    """What became of everything that some steps ran. The steps must be in time order."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._dead_ends: dict[DeadEnd, None] = {}
        self._open: dict[str, list[DeadEnd]] = defaultdict(list)
        self._failed_in_turn: dict[int, dict[DeadEnd, None]] = defaultdict(dict)
        self._last_failure: dict[int, Step] = {}  # By turn.
        self._changes: list[Step] = []
        self._runs: list[_Run] = []
        self.fixes: set[StepId] = set()  # The steps that pass now.
        for step in steps:
            self._follow(step)

    @property
    def dead_ends(self) -> list[DeadEnd]:
        """The dead ends that are worth telling, oldest first."""
        return [each for each in self._dead_ends if each.is_worth_telling]

    @property
    def unresolved(self) -> list[DeadEnd]:
        """The dead ends that no pass has ended, mistyped commands included."""
        return [each for each in self._dead_ends if each.passing is None]

    def checks(self) -> list[Check]:
        """Return how each check stands, oldest first. A run replaces those that it covers."""
        latest: list[_Run] = []
        for run in self._runs:
            subject, outcome = run.attempt
            if outcome == Outcome.UNKNOWN and any(self._proves(each, run) for each in latest):
                continue
            latest = [each for each in latest if not covers(subject, each.attempt.subject)]
            latest.append(run)
        checks = []
        for (subject, outcome), step, changes_before, dead_end in latest:
            if dead_end and not dead_end.is_still_failing:
                outcome = Outcome.UNKNOWN
            if outcome == Outcome.FAILED or not subject.parts:
                changed_since = self._changes[changes_before:]
                is_outdated = any(_bears_on(subject, each.text) for each in changed_since)
                is_current = outcome != Outcome.UNKNOWN and not is_outdated
                checks.append(Check(subject, outcome, step, is_current))
        return checks

    @staticmethod
    def _proves(earlier: _Run, later: _Run) -> bool:
        """Tell whether the earlier run passed all that the later one ran, on the same files."""
        subject, outcome = earlier.attempt
        is_current = outcome == Outcome.PASSED and earlier.changes_before == later.changes_before
        return is_current and covers(subject, later.attempt.subject)

    def _follow(self, step: Step) -> None:
        if step.changed_a_file:
            self._changes.append(step)
        for dead_end in self._failed_in_turn.get(step.turn, ()):
            if dead_end.passing:
                continue
            is_the_latest = dead_end.failures[-1] is self._last_failure[step.turn]
            if step.changed_a_file:
                dead_end.changed[step.text] = None
            elif step.kind == "remark" and is_the_latest and not dead_end.changed:
                dead_end.diagnosis = step.text
        for attempt in step.attempts:
            self._note_attempt(attempt, step)

    def _note_attempt(self, attempt: Attempt, step: Step) -> None:
        subject, outcome = attempt
        others = list(self._open.get(_group(subject), ()))
        if not subject.purpose:  # It may have shown itself to be a check only when it failed.
            others += [each for each in self._open[""] if each.subject.label == subject.label]
        repeated = [each for each in others if may_repeat(subject, each.subject)]
        for each in repeated:
            each.ran_again = True
            if outcome == Outcome.FAILED:
                each.last_failed = step.at
        covered = [each for each in repeated if covers(subject, each.subject)]
        # A later turn's `git commit` is no second try of an earlier one.
        covered = [each for each in covered if each.subject.purpose or each.failed_in(step.turn)]
        dead_end = None
        if outcome == Outcome.FAILED:
            dead_end = self._note_failure(subject, step, covered)
        elif outcome == Outcome.PASSED:
            self._close(covered, step, subject)
        elif outcome == Outcome.UNKNOWN:
            self._note_unseen_run(covered)
        if subject.purpose:
            self._runs.append(_Run(attempt, step, len(self._changes), dead_end))

    def _note_failure(self, subject: Subject, step: Step, covered: list[DeadEnd]) -> DeadEnd:
        """Add a failure to the open dead end of the same check, or else start one."""
        dead_end = next((each for each in covered if covers(each.subject, subject)), None)
        if dead_end is None:
            dead_end = DeadEnd(subject, [], step, len(self._changes))
            self._dead_ends[dead_end] = None
            self._open[_group(subject)].append(dead_end)
        dead_end.failures.append(step)
        dead_end.ran_again = False
        dead_end.unseen_run_after = None
        if not dead_end.changed and dead_end.answered.turn == step.turn:
            dead_end.answered = step
        self._failed_in_turn[step.turn][dead_end] = None
        self._last_failure[step.turn] = step
        return dead_end

    def _note_unseen_run(self, dead_ends: list[DeadEnd]) -> None:
        for each in dead_ends:
            if each.unseen_run_after is None and len(self._changes) > each.first_change:
                each.unseen_run_after = len(self._changes)

    def _close(self, dead_ends: list[DeadEnd], passing: Step, subject: Subject) -> None:
        """End dead ends with a pass. Those that the first one covers are merged into it."""
        if not dead_ends:
            return
        first = dead_ends[0]
        for dead_end in dead_ends:
            dead_end.passing = passing
            dead_end.passed_as = subject.label
            changes = self._changes[dead_end.first_change : dead_end.unseen_run_after]
            own = [change for change in changes if dead_end.was_seen_before(change)]
            dead_end.changed = dict.fromkeys(change.text for change in own)
            dead_end.others_changed = len(own) < len(changes)
            dead_end.failed_after_changes = all(change.at < dead_end.last_failed for change in own)
            self._open[_group(dead_end.subject)].remove(dead_end)
            if dead_end is not first and covers(first.subject, dead_end.subject):
                first.failures += dead_end.failures
                del self._dead_ends[dead_end]
        if passing.result in (Result.PASSED, Result.FIXED):
            self.fixes.add(passing.identity)
