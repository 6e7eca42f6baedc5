"""What a run checked, so that a later run can be known for the same check or a wider one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.runners import Purpose
from sessrec.shell.runs import PLACING_OPTIONS, Run

# These choose some of the tests, or some of the packages.
_NARROWING = frozenset(
    """-k -m -t -run --run -g --grep --testNamePattern --test-name-pattern
    --testPathPattern --testPathPatterns --tests --test --example -e --tag --name --ignore
    --deselect --exclude --package -pl --project --select""".split()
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
_GENERAL_TASK = lazy_pattern(r"(?:run.)?(?:tests?|lint|type.?check|check)(?::fix|\.sh)?")
_WHOLE_SUITE = lazy_pattern(r"(?:ci|verify|validate|pre-commit run|tox|nox)(?:\.sh)?")
_TARGET_SEPARATORS = ("/", "::", ".", ":", "[")


class Subject(NamedTuple):
    """What a run checked: its runner or task, and the files and tests that it was limited to."""

    label: str  # As it is shown.
    names: Sequence[str]  # Two subjects that share one are the same check.
    purpose: str | None = None  # None if it is no check.
    targets: Sequence[str] = ()  # The files, folders or packages that it was given.
    filters: Sequence[str] = ()
    folder: str | None = None
    runner: str | None = None  # The one that it called, or whose summary it printed.
    is_general: bool = False  # A task such as `test` or `ci`, which may call any runner.
    parts: Sequence[str] = ()  # For a line of several runs taken as one, their names.


def _last_part(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def _as_target(word: str) -> str:
    return word.removeprefix("./").removesuffix("...").rstrip("/")


def _targets_and_filters(run: Run) -> tuple[list[str], list[str]]:
    narrowing = _NARROWING.union(_ALSO_NARROWING.get(run.name, ()))
    targets = []
    filters = []
    words = iter(run.arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option in PLACING_OPTIONS and (option != "-w" or run.runner is None):
            filters.append(f"in={_last_part(value if equals else next(words, ''))}")
        elif option in narrowing or option.startswith("-Dtest"):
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


def label_of(words: list[str]) -> str:
    return " ".join(map(_quoted, words))


def subject_of(run: Run, runner_seen: str | None) -> Subject:
    """Work out what a run checked. `runner_seen` is the runner whose summary it printed."""
    label = label_of(run.call.words)
    name = run.name.removesuffix(":fix")
    if run.purpose is None and runner_seen is None:
        operands = [word for word in run.arguments if not word.startswith("-")]
        return Subject(label, [" ".join([name, *operands])], folder=run.folder)
    task = "" if run.runner else _last_part(name)
    names = [name]
    if runner_seen and _GENERAL_TASK.fullmatch(task):
        names.append(runner_seen)
    targets, filters = _targets_and_filters(run)
    return Subject(
        label,
        names,
        run.purpose or Purpose.ANY,
        targets,
        filters,
        run.folder,
        runner=run.runner.name if run.runner else runner_seen,
        is_general=bool(_GENERAL_TASK.fullmatch(task) or _WHOLE_SUITE.fullmatch(task)),
    )


def _is_within(target: str, wider: str) -> bool:
    if not target.startswith(wider):
        return False
    return target == wider or target[len(wider) :].startswith(_TARGET_SEPARATORS)


def covers(wide: Subject, narrow: Subject) -> bool:
    """Tell whether a pass of the first subject proves a pass of the second."""
    if set(wide.names).isdisjoint(narrow.names) or not set(wide.filters) <= set(narrow.filters):
        return False
    # An agent's shell keeps its folder, so a line that names none may run in any.
    if wide.folder and narrow.folder and _last_part(wide.folder) != _last_part(narrow.folder):
        return False
    if not wide.targets:
        return True
    inside = [any(_is_within(each, wider) for wider in wide.targets) for each in narrow.targets]
    return bool(inside) and all(inside)


def _may_call(task: Subject, other: Subject) -> bool:
    """Tell whether a general task may have the other check behind it."""
    if not task.is_general or other.purpose is None:
        return False
    if task.purpose == Purpose.ANY:
        return True
    return task.purpose == other.purpose and None in (task.runner, other.runner)


def _is_alike(later: Subject, earlier: Subject) -> bool:
    if not {*later.names, later.runner}.isdisjoint([*earlier.names, *earlier.parts]):
        return True
    if earlier.runner in later.names or _may_call(later, earlier):
        return True
    return earlier.runner is None and _may_call(earlier, later)


def _differ(ones: Sequence[str], others: Sequence[str]) -> bool:
    """Tell whether both name something, and no name of one is a part of a name of the other."""
    pairs = [(one, other) for one in ones for other in others]
    return bool(pairs) and not any(one in other or other in one for one, other in pairs)


def _values_of(option: str, subject: Subject) -> list[str]:
    pairs = [each.partition("=") for each in subject.filters]
    return [value for name, _, value in pairs if name == option]


def _are_apart(one: Subject, other: Subject) -> bool:
    """Tell whether two runs were given different folders, files, packages or tests."""
    folders = [each.folder for each in (one, other) if each.folder and ".." not in each.folder]
    are_comparable = len(folders) == 2 and folders[0].startswith("/") == folders[1].startswith("/")
    if are_comparable and _differ(folders[:1], folders[1:]):
        return True
    for option in {each.partition("=")[0] for each in one.filters}:
        if _differ(_values_of(option, one), _values_of(option, other)):
            return True
    return _differ(one.targets, other.targets)


def may_repeat(later: Subject, earlier: Subject) -> bool:
    """Tell whether the later run may have checked any of what the earlier one did.

    `covers` is strict, since it leads to a claim. This is generous, since it withdraws one.
    """
    return _is_alike(later, earlier) and not _are_apart(later, earlier)
