"""What a command tried, check by check, and where each check stands in the end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sessrec.shell.outcomes import Outcome, Verdict, parse_verdicts
from sessrec.shell.programs import Role, git_arguments, role_of
from sessrec.shell.runs import runs_in
from sessrec.shell.scope import Subject, covers, subject_of
from sessrec.shell.syntax import Call, parse
from sessrec.views.story.steps import Step


class Attempt(NamedTuple):
    subject: Subject
    outcome: str


def _last_chore(command: str) -> Call | None:
    """If the line ends in one, as `pytest && git commit` does."""
    acting = [call for call in parse(command).calls if role_of(call) is not Role.LOOK]
    if acting and role_of(acting[-1]) is Role.CHORE and not acting[-1].is_piped_into:
        return acting[-1]
    return None


def _subject_of_chore(call: Call) -> Subject:
    git = git_arguments(call)
    name = f"git {git[0]}" if git else " ".join(call.words)
    return Subject(name, [name])


def _subject_of_line(command: str, attempts: list[Attempt]) -> Subject:
    """For a failure that can't be laid on one of its runs."""
    if len(attempts) == 1:
        return attempts[0].subject
    purposes = [attempt.subject.purpose for attempt in attempts]
    label = " && ".join(attempt.subject.label for attempt in attempts)
    return Subject(label or command, [label or command], purposes[0] if all(purposes) else None)


@lru_cache(maxsize=4096)
def _attempts(command: str, outcome: str, stored_verdicts: str) -> list[Attempt]:
    runs = runs_in(command)
    verdicts = parse_verdicts(stored_verdicts)
    if len(verdicts) != len(runs):  # The line was cut, or a part of it was redacted or forgotten.
        verdicts = [Verdict(Outcome.UNKNOWN)] * len(runs)
    attempts = []
    for run, verdict in zip(runs, verdicts, strict=True):
        attempts.append(Attempt(subject_of(run, verdict.runner), verdict.outcome))
    if outcome == Outcome.UNKNOWN or any(each.outcome == Outcome.FAILED for each in attempts):
        return attempts

    chore = _last_chore(command)
    if chore:
        return [*attempts, Attempt(_subject_of_chore(chore), outcome)]
    if not runs:
        return []
    whole = Attempt(_subject_of_line(command, attempts), outcome)
    if outcome == Outcome.FAILED:
        return [each for each in attempts if each.outcome == Outcome.PASSED] + [whole]
    if len(runs) > 1:  # It is no check of its own, but closes an earlier failure of the line.
        attempts.append(whole._replace(subject=whole.subject._replace(purpose=None)))
    return attempts


def attempts_in(step: Step) -> list[Attempt]:
    """A search that finds nothing is none, and nor is a command that never ran."""
    if step.kind != "command" or step.status in ("declined", "cancelled"):
        return []
    return _attempts(step.text, step.outcome, step.verdicts)


@dataclass
class Standing:
    """A check's last run that had a verdict, or else its last run."""

    subject: Subject
    outcome: str
    run: Step
    ran_again: bool = False  # Later, without a verdict.
    outdated: bool = False  # A file changed after it.


def standings(steps: Sequence[Step]) -> list[Standing]:
    """Oldest first. A run replaces the earlier ones that it covers."""
    found: list[Standing] = []
    for step in steps:
        for subject, outcome in attempts_in(step):
            covered = [each for each in found if covers(subject, each.subject)]
            known = [each for each in covered if each.outcome != Outcome.UNKNOWN]
            if outcome == Outcome.UNKNOWN and known:
                for standing in known:
                    standing.ran_again = True
                continue
            found = [each for each in found if each not in covered]
            if subject.purpose:
                found.append(Standing(subject, outcome, step))
    last_change = max((step.at for step in steps if step.changed_a_file), default=0)
    for standing in found:
        standing.outdated = standing.run.at < last_change
    return found
