"""What a run checked, so that a later run can be known for the same check or a wider one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.shell.runners import Purpose
from sessrec.shell.runs import Run

# These choose some of the tests, or some of the packages.
_NARROWING = frozenset(
    """-k -m -t -run --run -g --grep --filter -F --testNamePattern --test-name-pattern
    --testPathPattern --testPathPatterns --tests --test --example -e --tag --name --ignore
    --deselect --exclude --package -pl --project --workspace -C --prefix --cwd --dir
    --select""".split()
)
_NARROWING_SWITCHES = frozenset(
    "--lf --last-failed --only-failures --onlyFailures --onlyChanged -short --lib --doc".split()
)
_WITH_A_VALUE = frozenset(
    """--tb --maxfail --color --cov --cov-report --config -c --config-file --format --formatter
    --output-format --reporter --timeout -timeout -count -n -o -p -r -W --durations --log-level
    --basetemp --junitxml --max-warnings --ext --require -j --jobs""".split()
)
# Options that mean otherwise for one runner.
_ALSO_NARROWING = {
    "cargo-test": ("-p",),
    "cargo-build": ("-p",),
    "tsc": ("-p",),
    "minitest": ("-n",),
}
_EVERYTHING = ("", ".", "--", "run", "verify", "discover", "+nightly")
_ALL_TESTS = ("test", "tests", "spec")
# A task with such a name runs all of its runner's work. `test:e2e` runs only a part.
_GENERAL_TASK = re.compile(r"(?:run.)?(?:tests?|lint|type.?check|check)(?::fix|\.sh)?")
_TARGET_SEPARATORS = ("/", "::", ".", ":", "[")


class Subject(NamedTuple):
    label: str  # As it is shown.
    names: Sequence[str]  # Two subjects that share one are the same check.
    purpose: str | None = None  # None if it is no check.
    targets: Sequence[str] = ()  # The files, folders or packages that it was given.
    filters: Sequence[str] = ()
    folder: str | None = None


def _as_target(word: str) -> str:
    return word.removeprefix("./").removesuffix("...").rstrip("/")


def _targets_and_filters(run: Run) -> tuple[list[str], list[str]]:
    narrowing = _NARROWING.union(_ALSO_NARROWING.get(run.name, ()))
    targets = []
    filters = []
    words = iter(run.arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option in narrowing or option.startswith("-Dtest"):
            filters.append(f"{option}={value if equals else next(words, '')}")
        elif word in _NARROWING_SWITCHES:
            filters.append(word)
        elif word in _WITH_A_VALUE:
            next(words, None)
        elif not word.startswith("-") and not word.isdigit():
            targets.append(_as_target(word))
    whole = _EVERYTHING + _ALL_TESTS if run.purpose is Purpose.TEST else _EVERYTHING
    if any(target in ("", ".") for target in targets):
        targets = []
    return [target for target in targets if target not in whole], filters


def _quoted(word: str) -> str:
    return f'"{word}"' if not word or re.search(r"[\s|&;()<>]", word) else word


def subject_of(run: Run, runner_seen: str | None) -> Subject:
    """`runner_seen` is the runner whose summary the run printed."""
    label = " ".join(map(_quoted, run.call.words))
    name = run.name.removesuffix(":fix")
    if run.purpose is None and runner_seen is None:
        operands = [word for word in run.arguments if not word.startswith("-")]
        return Subject(label, [" ".join([name, *operands])], folder=run.folder)
    names = [name]
    if runner_seen and run.runner is None and _GENERAL_TASK.fullmatch(name.rpartition("/")[2]):
        names.append(runner_seen)
    targets, filters = _targets_and_filters(run)
    return Subject(label, names, run.purpose or Purpose.ANY, targets, filters, run.folder)


def _is_within(target: str, wider: str) -> bool:
    if not target.startswith(wider):
        return False
    return target == wider or target[len(wider) :].startswith(_TARGET_SEPARATORS)


def covers(wide: Subject, narrow: Subject) -> bool:
    """Whether a pass of the first is a pass of the second."""
    if set(wide.names).isdisjoint(narrow.names) or not set(wide.filters) <= set(narrow.filters):
        return False
    # An agent's shell keeps its folder, so a line that names none may run in any.
    if wide.folder and narrow.folder and wide.folder != narrow.folder:
        return False
    if not wide.targets:
        return True
    inside = [any(_is_within(each, wider) for wider in wide.targets) for each in narrow.targets]
    return bool(inside) and all(inside)
