"""What is most worth remembering: what the user corrected, and errors that keep coming back."""

import re
from collections import Counter
from typing import NamedTuple

from sessrec.base.text import clipped, counted, one_line
from sessrec.memory.recent import decisions, names_a_secret_file
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event
from sessrec.render.markdown import code
from sessrec.shell import evidence
from sessrec.shell.programs import Role, git_arguments, role_of
from sessrec.shell.syntax import Call, parse
from sessrec.views.story.requests import is_a_complaint, is_a_reversal
from sessrec.views.story.turns import Turn

_MOST_FAILURES = 2000
_MOST_ERRORS = 6
_CASES_LOOKED_INTO = 20
# A line that has no other words says that something failed, but not what.
_SAYING_NOTHING = frozenset(
    """a aborting above across an and applying assertionerror at between build check checked checks
    code command completed compilation details due during elifecycle emitted err error errors exit
    exited fail failed failing failure failures file files fixable fixes for found in info issue
    issues lint make more ms no non npm of passed previous problem problems process ran run running
    s script see skipped some source status suite suites summary test tests the there to total
    unhandled warning warnings was were while with zero""".split()
)


class RecurringError(NamedTuple):
    command: str
    cause: str
    times: int
    sessions: int
    instead: str | None  # What then worked, with nothing changed in between.

    @property
    def line(self) -> str:
        often = f"{counted(self.times, 'time')} in {counted(self.sessions, 'session')}"
        line = (
            f"{code(clipped(self.command, 120))} failed {often}: {code(clipped(self.cause, 160))}."
        )
        return (
            f"{line} What worked instead: {code(clipped(self.instead, 120))}"
            if self.instead
            else line
        )


def _without_a_message(call: Call) -> str:
    """Each commit has another, and none of them says why a hook refused it."""
    git = git_arguments(call)
    return "git commit" if git and git[0] == "commit" else " ".join(call.words)


def _gist(command: str) -> str:
    """Without its `cd`, its redirections, and what its output is piped into."""
    calls = parse(command).calls
    acting = [call for call in calls if role_of(call) is not Role.LOOK and not call.is_piped_into]
    return one_line(" && ".join(map(_without_a_message, acting)))


def _says_something(cause: str) -> bool:
    return not _SAYING_NOTHING.issuperset(re.findall(r"[^\W\d_]+", cause.lower()))


def _worked_instead(db: Journal, failure: Event) -> str | None:
    failed = _gist(failure.text)
    events = journal.events.of_turn(db, failure.turn)
    for event in events[events.index(failure) + 1 :]:
        if event.kind == "edit" and event.changed_a_file:
            return None
        if event.kind != "command" or event.status != "ok" or names_a_secret_file(event.text):
            continue
        tried = _gist(event.text)
        if tried == failed:
            return None
        if set(tried.split()) & set(failed.split()):
            return tried
    return None


def _as_recurring(db: Journal, cause: str, failures: list[Event]) -> RecurringError:
    command, _ = Counter(_gist(failure.text) for failure in failures).most_common(1)[0]
    cases = [failure for failure in failures if _gist(failure.text) == command]
    cures = Counter(
        filter(None, (_worked_instead(db, each) for each in cases[:_CASES_LOOKED_INTO]))
    )
    instead = cures.most_common(1)[0][0] if cures else None
    sessions = len({failure.session for failure in failures})
    return RecurringError(command, cause, len(failures), sessions, instead)


def recurring_errors(db: Journal, repo: str) -> list[RecurringError]:
    """Those of several sessions, the commonest first."""
    by_cause: dict[str, list[Event]] = {}
    for failure in journal.events.latest_failed_commands(db, repo, _MOST_FAILURES):
        cause = evidence.cause(failure.detail)
        is_private = names_a_secret_file(f"{failure.text} {cause}")
        if _says_something(cause) and _gist(failure.text) and not is_private:
            by_cause.setdefault(re.sub(r"\d+", "0", cause), []).append(failure)
    recurring = [each for each in by_cause.values() if len({one.session for one in each}) > 1]
    recurring.sort(key=lambda failures: -len({failure.session for failure in failures}))
    return [
        _as_recurring(db, evidence.cause(each[0].detail), each) for each in recurring[:_MOST_ERRORS]
    ]


def corrections(turns: list[Turn]) -> list[str]:
    """With the user's answers and refusals. Latest first."""
    lines = []
    for turn in turns:
        for prompt in turn.texts("prompt"):
            if is_a_reversal(prompt) or is_a_complaint(prompt):
                lines.append(f"Turn {turn.id}. The user objected: {clipped(prompt, 400)}")
        answered = [step for step in turn.steps if step.detail or step.declined]
        lines += [f"Turn {turn.id}. {line}" for line in decisions(answered)]
    return lines[::-1]
