"""Copilot CLI's tool calls and event files as facts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sessrec.agents import common
from sessrec.agents.facts import (
    RECORD_KEY,
    Fact,
    Json,
    Kind,
    Status,
    Unreadable,
    count,
    string,
    table,
)
from sessrec.base.paths import absolute

_EXIT_LINE = re.compile(r"<(?:shellId: (\S+) completed|exited) with exit code (-?\d{1,9})>")
_RUNNING_LINE = re.compile(r"<command .*?shellId: ([^\s>]+).*>")


def config_folder() -> Path:
    return absolute(os.environ.get("COPILOT_HOME") or "~/.copilot")


def call(session: str, tool: str, given: Any, output: str, error: str | None) -> list[Fact]:
    arguments, facts = common.decoded(given), []
    if tool == "bash":
        before, _, last = output.rstrip().rpartition("\n")
        ended = _EXIT_LINE.fullmatch(last)
        code = int(ended[2]) if ended else None
        facts = [
            common.command_fact(session, tool, string(arguments, "command") or "", code, before)
        ]
    elif tool == "task":
        title, task = string(arguments, "description"), string(arguments, "prompt")
        facts = [common.subagent_fact(session, tool, title, task)]
    elif tool in ("create", "edit") and "path" in arguments:
        facts = [common.edit_fact(session, tool, string(arguments, "path") or "")]
    elif tool in ("apply_patch", "edit"):
        patch = (
            given if isinstance(given, str) and not arguments else string(arguments, "input") or ""
        )
        facts = [common.edit_fact(session, tool, path) for path in common.patched_paths(patch)]
    return common.failed(facts, session, tool, error) if error else facts


def opens_with(record: Json) -> bool:
    return record.get("type") == "session.start"


def past(folders: Iterable[Path]) -> Iterator[Path]:
    folders = list(folders)
    for file in sorted(config_folder().glob("session-state/*/events.jsonl")):
        context = table(table(common.first_record(file), "data"), "context")
        if common.is_under(context.get("cwd"), folders):
            yield file


class Reader(common.TurnReader):
    """Subagents write to their parent's file, and each of their records has an `agentId`."""

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, {"session": path.parent.name} | state)
        self._started: dict[str, tuple[Json, int | None, str | None]] = {}
        # The call that each shell in the background is running.
        self._shells: dict[str, str] = self.where.setdefault("shells", {})
        # Exit codes from notices, held back since the output may follow.
        self._noticed: dict[str, Fact] = {}

    def finish(self) -> Iterator[Fact]:
        yield from self._noticed.values()
        # Calls that are still running, or whose client was killed.
        for key, (data, _, subagent) in self._started.items():
            self.where["subagent"] = subagent
            facts = call(
                self.session, string(data, "toolName") or "", data.get("arguments"), "", None
            )
            for fact in self.stamped(facts[:1]):
                fact.key, fact.status = key, Status.PENDING
                yield fact

    def feed(self, record: Json) -> list[Fact]:
        if not isinstance(data := record.get("data"), dict):
            raise Unreadable("a record without data")
        self.note(at=common.nanoseconds(string(record, "timestamp")))
        self.where["subagent"] = string(record, "agentId")
        return list(
            self._facts(
                string(record, "type"), string(record, "id") or str(self.where.get("at")), data
            )
        )

    def _facts(self, kind: str | None, identity: str, data: Json) -> Iterable[Fact]:
        text, subagent = string(data, "content"), self.where["subagent"]
        # A subagent's call can outlast the turn.
        key = f"{subagent or self.where.get('turn')}:{data.get('toolCallId')}"
        if kind in ("session.start", "session.resume", "session.context_changed") and not subagent:
            context = table(data, "context") or data
            self.note(
                session=string(data, "sessionId"),
                cwd=string(context, "cwd"),
                branch=string(context, "branch"),
            )
        elif kind == "user.message" and text:
            return self.stamped(self._message(identity, text, data))
        elif kind == "hook.end" and data.get("hookType") == "agentStop" and not subagent:
            answer = table(data, "output")
            if answer.get("decision") == "block":
                self.note(blocked_with=common.checksum(string(answer, "reason") or ""))
        elif kind == "assistant.message" and not data.get("toolRequests"):
            if subagent or not data.get("parentToolCallId"):
                return self.stamped(common.said(self.session, text))
        elif kind == "session.task_complete":
            return self.stamped(common.said(self.session, string(data, "summary")))
        elif kind == "session.error" and self.where.get("turn"):
            error = string(data, "message") or "API error"
            return self.stamped(common.ending(self.session, None, error))
        elif kind == "session.usage_record" and self.where.get("turn"):
            return self.stamped(self._usage(identity, table(data, "usage")))
        elif kind == "system.notification":
            self._notice(table(data, "kind"))
        elif kind == "tool.execution_start":
            self._started[key] = data, self.where.get("at"), subagent
        elif kind == "tool.execution_complete":
            return self._completed(key, data)
        return ()

    def _message(self, identity: str, text: str, data: Json) -> list[Fact]:
        if not self.where["subagent"]:
            # The reason that a stop hook gave for going on is queued as if the user had typed it.
            is_reason = common.checksum(text) == self.where.get("blocked_with")
            if is_reason:
                del self.where["blocked_with"]
            if is_reason or data.get("source", "user") != "user":
                resume = Fact(Kind.RESUME, self.session, hook_text=text)
                return [resume] if self.where.get("turn") else []
            self.note(turn=RECORD_KEY + identity)
        return [Fact(Kind.PROMPT, self.session, text=text, opens_turn=True)]

    def _usage(self, identity: str, usage: Json) -> Iterator[Fact]:
        names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
        yield common.usage_fact(self.session, identity, *(count(usage, name) for name in names))
        # A subagent's shell, and so git's hook, has a second id for it, which is only found here.
        second_id = string(table(usage, "accounting"), "sourceSessionId")
        if self.where["subagent"] and second_id and second_id != self.session:
            yield Fact(Kind.LAUNCH, self.session, launched=second_id)

    def _result(self, key: str, code: int | None, output: str) -> Fact:
        [fact] = self.stamped([common.command_fact(self.session, "", "", code, output)])
        fact.kind, fact.key = Kind.RESULT, key
        return fact

    def _notice(self, about: Json) -> None:
        key = self._shells.get(str(about.get("shellId")))
        if key and (code := common.exit_code(about.get("exitCode"))) is not None:
            self._noticed[key] = self._result(key, code, "")

    def _follow_shells(self, key: str, tool: str | None, output: str) -> Iterator[Fact]:
        """A command left running has its outcome in the later call that reads its shell."""
        before, _, last = output.rstrip().rpartition("\n")
        if running := _RUNNING_LINE.fullmatch(last):
            if tool == "bash" or (tool is None and running[1] not in self._shells):
                self._shells[running[1]] = key
        elif (ended := _EXIT_LINE.fullmatch(last)) and ended[1] in self._shells:
            command = self._shells.pop(ended[1])
            if tool != "bash":  # That would be a new command in the same shell.
                self._noticed.pop(command, None)
                yield self._result(command, int(ended[2]), before)

    def _completed(self, key: str, data: Json) -> Iterator[Fact]:
        output = string(table(data, "result"), "content") or ""
        error = None if data.get("success") else string(table(data, "error"), "message") or "failed"
        start, began, _ = self._started.pop(key, (None, None, None))
        tool = string(start or {}, "toolName")
        outcomes = list(self._follow_shells(key, tool, output))
        yield from outcomes
        if start is None:
            # An earlier reading saw the start, so only the outcome is news.
            code = common.exit_code(table(data, "shellExecution").get("exitCode"))
            fact = self._result(key, code, output.rpartition("\n")[0])
            if not outcomes:
                yield from common.failed([fact], self.session, "", error) if error else [fact]
            return
        facts = call(self.session, tool or "", start.get("arguments"), output, error)
        for number, fact in enumerate(self.stamped(facts)):
            fact.key = f"{key}:{number}" if number else key
            fact.duration = max((fact.at or 0) - began, 0) if began else None
            yield fact
