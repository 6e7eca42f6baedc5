"""Finding the runners' verdicts in a command's output, and the lines that say what went wrong."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.runners import RUNNERS, Runner

Level = Literal["failed", "passed", "fault"]
_Claim = tuple[Runner, Level, str]  # A sign without its position.

_LEVELS: tuple[Level, ...] = ("failed", "passed", "fault")
_LONGEST_LINE = 300
_MOST_LINES = 2000  # From each end.
# What `grep -n`, mise, turbo, `pnpm -r` and `docker compose` put before each line.
_LABEL = lazy_pattern(
    r"\d+[:-]|\[[\w:./-]+\] |[\w@/.-]+:[\w:-]+: |[\w@/.-]+ [a-z][\w:-]+: |[a-z][\w.-]* +\| "
)
_ASSERTION = lazy_pattern(
    r"E {2,}\S|Assertion\w*(?: \[\w+\])?:|(?:[eE]rror: )?expect\(|assertion .*failed"
    r"|(?:Expected|Received|expected|got):? |\S+_test\.go:\d+: |\u00d7 "
)
# A passing test may log these too.
_ERROR = lazy_pattern(
    r"[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)|(?:error|fatal|panic)(?:\[\w+\])?: "
    r"|thread '.*' .*panicked|.*: (?:command )?not found"
)


class Sign(NamedTuple):
    runner: Runner
    level: Level
    line: str
    position: int


@cache
def _pattern(runner: Runner) -> re.Pattern[str]:
    groups = [
        f"(?P<{level}>{getattr(runner, level)})" for level in _LEVELS if getattr(runner, level)
    ]
    return re.compile("|".join(groups))


def _without_label(line: str) -> str:
    label = _LABEL.match(line)
    return line[label.end() :].lstrip() if label else ""


@cache
def _line_reader(runners: tuple[Runner, ...]) -> Callable[[str], list[_Claim]]:
    """Return a function that lists what these runners would mean by a line."""
    # Most lines are no runner's, and one joined pattern dismisses them in a single match.
    patterns = [getattr(runner, level) for runner in runners for level in _LEVELS]
    anyone = re.compile("|".join(filter(None, patterns)))

    @lru_cache(maxsize=4096)  # A check prints much the same each time that it runs.
    def claims_on(line: str) -> list[_Claim]:
        if not anyone.match(line):
            line = _without_label(line)
            if not line or not anyone.match(line):
                return []
        claims = []
        for runner in runners:
            match = _pattern(runner).match(line)
            if match:
                level = next(level for level in _LEVELS if level == match.lastgroup)
                claims.append((runner, level, line))
        return claims

    return claims_on


def find(lines: list[str], runners: tuple[Runner, ...] = RUNNERS) -> list[Sign]:
    """Find the lines that state a verdict or a fault, in order. One can be several runners'."""
    claims_on = _line_reader(runners)
    found = []
    for position, line in enumerate(lines):
        if _MOST_LINES <= position < len(lines) - _MOST_LINES:
            continue
        for claim in claims_on(line.strip()[:_LONGEST_LINE]):
            found.append(Sign(*claim, position))
    return found


def _matching(pattern: re.Pattern[str], lines: list[str]) -> list[int]:
    return [at for at, line in enumerate(lines) if pattern.match(line.strip()[:_LONGEST_LINE])]


def telling_positions(lines: list[str]) -> list[int]:
    """Return the positions of the lines that name a failure, the surest first."""
    of_runners = [each.position for each in find(lines) if each.level != "passed"]
    return list(dict.fromkeys(of_runners + _matching(_ASSERTION, lines) + _matching(_ERROR, lines)))


def cause(output: str) -> str:
    """Pick the one line that best says what went wrong."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    found = [each for each in find(lines) if each.level != "passed"]
    # A fault may also be a banner or a row of dots.
    faults = [each for each in found if each.level == "fault" and each.line[0] not in "=\u23af"]
    named = [each.position for each in faults if not each.line.endswith(("%]", ":"))]
    verdicts = [each.position for each in found]
    best_first = (
        [at for at in named if re.search(r" - |: | error ", lines[at])],
        [at for at in _matching(_ASSERTION, lines) if at not in verdicts],
        named,
        [each.position for each in found if each.runner.command],
        [at for at in _matching(_ERROR, lines) if at not in verdicts][-1:],
    )
    for positions in best_first:
        if positions:
            at = positions[0]
            # ruff, like rustc, gives the place on a line of its own, below the message.
            start = max(at - 1, 0) if lines[at].startswith("--> ") else at
            return " ".join(" ".join(lines[start : at + 1]).split())
    return lines[-1] if lines else ""
