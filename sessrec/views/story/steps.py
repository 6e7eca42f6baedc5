"""Turning a recorded event into a step, with what it came to and what it tried."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from sessrec.agents.facts import LABELS, TASKS, Kind
from sessrec.base.patterns import lazy_pattern
from sessrec.record.journal.events import Event
from sessrec.shell import effects, evidence, outcomes
from sessrec.shell.outcomes import Outcome, Verdict
from sessrec.shell.programs import Role, git_arguments, is_probe, role_of
from sessrec.shell.runs import runs_in
from sessrec.shell.scope import Subject, label_of, subject_of
from sessrec.shell.syntax import Call, parse

StepId = tuple[int | str, ...]

_LONGEST_BARE_ANSWER = 16  # In bytes, which compare better across scripts than words do.

CALLS = ("command", "edit", "changed", "subagent", "tool")
IS_A_DECISION = "(kind IN ('question', 'plan') OR status = 'declined')"  # In SQL, of an event.
# How clients word it when a hook, a rule or a missing permission keeps a call from running.
_REFUSAL = lazy_pattern(
    r"(?i)(?:Error: )?(?:PreToolUse:\S+ hook|Hook PreToolUse|Tool execution (?:blocked|denied)"
    r"|(?:\w+ ){0,4}(?:blocked|denied|rejected) by (?:\S+ ){0,3}(?:hook|policy|rule)"
    r"|Permission (?:to use|for this|denied and could not)|Claude requested permissions"
    r"|This .{0,80}requires? approval|[^\n]{0,300} was blocked\. For security"
    r"|The user has specified a rule)"
)
_LOOKING_TOOL = lazy_pattern(
    r"(?i)read|view|grep|rg|glob|ls|list|read_(?:many_)?files?|list_dir(?:ectory)?"
    r"|(?:grep|file)_search|search_file_content"
)


class Result(StrEnum):
    """What a step came to, in the words that are shown."""

    PASSED = "passed"
    FIXED = "passes now"  # It ended a dead end.
    FAILED = "failed"
    UNKNOWN = "outcome unknown"
    LOOKED = "looked around"  # It only read. Finding nothing is no failure.
    NEVER_RAN = "never ran"
    DECLINED = "declined"
    PENDING = "no result recorded"


_RESULT_OF_STATUS = {
    "failed": Result.FAILED,
    "declined": Result.DECLINED,
    "cancelled": Result.NEVER_RAN,
    "pending": Result.PENDING,
}


class Attempt(NamedTuple):
    """One check or program that a command ran."""

    subject: Subject
    outcome: str


class Decision(NamedTuple):
    kind: str  # question, plan or declined.
    text: str
    answer: str | None


class Step(NamedTuple):
    kind: str
    text: str
    detail: str = ""
    tool: str | None = None
    status: str = "ok"  # As the agent reported it.
    exit_code: int | None = None
    subagent: str | None = None
    at: int = 0
    turn: int = 0
    session: int = 0
    result: Result = Result.PASSED
    outcome: str = Outcome.UNKNOWN  # A command's result, as `--json` gives it.
    attempts: Sequence[Attempt] = ()

    @property
    def failed(self) -> bool:
        return self.result is Result.FAILED

    @property
    def declined(self) -> bool:
        return self.status == "declined"

    @property
    def changed_a_file(self) -> bool:
        return self.kind in ("edit", "changed") and self.status == "ok"

    @property
    def took_work_back(self) -> bool:
        return self.kind == "command" and self.status == "ok" and effects.takes_work_back(self.text)

    @property
    def identity(self) -> StepId:
        """A key for a command that also holds in a `Synopsis`. Several may share one time."""
        return self.turn, self.at, *(attempt.subject.label for attempt in self.attempts)

    @property
    def cause(self) -> str:
        """The line of a failure's output that best says what went wrong."""
        return evidence.cause(self.detail)

    @property
    def error_message(self) -> str:
        if not self.exit_code:
            return self.detail
        return f"Exit code {self.exit_code}\n{self.detail}".removesuffix("\n")

    @property
    def call(self) -> str:
        """The command, or the tool's name with what it was to work on."""
        if self.kind == "command":
            return self.text
        return f"{self.tool or 'A tool'} {self.text}".strip()

    @property
    def is_decided_in_words(self) -> bool:
        """Whether the user refused with a reason, or answered in words of their own.

        A choice from a menu is not that, nor is a question in return or an answer as short as
        "yes, go ahead".
        """
        words = self.detail.strip()
        if self.declined:
            return bool(words) and self.kind != "question"
        is_their_own = self.kind == "plan" or self.status == "typed"
        says_something = len(words.encode(errors="replace")) > _LONGEST_BARE_ANSWER
        return is_their_own and says_something and not words.endswith(("?", "\uff1f"))

    @property
    def decision(self) -> Decision | None:
        if self.kind == "plan":
            verdict = {"approved": "approved", "declined": "not approved"}.get(self.status)
            return Decision("plan", self.text, self.detail or verdict)
        if self.kind == "question":
            return Decision("question", self.text, self.detail or None)
        if self.declined:
            return Decision("declined", self.call, self.detail or None)
        return None


