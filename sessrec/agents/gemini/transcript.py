"""Gemini CLI's tool calls and chat files as facts."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, Status, count, string, table
from sessrec.agents.gemini import prompts
from sessrec.base.paths import absolute
from sessrec.git.checkouts import first_line

# The client's own lines, after the output. The output may hold look-alikes, but not at its end.
_TRAILER = re.compile(
    r"(?:Exit Code: (-?\d{1,9})|(Signal|Background PIDs|Process Group PGID): .*"
    r"|</untrusted_context>|)"
)
_TOO_LARGE = re.compile(r"\AOutput too large\. .*\n")
# The client writes these in the model's name.
_INTERRUPTED = "[The previous response was interrupted before it completed.]"
_BINARY_RECEIVED = "Binary content received. Proceeding with analysis."


def config_folder() -> Path:
    return absolute(os.environ.get("GEMINI_CLI_HOME") or "~") / ".gemini"


def _shell_result(text: str) -> tuple[int | None, str]:
    text = _TOO_LARGE.sub("", prompts.without_context(text))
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
    elif tool == "invoke_agent":
        name, task = string(arguments, "agent_name"), string(arguments, "prompt")
        facts = [common.subagent_fact(session, tool, name, task)]
    return common.failed(facts, session, tool, error) if error else facts


def _is_subagents(file: Path) -> bool:
    return file.parent.parent.name == "chats" and file.parent.name != "chats"


def _project_of(file: Path) -> str:
    chats = file.parent.parent if _is_subagents(file) else file.parent
    return first_line(chats.parent / ".project_root")


def subagent_files(file: Path) -> list[Path]:
    session = re.sub(r"[^\w-]", "", string(common.first_record(file), "sessionId") or "")
    return sorted((file.parent / session).glob("*.jsonl")) if session else []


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
        if _is_subagents(path):
            self.note(session=path.parent.name, subagent=path.stem)
        self._said: list[Fact] = []

    def finish(self) -> list[Fact]:
        said, self._said = self._said, []
        return said

    def feed(self, record: Json) -> list[Fact]:
        identity, kind = string(record, "id"), record.get("type")
        text = common.content_text(record.get("content")) if kind == "gemini" else ""
        if text == _INTERRUPTED:
            # Written when the session goes on, so its own time may be days after the turn.
            self._said = []
            return list(self.stamped(common.ending(self.session, None, "Interrupted.")))
        self.note(
            session="subagent" not in self.where and string(record, "sessionId"),
            at=common.nanoseconds(string(record, "timestamp")),
        )
        if identity and kind == "user" and "subagent" not in self.where:
            return self._user(identity, record)
        if identity and kind == "gemini" and text != _BINARY_RECEIVED:
            return self._model(identity, record, text)
        return []

    def _user(self, identity: str, record: Json) -> list[Fact]:
        sent = prompts.of_message(record.get("content"))
        if not sent:
            return []
        typed = prompts.of_message(record.get("displayContent")) or sent
        # Text that the client sends to go on with a turn is displayed as that turn's prompt.
        # Only a command can be typed again and expand to something else.
        if (
            common.checksum(typed) == self.where.get("typed")
            and common.checksum(sent) != self.where.get("sent")
            and not typed.startswith("/")
            and typed != sent
        ):
            return list(self.stamped([Fact(Kind.RESUME, self.session, hook_text=sent)]))
        self.note(
            turn=RECORD_KEY + identity, typed=common.checksum(typed), sent=common.checksum(sent)
        )
        prompt = Fact(Kind.PROMPT, self.session, text=typed, opens_turn=True)
        prompt.hook_text = sent if sent != typed else None
        return [*self._reply(), *self.stamped([prompt])]

    def _model(self, identity: str, record: Json, text: str) -> list[Fact]:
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
        if one.get("name") == "complete_task" and not error:
            result = table(one, "args").get("result")
            report = string(result, "response") if isinstance(result, dict) else result
            facts = common.said(self.session, common.content_text(report))
        began, ended = (common.nanoseconds(string(part, "timestamp")) for part in (message, one))
        # An id is little more than the time, which subagents that run together can share.
        key = self.where.get("subagent", "") + (string(one, "id") or f"{message['id']}:{ended}")
        for fact in self.stamped(facts, key):
            fact.launched = string(one, "agentId") if fact.kind is Kind.SUBAGENT else None
            if began and ended:
                fact.at, fact.duration = ended, max(ended - began, 0)
            yield fact
