"""Finding the failure that an edit answered, where there is evidence that it did."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.shell import evidence
from sessrec.shell.outcomes import Outcome
from sessrec.shell.scope import covers
from sessrec.views.results import internal
from sessrec.views.story.checks import CheckHistory, DeadEnd
from sessrec.views.story.steps import Step, as_steps, changed_files

_MOST_LINES = 6
_MOST_FILES = 3  # If more changed before a check passed, the pass speaks for none of them.
_PASSING = re.compile(
    r"\s*(?:[\u2713\u2714\u221a]|(?:--- )?PASS\b|ok\b)|.*(?: PASSED\b|\.\.\. ok$)"
)
_LINE_NUMBER = re.compile(r'[:(]\d|", line \d')


@dataclass(frozen=True)
class Failure:
    command: str
    message: str
    failing_lines: str = internal()  # Those about the edited file, if there are any.


def _blames(line: str, path: str, is_failing: bool) -> bool:
    """Tell whether a line of output gives this file as the place of a fault."""
    name = PurePosixPath(path).name
    if name not in line:
        return False
    for match in re.finditer(r"[\w@./\\-]+", line):
        named = re.sub(r"^(?:\.*/)+", "", match[0].replace("\\", "/")).rstrip(".")
        is_the_file = f"/{path}".endswith(f"/{named}") or named.endswith(f"/{path}")
        is_a_place = _LINE_NUMBER.match(line, match.end()) or match[0] == line.strip()
        if is_the_file and (is_failing or is_a_place):
            return True
    return False


def _lines_without_passes(output: str) -> list[str]:
    lines = [line for line in output.split("\n") if line.strip() and not _PASSING.match(line)]
    signs = evidence.find(lines)
    passes = {sign.position for sign in signs if sign.level == "passed"}
    passes -= {sign.position for sign in signs if sign.level != "passed"}
    return [line for at, line in enumerate(lines) if at not in passes]


def _lines_blaming(output: str, path: str) -> list[str]:
    lines = _lines_without_passes(output)
    failing = set(evidence.telling_positions(lines))
    found = []
    for at, line in enumerate(lines):
        if _blames(line, path, at in failing or "error" in line.lower()):
            # A place on a line of its own has its message above or below.
            found += [at] if len(line.split()) > 4 else [at - 1, at, at + 1]
    return [line for at, line in enumerate(lines) if at in found]


def _failing_lines(output: str, path: str) -> str:
    lines = _lines_without_passes(output)
    telling = [lines[at] for at in sorted(evidence.telling_positions(lines)[:_MOST_LINES])]
    chosen = _lines_blaming(output, path) or telling or lines[-_MOST_LINES:]
    cause = evidence.cause("\n".join(lines))
    if not evidence.telling_positions(chosen) and cause not in " ".join(chosen):
        chosen = [*chosen[: _MOST_LINES - 1], cause]
    return "\n".join(line.strip() for line in chosen[:_MOST_LINES])


def _was_mended_by(dead_end: DeadEnd, path: str, steps: list[Step]) -> bool:
    """Tell whether the check's next run passed, with no likelier cause than this file's edit."""
    failure = dead_end.failures[-1]
    since = [step for step in steps if step.at > failure.at]
    rerun = next(filter(dead_end.is_repeated_by, since), None)
    if rerun is None:
        return False
    passed = [each.subject for each in rerun.attempts if each.outcome == Outcome.PASSED]
    if not any(covers(subject, dead_end.subject) for subject in passed):
        return False
    changed = changed_files(since[: since.index(rerun)])
    if changed != [path] and dead_end.subject.purpose is None:
        return False
    is_anothers = any(_lines_blaming(failure.detail, other) for other in changed)
    return len(changed) <= _MOST_FILES and not is_anothers


def answered_by(db: Journal, edit: Event, events: list[Event]) -> Failure | None:
    """Find the last failure before an edit that names its file, or that the edit made pass.

    `events` are all those of the edit's turn.
    """
    previous = journal.turns.before(db, journal.turns.get(db, edit.turn))
    earlier = journal.events.of_turn(db, previous.id) if previous else []
    # Subagents that work side by side don't see each other's failures.
    own = [event for event in earlier + events if event.subagent == edit.subagent]
    steps = as_steps(own)
    position = own.index(edit)
    answered = []
    for dead_end in CheckHistory(steps[:position]).unresolved:
        last = dead_end.failures[-1]
        # One from the turn before counts only if the agent went on to run it again.
        is_current = last.turn == edit.turn or any(map(dead_end.is_repeated_by, steps[position:]))
        if dead_end.ran_again or not is_current:
            continue
        if _lines_blaming(last.detail, edit.text) or _was_mended_by(dead_end, edit.text, steps):
            answered.append(last)
    if not answered:
        return None
    latest = max(answered, key=lambda failure: failure.at)
    cut = latest._replace(detail=_failing_lines(latest.detail, edit.text))
    return Failure(latest.text, latest.error_message, cut.error_message)
