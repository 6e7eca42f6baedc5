"""Judging a command and each run in it, by its exit code or else by the runners' summaries."""

import re
from collections import Counter
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell import evidence
from sessrec.shell.evidence import Sign
from sessrec.shell.programs import Role, is_probe, role_of
from sessrec.shell.runners import RUNNERS, Purpose, Runner
from sessrec.shell.runs import Run, runs_in
from sessrec.shell.syntax import Call, CommandLine, parse

_SEARCHES = ("grep", "egrep", "rg")
_PRINTERS = (*_SEARCHES, "cat", "bat", "head", "tail", "less", "sed", "awk", "gh", "curl")
_NAMED_TASK = lazy_pattern(
    r'^\[([\w:.-]+)\] |(?:script|task) ["`](\S+)["`]|[\[ ]([\w:-]+)\] Error|Recipe `(\S+)`'
)
_HARDLY_FAILS = ("cd", "pushd", "popd", "echo", "printf", "true", "sleep", "set", "source", ".")
_FILTERS = ("tail", "head", "cat", "tee", "sort", "uniq", "cut", "wc")
_KILLED = (130, 137, 143)  # As by a time-out, which is no verdict of the program's own.
_LAST_LINES = 15  # Where a script that swallows an exit code would have left the summary.
_OF_ANY_RUN = tuple(runner for runner in RUNNERS if not runner.command)


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"
    DECLINED = "declined"
    SKIPPED = "skipped"  # Of a run only: it could not start, or the line stopped before it.


class Verdict(NamedTuple):
    outcome: Outcome
    runner: str | None = None  # The one whose summary was seen.


class Judgement(NamedTuple):
    outcome: Outcome
    verdicts: list[Verdict]  # One for each of the line's runs.


def format_verdicts(verdicts: list[Verdict]) -> str:
    """Write verdicts as the journal keeps them. The result holds no recorded text."""
    return " ".join(f"{verdict.outcome}:{verdict.runner or ''}" for verdict in verdicts)


def parse_verdicts(text: str) -> list[Verdict]:
    pairs = [word.split(":") for word in text.split()]
    return [Verdict(Outcome(outcome), runner or None) for outcome, runner in pairs]


def _prints_a_file(call: Call, line: CommandLine) -> bool:
    """Tell whether the call prints a file that the line itself didn't write."""
    if call.program not in _PRINTERS or call.is_piped_into or call.writes:
        return False
    written = set()
    for other in line.calls:
        written.update(other.words[1:] if other.program == "tee" else other.writes)
    return written.isdisjoint(call.words)


def prints_a_file(line: CommandLine) -> bool:
    return any(_prints_a_file(call, line) for call in line.calls)


def _may_hide_failures(call: Call, lines: int) -> bool:
    """Tell whether the call is a filter that can let a pass through, but not a later failure."""
    if not call.is_piped_into:
        return False
    arguments = " ".join(call.words[1:])
    if call.program in _SEARCHES:
        return "-v" not in call.words and not re.search("(?i)fail|error|test result", arguments)
    if call.program != "head":
        return False
    limit = re.search(r"\d{1,9}", arguments)
    return "-c" in call.words or lines >= (int(limit[0]) if limit else 10)


def _runner_behind(found: list[Sign]) -> str | None:
    """Name the runner that printed the signs, going by a line that no other runner could print."""
    claims = Counter(each.position for each in found)
    for each in found:
        if each.runner.command and claims[each.position] == 1:
            return each.runner.name
    return None


def _is_of(found: Sign, line: str, run: Run, runs: list[Run]) -> bool:
    """Tell whether the run can have printed the line in which the sign was found."""
    named = _NAMED_TASK.search(line)
    task = named[named.lastindex or 0] if named else None
    if task and any(other.name == task for other in runs):
        return run.name == task
    if found.runner.name == "task":
        return len(runs) == 1 or run.runner is None
    is_a_build = found.level == "passed" and found.runner.purpose is Purpose.BUILD
    if is_a_build and run.purpose is Purpose.TEST:  # The tests come after it.
        return False
    if run.runner and found.runner.command:
        return found.runner is run.runner
    if any(other.runner is found.runner for other in runs):
        return False
    if any(other.purpose is found.runner.purpose for other in runs):
        return run.purpose is found.runner.purpose
    return True


def _is_a_bare_ok(found: Sign, run: Run, lines: list[str]) -> bool:
    """Tell whether a sign is an `OK` from any script, and not unittest's after its count."""
    if found.line != "OK" or run.runner is found.runner:
        return False
    return not any(line.startswith("Ran ") for line in lines[: found.position][-2:])


