"""An event as a reader sees it, without the journal's bookkeeping."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal.events import Event
from sessrec.shell import outcomes
from sessrec.shell.outcomes import Outcome

CALLS = ("command", "edit", "changed", "subagent", "tool")


class Decision(NamedTuple):
    kind: str  # question, plan or declined.
    text: str
    answer: str | None


class Step(NamedTuple):
    kind: str
    text: str
    detail: str = ""
    tool: str | None = None
    status: str = "ok"
    exit_code: int | None = None
    subagent: str | None = None
    at: int = 0
    turn: int = 0
    outcome: str = Outcome.UNKNOWN  # With `verdicts`, of a command only.
    verdicts: str = ""

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def declined(self) -> bool:
        return self.status == "declined"

    @property
    def changed_a_file(self) -> bool:
        return self.kind in ("edit", "changed") and self.status == "ok"

    @property
    def error_message(self) -> str:
        if not self.exit_code:
            return self.detail
        return f"Exit code {self.exit_code}\n{self.detail}".removesuffix("\n")

    @property
    def call(self) -> str:
        """A command, or another tool with what it was to work on."""
        if self.kind == "command":
            return self.text
        return f"{self.tool or 'A tool'} {self.text}".strip()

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


def _outcome_and_verdicts(command: Event) -> tuple[str, str]:
    if command.outcome:
        return command.outcome, command.verdicts or ""
    if command.status == "declined":
        return Outcome.DECLINED, ""
    if command.status in ("pending", "cancelled"):
        return Outcome.UNKNOWN, ""
    # An earlier format stored it, and kept no output unless the exit code told of a failure.
    outcome, verdicts = outcomes.judge(command.text, command.exit_code, command.detail)
    if command.status == "failed":
        outcome = Outcome.FAILED
    return outcome, outcomes.format_verdicts(verdicts)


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
    )
    if event.kind != "command":
        return step
    outcome, verdicts = _outcome_and_verdicts(event)
    return step._replace(outcome=outcome, verdicts=verdicts)


def changed_files(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(step.text for step in steps if step.changed_a_file))
