"""Judging a command by its output, redacting a fact's text, and cutting it to size.

Redaction always comes first, since a cut could part a secret from the name that gives it away.
"""

from collections.abc import Callable, Iterable

from sessrec.agents.facts import Fact, Kind, Status
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import clipped, consecutive_runs
from sessrec.record.intake.line_hashes import added_by, is_generated
from sessrec.record.intake.shell_writes import written_by
from sessrec.shell import effects, evidence, outcomes
from sessrec.shell.outcomes import Outcome
from sessrec.shell.syntax import parse

MAX_COMMAND_CHARACTERS = 20_000
TAIL_LINES = 40
TAIL_CHARACTERS = 4_000
TELLING_LINES = 20
_LONGEST_TELLING_LINE = 300
_GAP = "[...]"
_NOT_DONE = (Status.FAILED, Status.DECLINED, Status.CANCELLED)
_PULL_REQUEST_LINK = lazy_pattern(r"(?m)^https://\S+/pull/\d+$")
_TERMINAL_CODES = lazy_pattern(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


def _shown(output: str) -> str:
    return _TERMINAL_CODES.sub("", output).replace("\r\n", "\n")


def _with_gaps_marked(lines: list[str], positions: Iterable[int]) -> list[str]:
    kept = []
    for run in consecutive_runs(positions):
        if run[0] > 0:
            kept.append(_GAP)
        kept += [clipped(lines[position], _LONGEST_TELLING_LINE) for position in run]
    return kept


def _telling_lines(lines: list[str]) -> list[str]:
    return _with_gaps_marked(lines, evidence.telling_positions(lines)[:TELLING_LINES])


def _excerpt(output: str) -> str:
    """Cut a failure's output to its end, after those of the earlier lines that name a failure."""
    whole = output.strip("\n")
    tail = "\n".join(whole[-TAIL_CHARACTERS:].split("\n")[-TAIL_LINES:])
    if tail == whole:
        return whole
    earlier = whole[: -len(tail)].split("\n")[:-1]
    return "\n".join([*_telling_lines(earlier), _GAP, tail])


def shortened_command(command: str) -> str:
    if len(command) <= MAX_COMMAND_CHARACTERS:
        return command
    half = MAX_COMMAND_CHARACTERS // 2
    return f"{command[:half]}\n[...]\n{command[-half:]}"


class Cleaner:
    """Judges, redacts and cuts facts.

    It needs no journal, so an import runs it on the other core.
    """

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact

    def clean(self, fact: Fact) -> None:
        """Judge and redact all of a fact but `text`, which the recorder still needs as it is."""
        if fact.kind is Kind.COMMAND:
            self.judge(fact, fact.text)
        self._clean_detail(fact)
        if fact.change and fact.status not in _NOT_DONE and not is_generated(fact.text):
            fact.added_lines = added_by(fact.change, self._redact)
        fact.change = None

    def judge(self, fact: Fact, command: str) -> None:
        """Give a command, or its late result, its outcome. Only a failure's output is kept."""
        if fact.outcome or fact.status is Status.PENDING:
            return
        output = _shown(fact.output)
        fact.output = ""
        if fact.status in (Status.DECLINED, Status.CANCELLED):
            fact.outcome = Outcome.DECLINED if fact.status is Status.DECLINED else Outcome.UNKNOWN
            return
        if effects.opens_a_pull_request(command) and "already exists" not in output:
            link = _PULL_REQUEST_LINK.search(output)
            fact.pull_request = link[0] if link else None
        outcome, verdicts = outcomes.judge(command, fact.exit_code, output)
        if fact.status is Status.FAILED and fact.exit_code is None:
            outcome = Outcome.FAILED  # It was blocked, or ran out of time.
        else:
            fact.written = written_by(fact, command, output or fact.detail, self._redact)
        fact.outcome = outcome
        fact.verdicts = outcomes.format_verdicts(verdicts)
        if outcome is not Outcome.FAILED:
            fact.status = Status.OK
            fact.detail = ""
        elif fact.status is not Status.FAILED:
            fact.status = Status.FAILED
            self._keep_hidden_failure(fact, command, output)

    def _keep_hidden_failure(self, fact: Fact, command: str, output: str) -> None:
        fact.detail = output
        if outcomes.prints_a_file(parse(command)):  # Whose contents are not ours to keep.
            fact.detail = "\n".join(_telling_lines(self._redact(output).split("\n")))
            fact.detail_is_clean = True

    def _clean_detail(self, fact: Fact) -> None:
        if not fact.detail or fact.detail_is_clean:
            return
        if fact.status is Status.FAILED:
            fact.detail = _excerpt(self._redact(_shown(fact.detail)))
        else:
            fact.detail = self._redact(fact.detail)
        fact.detail_is_clean = True
