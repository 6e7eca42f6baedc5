"""What a feature's commands amount to: its dead ends, and its checks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from sessrec.ingest.shell import is_look_around
from sessrec.query.turns import Step, changed_files

_CHORE = re.compile(
    r"(?:git|gh|mkdir|rmdir|rm|mv|cp|ln|touch|chmod|cat|echo|printf|tee|sed|export|source|\."
    r"|sleep|kill|apt|apt-get|brew|sessrec|recording-state"
    r"|(?:(?:python3? -m |uv )?pip3?|uv|npm|pnpm|yarn|poetry|cargo|go|bundle)"
    r" (?:install|uninstall|add|remove|sync|get|ci|i))(?:\s|$)"
)
_HERE_DOCUMENT = re.compile(r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)""")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\d?>&\d|\\\n""")


def passed(run: Step) -> bool:
    """Some agents report no exit status, and that is not evidence of a pass."""
    return run.exit_code == 0 and not run.failed


def outcome(run: Step) -> str:
    if run.failed and run.exit_code is not None:
        return f"failed, exit {run.exit_code}"
    if run.failed:
        return "failed"
    return "passed" if passed(run) else "no result recorded"


@dataclass
class Attempt:
    failure: Step
    changed: list[str] = field(default_factory=list)  # The files changed in answer to it.


@dataclass
class DeadEnd:
    """The failures of one command, up to the run that passed."""

    attempts: list[Attempt]
    passing: Step | None = None


def _rest_of_turn(steps: Sequence[Step], start: int) -> Sequence[Step]:
    return list(takewhile(lambda step: step.kind != "prompt", steps[start:]))


def dead_ends(steps: Sequence[Step]) -> list[DeadEnd]:
    found: list[DeadEnd] = []
    unsolved: dict[str, tuple[DeadEnd, int]] = {}  # With the position of the last failure.
    for position, step in enumerate(steps):
        if step.kind != "command" or not (step.failed or passed(step)):
            continue
        if step.text in unsolved:
            dead_end, since = unsolved.pop(step.text)
            dead_end.attempts[-1].changed = changed_files(steps[since:position])
        elif step.failed and not is_look_around(step.text):  # A grep without a match is none.
            dead_end = DeadEnd([])
            found.append(dead_end)
        else:
            continue
        if step.failed:
            dead_end.attempts.append(Attempt(step))
            unsolved[step.text] = dead_end, position
        else:
            dead_end.passing = step
    # Without a later run, nothing ties the edits after the next prompt to the failure.
    for dead_end, since in unsolved.values():
        dead_end.attempts[-1].changed = changed_files(_rest_of_turn(steps, since))
    return found


def is_check(command: str) -> bool:
    """True if some part of the command does more than read, install, or handle files and git."""
    bare = _QUOTED.sub(" ", _HERE_DOCUMENT.sub(r"\2", command))
    for piece in re.split(r"[;&|\n]+", bare):
        part = piece.strip("() \t")
        if part and not (part.startswith("#") or _CHORE.match(part) or is_look_around(part)):
            return True
    return False


@dataclass(frozen=True)
class CheckResult:
    last_run: Step
    outdated: bool  # A file changed after it.


def checks(steps: Sequence[Step]) -> list[CheckResult]:
    """Each checking command's last run, oldest first."""
    last_runs = {step.text: step for step in steps if step.kind == "command"}
    last_change = max((step.at for step in steps if step.changed_a_file), default=0)
    found = []
    for run in sorted(last_runs.values(), key=lambda run: run.at):
        if is_check(run.text):
            found.append(CheckResult(run, outdated=run.at < last_change))
    return found
