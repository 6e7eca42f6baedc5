"""The tests, type checks, linters and builds that were run, each with its last true outcome."""

from sessrec.base.text import counted
from sessrec.render.excerpts import headline
from sessrec.render.export import overview
from sessrec.render.markdown import code
from sessrec.shell import evidence
from sessrec.shell.outcomes import Outcome
from sessrec.views.story.attempts import Standing, standings
from sessrec.views.story.features import Feature

_MOST = 8


def _line(check: Standing) -> str:
    line = f"- {code(headline(check.subject.label))}: "
    if check.outcome == Outcome.FAILED:
        line += "**failed**"
        if check.run.detail.strip():
            line += f", {code(headline(evidence.cause(check.run.detail)))}"
    else:
        line += "passed" if check.outcome == Outcome.PASSED else "outcome unknown"
    remarks = []
    if check.outdated:
        remarks.append("files changed afterwards")
    if check.ran_again:
        remarks.append("a later run gave no verdict")
    return f"{line} ({'; '.join(remarks)})" if remarks else line


def as_markdown(feature: Feature) -> str:
    """Empty if there are none. The list may be cut, so failures come first, then the latest."""
    checks = sorted(
        standings(overview.steps_of(feature)),
        key=lambda check: (check.outcome != Outcome.FAILED, check.outdated, -check.run.at),
    )
    lines = list(map(_line, checks[:_MOST]))
    if len(checks) > _MOST:
        lines.append(f"- and {counted(len(checks) - _MOST, 'more check')}")
    return "\n".join(lines)
