"""The calls of a command line that run something, and which of them are checks."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.programs import Role, role_of, without_prefixes
from sessrec.shell.runners import RUNNERS, Purpose, Runner
from sessrec.shell.syntax import Call, parse

_TASK_RUNNERS = frozenset(
    "npm pnpm yarn bun deno make gmake mise just task rake turbo nx composer poe".split()
)
_NOT_TASKS = ("run", "run-script", "task", "workspace", "workspaces")
# These choose the package or the folder that a task is run in.
PLACING_OPTIONS = ("--filter", "-F", "--workspace", "-w", "--prefix", "--cwd", "--dir", "-C")
_SCRIPT = lazy_pattern(r"(?:\./|(?:\./)?(?:bin|scripts?|\.?ci)/)\S+|\S+\.(?:sh|py|[cm]?[jt]s|rb)")
_INTERPRETER = lazy_pattern(r"(?:ba|z)?sh|python[\d.]*|node|tsx|ruby|uv|poetry|run")
_PURPOSE_IN_A_NAME = (
    (Purpose.TYPES, lazy_pattern(r"\b(?:type ?check|check types|types|tsc|mypy)\b")),
    (Purpose.LINT, lazy_pattern(r"\b(?:lint|clippy|vet|rubocop|flake8|pylint|shellcheck)\b")),
    (Purpose.TEST, lazy_pattern(r"\b(?:tests?|specs?|e2e|coverage|tox|nox|ctest)\b")),
    (Purpose.ANY, lazy_pattern(r"\b(?:checks?|verify|validate|ci|pre commit)\b")),
    (Purpose.BUILD, lazy_pattern(r"\b(?:build|compile)\b")),
)
# Checks that have no row of their own, so that only an exit code can speak for them.
_OTHER_CHECKS = lazy_pattern(
    r"(?:tox|nox|ctest|rubocop|flake8|pylint|shellcheck|pre-commit run|ty check"
    r"|(?:swift|deno|flutter|dart|bazel|sbt|zig|ng) (?:test|build|check|lint))(?= |$)"
)
_CHECKS_NOTHING = frozenset(
    "--help --version --collect-only --co --markers --fixtures --listTests --init --no-run".split()
)


class Run(NamedTuple):
    """A call that runs a program, as opposed to one that only reads or does a chore."""

    call: Call
    name: str  # The runner's, the task's or the script's. For any other program, all its words.
    arguments: list[str]
    purpose: Purpose | None  # None unless it is known for a check.
    runner: Runner | None  # If it is called directly.
    folder: str | None  # If the line names one.


@cache
def _runner_commands() -> re.Pattern[str]:
    rows = [f"(?P<r{row}>{each.command})" for row, each in enumerate(RUNNERS) if each.command]
    return re.compile(rf"(?:{'|'.join(rows)})(?:@\S+)?(?= |$)")


def _purpose_in(name: str) -> Purpose | None:
    words = re.sub(r"[^a-z0-9]+", " ", name.lower())
    for purpose, pattern in _PURPOSE_IN_A_NAME:
        if pattern.search(words):
            return purpose
    return None


def _starts(words: list[str]) -> list[int]:
    """List the positions at which a program may be named, as after `uv run` or `npx`."""
    return [
        position
        for position, word in enumerate(words[:12])
        if position == 0 or (not word.startswith("-") and words[position - 1] != "--with")
    ]


def _placing(launcher: list[str]) -> list[str]:
    """Return the options with which a launcher chooses a package, as in `pnpm -F web exec`."""
    found = []
    for option, value in pairwise(launcher):
        if option in PLACING_OPTIONS:
            found += [option, value]
    return found


def _as_runner(run: Run, words: list[str]) -> Run | None:
    for start in _starts(words):
        # Spaces part the words for the patterns, so there must be none within a word.
        named = [words[start].rpartition("/")[2], *words[start + 1 :]]
        text = " ".join(word.replace(" ", "_") for word in named)
        found = _runner_commands().match(text) or _OTHER_CHECKS.match(text)
        if found is None:
            continue
        taken = named[1 : found[0].count(" ") + 1]
        arguments = words[start + 1 + len(taken) :]
        if not found.lastgroup:
            purpose = _purpose_in(found[0]) or Purpose.ANY
            return run._replace(name=found[0], arguments=arguments, purpose=purpose)
        runner = RUNNERS[int(found.lastgroup[1:])]
        # What the pattern passed over, such as `-pl core` in `mvn -pl core test`, narrows it too.
        narrowing = [word for word in taken if not re.fullmatch("clean|test|check|run", word)]
        arguments = _placing(words[:start]) + narrowing + arguments
        return Run(run.call, runner.name, arguments, runner.purpose, runner, run.folder)
    return None


def _as_task(run: Run, words: list[str]) -> Run | None:
    start = next((each for each in _starts(words) if words[each] in _TASK_RUNNERS), None)
    if start is None:
        return None
    arguments = [word for word in words[start + 1 :] if word not in _NOT_TASKS]
    for position, word in enumerate(arguments):
        is_a_place = position > 0 and arguments[position - 1] in PLACING_OPTIONS
        if word.startswith("-") or is_a_place or not _purpose_in(word):
            continue
        others = arguments[:position] + arguments[position + 1 :]
        return run._replace(name=word, arguments=others, purpose=_purpose_in(word))
    if words[start] == "make" and all(word.startswith("-") for word in arguments):
        return run._replace(name="make", purpose=Purpose.BUILD)
    return None


def _as_script(run: Run, words: list[str]) -> Run | None:
    for position, word in enumerate(words):
        if _SCRIPT.fullmatch(word):
            name = word.removeprefix("./")
            purpose = _purpose_in(name.rpartition("/")[2])
            return run._replace(name=name, arguments=words[position + 1 :], purpose=purpose)
        if not _INTERPRETER.fullmatch(word.rpartition("/")[2]):
            break
    return None


def _run_of(call: Call, folder: str | None) -> Run:
    words = without_prefixes(call)
    name = " ".join(word for word in words if not word.startswith("-"))
    other = Run(call, name, [], None, None, folder)
    if not _CHECKS_NOTHING.isdisjoint(words):
        return other._replace(name=" ".join(words))
    return _as_runner(other, words) or _as_task(other, words) or _as_script(other, words) or other


@lru_cache(maxsize=4096)
def runs_in(command: str) -> list[Run]:
    """List the runs of a command line, in order."""
    runs = []
    folder = None
    for call in parse(command).calls:
        if call.program == "cd" and len(call.words) > 1:
            folder = call.words[-1].rstrip("/")
        elif role_of(call) is Role.RUN:
            runs.append(_run_of(call, folder))
    return runs
