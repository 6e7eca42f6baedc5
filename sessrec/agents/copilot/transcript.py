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
from sessrec.paths import absolute

_EXIT_LINE = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>")


def config_folder() -> Path:
    return absolute(os.environ.get("COPILOT_HOME") or "~/.copilot")


def call(session: str, tool: str, given: Any, output: str, error: str | None) -> list[Fact]:
    arguments, facts = common.decoded(given), []
    if tool == "bash":
        before, _, last = output.rstrip().rpartition("\n")
        ended = _EXIT_LINE.fullmatch(last)
        code = int(ended[1]) if ended else None
        facts = [
            common.command_fact(session, tool, string(arguments, "command") or "", code, before)
        ]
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
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, {"session": path.parent.name} | state)
        self._started: dict[str, tuple[Json, int | None]] = {}

    def finish(self) -> Iterator[Fact]:
        """Calls that are still running, or whose client was killed."""
        for key, (data, _) in self._started.items():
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
        return list(
            self._facts(
                string(record, "type"), string(record, "id") or str(self.where.get("at")), data
            )
        )

    def _facts(self, kind: str | None, identity: str, data: Json) -> Iterable[Fact]:
        text, key = string(data, "content"), f"{self.where.get('turn')}:{data.get('toolCallId')}"
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = table(data, "context") or data
            self.note(
                session=string(data, "sessionId"),
                cwd=string(context, "cwd"),
                branch=string(context, "branch"),
            )
        elif kind == "user.message" and text and data.get("source", "user") == "user":
            self.note(turn=RECORD_KEY + identity)
            return self.stamped([Fact(Kind.PROMPT, self.session, text=text, opens_turn=True)])
        elif (
            kind == "assistant.message"
            and text
            and not data.get("toolRequests")
            and not data.get("parentToolCallId")
        ):
            return self.stamped([Fact(Kind.REPLY, self.session, text=text)])
        elif kind == "session.usage_record" and self.where.get("turn"):
            names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
            given, output, read, written = (count(table(data, "usage"), name) for name in names)
            return self.stamped(
                [common.usage_fact(self.session, identity, given, output, read, written)]
            )
        elif kind == "tool.execution_start":
            self._started[key] = data, self.where.get("at")
        elif kind == "tool.execution_complete":
            return self._completed(key, data)
        return ()

    def _completed(self, key: str, data: Json) -> Iterator[Fact]:
        output = string(table(data, "result"), "content") or ""
        error = None if data.get("success") else string(table(data, "error"), "message") or "failed"
        start, began = self._started.pop(key, (None, None))
        if start is None:
            # An earlier reading saw the start, so only the outcome is news.
            code = common.exit_code(table(data, "shellExecution").get("exitCode"))
            [fact] = self.stamped(
                [common.command_fact(self.session, "", "", code, output.rpartition("\n")[0])]
            )
            fact.kind, fact.key = Kind.RESULT, key
            yield from common.failed([fact], self.session, "", error) if error else [fact]
            return
        facts = call(
            self.session, string(start, "toolName") or "", start.get("arguments"), output, error
        )
        for number, fact in enumerate(self.stamped(facts)):
            fact.key = f"{key}:{number}" if number else key
            fact.duration = max((fact.at or 0) - began, 0) if began else None
            yield fact