def _verdict_from(found: list[Sign], run: Run, is_cut: bool) -> Verdict:
    """Judge a run by the signs that it printed. With `is_cut`, a filter may have hidden some."""
    summaries = [each for each in found if each.level != "fault"]
    own = [each for each in summaries if each.runner is run.runner]
    if run.runner and run.runner.sums_up_once:
        summaries = [each for each in summaries if each not in own[:-1]]
    last_summary = summaries[-1].position if summaries else -1
    failures = [each for each in summaries if each.level == "failed"]
    failures += [each for each in found if each.level == "fault" and each.position > last_summary]
    runner = run.runner.name if run.runner else _runner_behind(found[::-1])
    reasons = {each.runner.name for each in found} - {"task"}
    if failures and run.purpose and reasons == {"launcher"}:
        return Verdict(Outcome.SKIPPED, runner)
    if failures:
        return Verdict(Outcome.FAILED, runner)
    is_partial = is_cut and any(each.runner.by_part for each in summaries)
    if summaries and not is_partial:
        return Verdict(Outcome.PASSED, runner)
    return Verdict(Outcome.UNKNOWN, runner)


class _Output:
    """What a line printed, and what that says of each of its runs."""

    def __init__(self, command: str, text: str) -> None:
        self._line = parse(command)
        self._runs = runs_in(command)
        self._lines = text.rstrip().split("\n") if text.strip() else []
        self._is_cut = any(_may_hide_failures(call, len(self._lines)) for call in self._line.calls)

    @cached_property
    def _signs(self) -> list[list[Sign]]:
        """For each run, the signs that it can have printed."""
        return [self._without_old_logs(self._evidence(run, self._lines), run) for run in self._runs]

    def _runners(self, run: Run) -> tuple[Runner, ...]:
        return (run.runner, *_OF_ANY_RUN) if run.runner else RUNNERS

    def _evidence(self, run: Run, lines: list[str]) -> list[Sign]:
        if not lines:
            return []
        found = evidence.find(lines, self._runners(run))
        found = [each for each in found if not _is_a_bare_ok(each, run, lines)]
        return [each for each in found if _is_of(each, lines[each.position], run, self._runs)]

    def _without_old_logs(self, found: list[Sign], run: Run) -> list[Sign]:
        """Drop the signs that may be an earlier run's, from a file that the line prints."""
        calls = self._line.calls
        printing = [at for at, call in enumerate(calls) if _prints_a_file(call, self._line)]
        if not printing or not found:
            return found
        if run.call.writes:
            return []
        position = next(at for at, call in enumerate(calls) if call is run.call)
        summaries = [each for each in found if each.level != "fault"]
        if len({each.level for each in summaries}) < 2:
            return found
        return summaries[:1] if position < printing[0] else summaries[-1:]

    def shows_a_failure(self, number: int) -> bool:
        """Tell whether a failure was printed that may be this run's."""
        verdict = _verdict_from(self._signs[number], self._runs[number], self._is_cut)
        return verdict.outcome in (Outcome.FAILED, Outcome.SKIPPED)

    def verdict(self, number: int) -> Verdict:
        """Judge a run by the output. A line that several runs can have printed blames none."""
        run, found = self._runs[number], self._signs[number]
        if not found:
            return _verdict_from([], run, self._is_cut)
        places = [{each.position for each in signs} for signs in self._signs]
        sharing = [at for at, others in enumerate(places) if others & places[number]]
        by_all = _verdict_from(found, run, self._is_cut)
        if len(sharing) == 1:
            return by_all
        summaries = {e.position: e for e in found if e.level != "fault" and e.runner.command}
        if by_all.outcome is Outcome.PASSED and len(summaries) >= len(sharing):
            return by_all
        are_alike = all(places[at] == places[number] for at in sharing)
        sums_up_once = all(each.runner.sums_up_once for each in summaries.values())
        if are_alike and sums_up_once and len(summaries) == len(sharing):
            own_summary = list(summaries.values())[sharing.index(number)]
            return _verdict_from([own_summary], run, is_cut=False)
        shared = {place for at in sharing if at != number for place in places[at]}
        own = [each for each in found if each.position not in shared]
        return _verdict_from(own, run, self._is_cut)

    def verdict_after_success(self, run: Run) -> Verdict:
        """Judge a run that exited 0.

        A runner is believed, but a script may swallow an exit code.
        """
        if run.runner:
            return Verdict(Outcome.PASSED, run.runner.name)
        found = self._evidence(run, self._lines[-_LAST_LINES:])
        verdict = _verdict_from(found, run, is_cut=False)
        summaries = [each for each in found if each.level != "fault"]
        ends_in_failure = bool(summaries) and summaries[-1].level == "failed"
        if ends_in_failure and run.purpose and not prints_a_file(self._line):
            return verdict
        return Verdict(Outcome.PASSED, verdict.runner if run.purpose else None)