def short_name(call: Call) -> str:
    """Name a call by its words. For git the subcommand is enough, since its messages differ."""
    git = git_arguments(call)
    return f"git {git[0]}" if git else label_of(call.words)


def acting_calls(command: str) -> list[Call]:
    """List the calls of a command line that do something, without its `cd` and its filters."""
    calls = parse(command).calls
    return [call for call in calls if role_of(call) is not Role.LOOK and not call.is_piped_into]


def _verdicts(command: str, exit_code: int | None, output: str, stored: str) -> list[Verdict]:
    """Return the stored verdicts, less any failure that the kept output doesn't bear out.

    A pass is taken as stored, since its output is gone.
    """
    kept = outcomes.parse_verdicts(stored)
    fits = len(kept) == len(runs_in(command))  # Not if the line was cut, masked or never judged.
    if fits and not output and not exit_code:
        return kept
    fresh = outcomes.judge(command, exit_code, output).verdicts
    if not fits:
        return fresh
    verdicts = []
    for old, new in zip(kept, fresh, strict=True):
        is_open = old.outcome is Outcome.UNKNOWN and new.outcome is Outcome.SKIPPED
        verdicts.append(new if old.outcome is Outcome.FAILED or is_open else old)
    return verdicts


def _subject_of_line(command: str, parts: list[Subject]) -> Subject | None:
    """Name a whole command line, for an outcome that belongs to none of its runs alone."""
    acting = acting_calls(command)
    if not acting or (len(acting) == 1 and parts):
        return None
    label = " && ".join(dict.fromkeys(map(short_name, acting)))
    if role_of(acting[-1]) is Role.CHORE:
        return Subject(label, [short_name(acting[-1])])
    purpose = next((part.purpose for part in reversed(parts) if part.purpose), None)
    return Subject(label, [label], purpose, parts=[name for part in parts for name in part.names])


@lru_cache(maxsize=4096)
def _judge_command(
    command: str, outcome: str, exit_code: int | None, output: str, stored: str
) -> tuple[Result, list[Attempt]]:
    line = parse(command)
    has_a_question = bool(line.calls) or command.startswith(("[ ", "[[ "))
    if line.is_understood and has_a_question and all(map(is_probe, line.calls)):
        return Result.LOOKED, []
    verdicts = _verdicts(command, exit_code, output, stored)
    attempts = []
    for run, verdict in zip(runs_in(command), verdicts, strict=True):
        if verdict.outcome is not Outcome.SKIPPED:
            attempts.append(Attempt(subject_of(run, verdict.runner), verdict.outcome))
    if outcome == Outcome.UNKNOWN:
        return Result.UNKNOWN, attempts
    if any(verdict.outcome in (Outcome.FAILED, Outcome.SKIPPED) for verdict in verdicts):
        return Result.FAILED, attempts
    culprits = outcomes.suspects(command, verdicts) if exit_code else []
    if culprits and line.is_understood and all(map(is_probe, culprits)):
        return Result.UNKNOWN, attempts
    whole = _subject_of_line(command, [attempt.subject for attempt in attempts])
    if whole and exit_code is not None:
        attempts.append(Attempt(whole, outcome))
    return Result(outcome), attempts


