"""Finding what is most worth remembering: what the user corrected, and recurring errors."""

import re

from sessrec.base.text import clipped, counted, one_line
from sessrec.memory.recent import decisions
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.events import Event
from sessrec.redaction.secret_files import names_a_secret_file
from sessrec.render.markdown import code
from sessrec.views.story.requests import is_a_complaint, is_a_reversal
from sessrec.views.story.steps import acting_calls, as_step, short_name
from sessrec.views.story.turns import Turn

_MOST_FAILURES = 2000
_MOST_ERRORS = 6
# A line that has no other words says that something failed, but not what.
_SAYING_NOTHING = frozenset(
    """a aborting above across an and applying assertionerror at between build check checked checks
    code command completed compilation details due during elifecycle emitted err error errors exit
    exited fail failed failing failure failures file files fixable fixes for found in info issue
    issues lint make more ms no non npm of passed previous problem problems process ran run running
    s script see skipped some source status suite suites summary test tests the there to total
    unhandled warning warnings was were while with zero""".split()
)


def _gist(command: str) -> str:
    """Shorten a command to what it does, without its `cd`, its redirections and its filters."""
    return one_line(" && ".join(map(short_name, acting_calls(command))))


def _says_something(cause: str) -> bool:
    return not _SAYING_NOTHING.issuperset(re.findall(r"[^\W\d_]+", cause.lower()))


def _sessions(failures: list[Event]) -> int:
    return len({failure.session for failure in failures})


def _error_line(failures: list[Event]) -> str:
    command = code(clipped(_gist(failures[0].text), 120))
    cause = code(clipped(as_step(failures[0]).cause, 160))
    often = f"{counted(len(failures), 'time')} in {counted(_sessions(failures), 'session')}"
    return f"{command} failed {often}: {cause}."


def recurring_errors(db: Journal, repo: str) -> list[str]:
    """List the commands that failed in the same way in several sessions, the commonest first."""
    query = f"""
        SELECT {sql.columns(Event._fields)} FROM events
        WHERE repo = ? AND kind = 'command' AND status = 'failed' ORDER BY at DESC LIMIT ?"""
    alike: dict[tuple[str, str], list[Event]] = {}
    for event in sql.rows(db, Event, query, repo, _MOST_FAILURES):
        step = as_step(event)
        gist, cause = _gist(step.text), step.cause
        is_private = names_a_secret_file(f"{step.text} {cause}")
        if step.failed and gist and _says_something(cause) and not is_private:
            alike.setdefault((gist, re.sub(r"\d+", "0", cause)), []).append(event)
    recurring = [failures for failures in alike.values() if _sessions(failures) > 1]
    recurring.sort(key=_sessions, reverse=True)
    return list(map(_error_line, recurring[:_MOST_ERRORS]))


def corrections(turns: list[Turn]) -> list[str]:
    """List the user's objections, answers and refusals, latest first."""
    lines = []
    for turn in turns:
        for prompt in turn.texts("prompt"):
            if is_a_reversal(prompt) or is_a_complaint(prompt):
                lines.append(f"Turn {turn.id}. The user objected: {clipped(prompt, 400)}")
        answered = [step for step in turn.steps if step.detail or step.declined]
        lines += [f"Turn {turn.id}. {line}" for line in decisions(answered)]
    return lines[::-1]
