"""The chat extension's event files. They have Copilot CLI's event names, and other tools."""

from pathlib import Path

from sessrec.agents import builders, changes, common
from sessrec.agents.base import Unknown
from sessrec.agents.facts import Fact, Json, string, table
from sessrec.agents.turn_reader import HeldText, KeylessReader


def recognises(record: Json) -> bool:
    return record.get("type") == "session.start" and "vscodeVersion" in table(record, "data")


def _edit(session: str, tool: str, arguments: Json) -> list[Fact]:
    path = string(arguments, "filePath")
    if path is None:
        return []
    replaced = changes.of_replacements(arguments, "oldString", "newString")
    written = changes.of_file(None, common.first_string(arguments, "content", "code"))
    return [builders.edit_fact(session, tool, path, replaced or written)]


def _call(session: str, tool: str, arguments: Json) -> list[Fact]:
    match tool:
        case "run_in_terminal":
            command = common.required(arguments, "command")
            return [builders.command_fact(session, tool, command, None, "")]
        case "create_file" | "replace_string_in_file" | "insert_edit_into_file":
            return _edit(session, tool, arguments)
        case "multi_replace_string_in_file":
            replacements = common.objects_in(arguments.get("replacements"))
            return [fact for each in replacements for fact in _edit(session, tool, each)]
        case "apply_patch":
            patch = string(arguments, "input") or ""
            return builders.patch_facts(session, tool, patch, add_overwrites=True)
    return []


class EventReader(KeylessReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._said = HeldText()
        self._started: dict[str | None, list[Fact]] = {}  # By the call's id.

    def feed(self, record: Json) -> list[Fact]:
        data = table(record, "data")
        self.remember(at=common.nanoseconds(string(record, "timestamp")))
        match record.get("type"):
            case "session.start":
                self.remember(session=string(data, "sessionId"))
                return []
            case "user.message":
                prompt = common.required(data, "content").strip()
                return self.finish() + self.begin_turn(prompt)
            case "assistant.message":
                text = (string(data, "content") or "").strip()
                return self._said.hold(self.stamp(builders.remark_facts(self.session, text)))
            case "tool.execution_start":
                tool = common.required(data, "toolName")
                calls = _call(self.session, tool, common.as_object(data.get("arguments")))
                self._started[string(data, "toolCallId")] = self.stamp_calls(calls)
                return self._said.as_remark()
            case "tool.execution_complete":
                return self._complete(data)
            case "assistant.turn_start" | "assistant.turn_end":
                return []
        raise Unknown

    def _complete(self, data: Json) -> list[Fact]:
        calls = self._started.pop(string(data, "toolCallId"), [])
        if calls and data.get("success") is False:
            return [builders.failure_fact(calls, self.session, calls[0].tool or "", "failed")]
        return calls

    def finish(self) -> list[Fact]:
        """Give out the reply, and the calls whose completion the extension never wrote."""
        calls = [call for started in self._started.values() for call in started]
        self._started.clear()
        return calls + self._said.as_reply()