def judged(step: Step, outcome: str | None = None, verdicts: str = "") -> Step:
    """Decide what a step came to. `outcome` and `verdicts` are what intake made of its output."""
    result = _RESULT_OF_STATUS.get(step.status, Result.PASSED)
    if result is Result.FAILED and not step.exit_code and _REFUSAL.match(step.detail):
        result = Result.NEVER_RAN
    elif result is Result.FAILED and _LOOKING_TOOL.fullmatch(step.tool or ""):
        result = Result.LOOKED
    if step.kind != "command" or result not in (Result.PASSED, Result.FAILED):
        shown = Outcome.DECLINED if result is Result.DECLINED else Outcome.UNKNOWN
        return step._replace(result=result, outcome=shown)

    if result is Result.FAILED:
        outcome = Outcome.FAILED
    elif outcome not in (Outcome.PASSED, Outcome.UNKNOWN):
        outcome = outcomes.judge(step.text, step.exit_code, "").outcome
    result, attempts = _judge_command(step.text, outcome, step.exit_code, step.detail, verdicts)
    if outcome == Outcome.FAILED and result is not Result.FAILED:
        outcome = Outcome.UNKNOWN
    return step._replace(result=result, outcome=outcome, attempts=attempts)


def as_step(event: Event) -> Step:
    step = Step(
        event.kind,
        event.text,
        event.detail,
        event.tool,
        event.status,
        event.exit_code,
        event.subagent,
        event.at,
        event.turn,
        event.session,
    )
    return judged(step, event.outcome, event.verdicts or "")


def is_a_failure(event: Event) -> bool:
    """Tell whether a call ran and failed, and was more than a look that found nothing."""
    return event.status == "failed" and as_step(event).failed


def worth_telling(events: list[Event]) -> list[Event]:
    """Leave out a turn's labels and task lists, and each report that a fuller copy repeats.

    A subagent's report comes from its own file or a hook, and again as its parent heard it.
    """
    reports = [event for event in events if event.kind == "report"]
    reports.sort(key=lambda report: (-len(report.text), report.status, report.text))
    repeated = set()
    for position, report in enumerate(reports):
        fuller = [each for each in reports[:position] if each.subagent == report.subagent]
        if any(report.text.strip() in each.text for each in fuller):
            repeated.add(report.id)
    left_out = LABELS | TASKS | {Kind.HAND_OVER}
    return [event for event in events if event.kind not in left_out and event.id not in repeated]


def as_steps(events: Iterable[Event]) -> list[Step]:
    """Judge events that are in time order.

    A check that ran between `git stash` and `git stash pop` gets no verdict, since it ran on
    other code.
    """
    steps = list(map(as_step, events))
    stashed_at: dict[int, int] = {}  # By turn.
    for position, step in enumerate(steps):
        for move in effects.stash_moves(step.text) if step.kind == "command" else ():
            if move == "push":
                stashed_at[step.turn] = position
                continue
            for at in range(stashed_at.pop(step.turn, position + 1), position + 1):
                unsure = [each._replace(outcome=Outcome.UNKNOWN) for each in steps[at].attempts]
                steps[at] = steps[at]._replace(attempts=unsure)
    return steps


def changed_files(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(step.text for step in steps if step.changed_a_file))