def _is_only_a_search_without_a_match(line: CommandLine, exit_code: int) -> bool:
    """Tell whether the exit code is that of a last `grep`, as in `pytest | grep FAILED`."""
    last = line.calls[-1]
    return exit_code == 1 and last.program in _SEARCHES and last.is_heard


def _hides_a_chore(line: CommandLine) -> bool:
    """Tell whether the line ends in a chore whose exit code is lost, as in `git push | tail`."""
    steps = [call for call in line.calls if role_of(call) is not Role.LOOK]
    steps = [call for call in steps if not call.is_piped_into and call.program not in _PRINTERS]
    return bool(steps) and role_of(steps[-1]) is Role.CHORE and not steps[-1].is_heard


def _hardly_fails(call: Call) -> bool:
    return call.program in (_FILTERS if call.is_piped_into else _HARDLY_FAILS)


def suspects(command: str, verdicts: list[Verdict]) -> list[Call]:
    """Return the calls that can have given a line its failing exit code."""
    calls = parse(command).calls
    fallible = [call for call in calls if not _hardly_fails(call)]
    # If none of them is heard, the agent's shell has `pipefail` set, or a fallback failed too.
    fallible = [call for call in fallible if call.is_heard] or fallible
    pairs = zip(runs_in(command), verdicts, strict=True)
    passed = {id(run.call) for run, verdict in pairs if verdict.outcome is Outcome.PASSED}
    return [call for call in fallible if id(call) not in passed] or fallible


def _with_the_blame(command: str, verdicts: list[Verdict]) -> list[Verdict]:
    """Mark a run as failed if no other call can have caused the line's failing exit code."""
    if any(verdict.outcome in (Outcome.FAILED, Outcome.SKIPPED) for verdict in verdicts):
        return verdicts
    culprits = suspects(command, verdicts)
    if len(culprits) != 1 or is_probe(culprits[0]):
        return verdicts
    return [
        verdict._replace(outcome=Outcome.FAILED) if run.call is culprits[0] else verdict
        for run, verdict in zip(runs_in(command), verdicts, strict=True)
    ]


def _along_the_chain(command: str, verdicts: list[Verdict]) -> list[Verdict]:
    """Correct the verdicts by `&&`: runs after a failure were skipped, and earlier ones passed."""
    calls = parse(command).calls
    by_call = {id(run.call): each for run, each in zip(runs_in(command), verdicts, strict=True)}
    outcomes = {call: verdict.outcome for call, verdict in by_call.items()}
    for call in calls:
        before = {outcomes.get(id(required)) for required in call.requires}
        is_stopped = bool(before & {Outcome.FAILED, Outcome.SKIPPED})
        if is_stopped and outcomes.get(id(call)) is not Outcome.PASSED:
            outcomes[id(call)] = Outcome.SKIPPED
    for call in reversed(calls):
        if outcomes.get(id(call)) in (Outcome.PASSED, Outcome.FAILED):
            for required in call.requires:
                if outcomes.get(id(required), Outcome.UNKNOWN) is Outcome.UNKNOWN:
                    outcomes[id(required)] = Outcome.PASSED
    return [verdict._replace(outcome=outcomes[call]) for call, verdict in by_call.items()]


def judge(command: str, exit_code: int | None, output: str) -> Judgement:
    """Judge a command line and each of its runs. `exit_code` is None if the agent gave none."""
    line = parse(command)
    runs = runs_in(command)
    printed = _Output(command, output if runs else "")
    verdicts = []
    shows_a_failure = False
    for number, run in enumerate(runs):
        if exit_code == 0 and run.call.is_heard:
            verdicts.append(printed.verdict_after_success(run))
        else:
            verdicts.append(printed.verdict(number))
            shows_a_failure |= printed.shows_a_failure(number)
    verdicts = _along_the_chain(command, verdicts)
    outcomes = {verdict.outcome for verdict in verdicts}

    if exit_code and not (runs and _is_only_a_search_without_a_match(line, exit_code)):
        blamed = verdicts if exit_code in _KILLED else _with_the_blame(command, verdicts)
        return Judgement(Outcome.FAILED, _along_the_chain(command, blamed))
    if shows_a_failure or outcomes & {Outcome.FAILED, Outcome.SKIPPED}:
        return Judgement(Outcome.FAILED, verdicts)
    # Beside a check that passed, a helper whose exit code is lost doesn't make the line unknown.
    of_checks = {
        v.outcome for v, run in zip(verdicts, runs, strict=True) if run.purpose or v.runner
    }
    if Outcome.UNKNOWN in (of_checks or outcomes):
        return Judgement(Outcome.UNKNOWN, verdicts)
    if not runs and (exit_code is None or not line.is_understood or _hides_a_chore(line)):
        return Judgement(Outcome.UNKNOWN, verdicts)
    return Judgement(Outcome.PASSED, verdicts)
