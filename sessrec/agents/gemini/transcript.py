"""Gemini CLI's tool calls and chat files as facts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, Status, count, string, table
from sessrec.checkouts import first_line
from sessrec.paths import absolute

# The client's own lines, after the output. The output may hold look-alikes, but not at its end.
_TRAILER = re.compile(
    r"(?:Exit Code: (-?\d{1,9})|(Signal|Background PIDs|Process Group PGID): .*"
    r"|</untrusted_context>|)"
)


def config_folder() -> Path:
    return absolute(os.environ.get("GEMINI_CLI_HOME") or "~") / ".gemini"


def _shell_result(text: str) -> tuple[int | None, str]:
    lines, code = text.removeprefix("<untrusted_context>\n").split("\n"), 0
    while lines and (trailer := _TRAILER.fullmatch(lines[-1])):
        lines.pop()
        if trailer[2] == "Signal":
            code = 128
        elif trailer[1]:
            code = int(trailer[1])
            break
    ran = bool(lines) and lines[0].startswith(("Output: ", "Command: "))
    return code if ran else None, "\n".join(lines).removeprefix("Output: ")


def call(session: str, tool: str, arguments: Json, output: str, error: str | None) -> list[Fact]:
    facts = []
    if tool == "run_shell_command":
        facts = [
            common.command_fact(
                session, tool, string(arguments, "command") or "", *_shell_result(output)
            )
        ]
    elif tool in ("write_file", "replace"):
        facts = [common.edit_fact(session, tool, string(arguments, "file_path") or "")]
    return common.failed(facts, session, tool, error) if error else facts


def _project_of(file: Path) -> str:
    return first_line(file.parent.parent / ".project_root")


def opens_with(record: Json) -> bool:
    return "projectHash" in record


def past(folders: Iterable[Path]) -> Iterator[Path]:
    folders = list(folders)
    files = sorted(config_folder().glob("tmp/*/chats/session-*.jsonl"))
    return (file for file in files if common.is_under(_project_of(file), folders))


class Reader(common.TurnReader):
    """A message is written again each time it changes. Its ids make that harmless."""

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self.note(cwd=_project_of(path))
        self._said: list[Fact] = []

    def finish(self) -> list[Fact]:
        said, self._said = self._said, []
        return said

    def feed(self, record: Json) -> list[Fact]:
        self.note(
            session=string(record, "sessionId"), at=common.nanoseconds(string(record, "timestamp"))
        )
        identity, text = string(record, "id"), common.content_text(record.get("content"))
        if (
            record.get("type") == "user"
            and identity
            and text
            and not text.startswith("<session_context>")
        ):
            self.note(turn=RECORD_KEY + identity)
            prompt = common.content_text(record.get("displayContent")) or text
            return [
                *self._reply(),
                *self.stamped([Fact(Kind.PROMPT, self.session, text=prompt, opens_turn=True)]),
            ]
        if record.get("type") != "gemini" or not identity:
            return []
        calls = record.get("toolCalls")
        # Text is the reply unless its message goes on to call a tool.
        self._said = (
            list(self.stamped([Fact(Kind.REPLY, self.session, text=text, status=Status.PENDING)]))
            if text and not calls
            else []
        )
        facts = (
            [fact for one in calls if isinstance(one, dict) for fact in self._call(one, record)]
            if isinstance(calls, list)
            else []
        )
        if tokens := table(record, "tokens"):
            output = count(tokens, "output") + count(tokens, "thoughts")
            facts += self.stamped(
                [
                    common.usage_fact(
                        self.session,
                        identity,
                        count(tokens, "input"),
                        output,
                        count(tokens, "cached"),
                    )
                ]
            )
        return facts

    def _reply(self) -> list[Fact]:
        for fact in self._said:
            fact.status = Status.OK
        return self.finish()

    def _call(self, one: Json, message: Json) -> Iterator[Fact]:
        if one.get("status") not in ("success", "error", "cancelled"):
            return
        results = one.get("result")
        first = (
            results[0]
            if isinstance(results, list) and results and isinstance(results[0], dict)
            else {}
        )
        response = table(table(first, "functionResponse"), "response")
        error = None if one["status"] == "success" else string(response, "error") or one["status"]
        facts = call(
            self.session,
            string(one, "name") or "",
            table(one, "args"),
            string(response, "output") or "",
            error,
        )
        began, ended = (common.nanoseconds(string(part, "timestamp")) for part in (message, one))
        for fact in self.stamped(facts, string(one, "id") or f"{message['id']}:{ended}"):
            if began and ended:
                fact.at, fact.duration = ended, max(ended - began, 0)
            yield fact
