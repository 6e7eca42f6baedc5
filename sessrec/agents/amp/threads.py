"""Amp's thread files, and what `amp threads export` prints."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import builders, changes, common
from sessrec.agents.base import Source, Unknown
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, Status, Tokens, count, string, table
from sessrec.agents.json_input import json_document
from sessrec.agents.turn_reader import TurnReader
from sessrec.base.paths import user_data_folder

_SHELL_TOOLS = ("Bash", "shell_command")
_STATUS_TOOL = "shell_command_status"


def stored(thread: str = "T-*") -> Iterable[Path]:
    return (user_data_folder() / "amp/threads").glob(f"{thread}.json")


def recognises(record: Json) -> bool:
    return str(record.get("id")).startswith("T-") and "messages" in record


def records(source: Source) -> Iterator[Json]:
    """Yield the thread's header, then its messages."""
    document = json_document(source.path)
    messages = common.objects_in(document.pop("messages", None))
    yield document | {"role": "thread"}
    yield from messages


def _call(session: str, tool: str, arguments: Json, result: Json) -> list[Fact]:
    command = common.first_string(arguments, "cmd", "command")
    path = string(arguments, "path")
    if tool in _SHELL_TOOLS and command:
        code = common.exit_code(result.get("exitCode"))
        fact = builders.command_fact(session, tool, command, code, string(result, "output") or "")
        fact.workdir = common.first_string(arguments, "cwd", "workdir")
        return [fact]
    if tool == "create_file" and path:
        change = changes.of_file(None, arguments.get("content"))
        return [builders.edit_fact(session, tool, path, change)]
    if tool == "edit_file" and path:
        replaced = changes.of_replacements(arguments, "old_str", "new_str")
        change = changes.of_unified_diff(result.get("diff")) or replaced
        return [builders.edit_fact(session, tool, path, change)]
    if tool == "undo_edit" and path:  # Its diff has lines that the agent didn't write.
        return [builders.edit_fact(session, tool, path)]
    if tool == "Task":
        title = string(arguments, "description")
        return [builders.subagent_fact(session, tool, title, string(arguments, "prompt"))]
    patch = string(arguments, "patchText") or ""
    return builders.patch_facts(session, tool, patch, add_overwrites=True)


def _as_it_ended(session: str, tool: str, arguments: Json, run: Json) -> list[Fact]:
    facts = _call(session, tool, arguments, table(run, "result"))
    status = string(run, "status")
    if status in ("done", "running"):
        return facts
    if status == "rejected-by-user":
        return [builders.declined_fact(facts, session, tool)]
    if status in ("error", "cancelled"):
        message = string(table(run, "error"), "message") or string(run, "error") or status
        return [builders.failure_fact(facts, session, tool, message)]
    return []


def _is_running(result: Json) -> bool:
    return "pid" in result and result.get("exitCode") is None


class AmpReader(TurnReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._calls: dict[str | None, tuple[Json, int | None]] = {}  # With the time that it ended.
        self._tools_ended: dict[str, int | None] = {}  # By the id of the message that called them.
        self._running: dict[str, str | None] = {}  # The keys of commands, by their process ids.

    def feed(self, record: Json) -> list[Fact]:
        match record.get("role"):
            case "thread":
                self._begin(record)
                return []
            case "user":
                return self._from_user(record)
            case "assistant":
                return self._from_model(record)
            case "info":
                return []
        raise Unknown

    def _begin(self, header: Json) -> None:
        self.remember(session=string(header, "id"))
        self.remember(at=common.from_milliseconds(header.get("created")))
        for tree in common.objects_in(table(table(header, "env"), "initial").get("trees"))[:1]:
            ref = string(table(tree, "repository"), "ref") or ""
            self.remember(cwd=common.path_of_uri(tree.get("uri")))
            if ref.startswith("refs/heads/"):
                self.remember(branch=ref.removeprefix("refs/heads/"))
        for trace in common.objects_in(table(header, "meta").get("traces")):
            if trace.get("name") == "tools":
                message = str(table(trace, "context").get("messageId"))
                self._tools_ended[message] = common.nanoseconds(string(trace, "endTime"))

    def _from_user(self, message: Json) -> list[Fact]:
        facts = []
        for block in common.objects_in(message.get("content")):
            if block.get("type") == "tool_result":
                facts += self._result(string(block, "toolUseID"), table(block, "run"))
        text = common.content_text(message.get("content"))
        if not text:
            return facts
        self.position["prompts"] = self.position.get("prompts", 0) + 1
        number = message.get("messageId", self.position["prompts"])
        self.remember(at=common.from_milliseconds(table(message, "meta").get("sentAt")))
        self.remember(turn=f"{RECORD_KEY}{self.session}:{number}")
        return facts + self.stamp([Fact(Kind.PROMPT, self.session, text=text, opens_turn=True)])

    def _from_model(self, message: Json) -> list[Fact]:
        usage = table(message, "usage")
        number = str(message.get("messageId"))
        self.remember(at=common.nanoseconds(string(usage, "timestamp")))
        blocks = common.objects_in(message.get("content"))
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        for call in calls:
            self._calls[string(call, "id")] = (call, self._tools_ended.get(number))
        said = builders.remark_facts if calls else builders.reply_facts
        facts = said(self.session, common.content_text(blocks))
        if usage:
            tokens = Tokens(
                input=count(usage, "inputTokens"),
                output=count(usage, "outputTokens"),
                cache_read=count(usage, "cacheReadInputTokens"),
                cache_write=count(usage, "cacheCreationInputTokens"),
            )
            key = f"{self.session}:{number}:{self.at}"
            model = string(usage, "model")
            facts.append(Fact(Kind.USAGE, self.session, key=key, tokens=tokens, model=model))
        return self.stamp(facts)

    def _result(self, call_id: str | None, run: Json) -> list[Fact]:
        if call_id not in self._calls:
            return []
        call, ended = self._calls.pop(call_id)
        self.remember(at=ended)
        tool = string(call, "name") or "tool"
        arguments = table(call, "input")
        result = table(run, "result")
        if tool == _STATUS_TOOL:
            return self._late_result(str(arguments.get("pid")), result)
        key = builders.call_key(None, call_id)  # As from plugin.js, which knows of no turns.
        facts = _as_it_ended(self.session, tool, arguments, run)
        if _is_running(result):
            self._running[str(result["pid"])] = key
            for fact in facts:
                fact.status = Status.PENDING
        return self.stamp(facts, key)

    def _late_result(self, process: str, result: Json) -> list[Fact]:
        code = common.exit_code(result.get("exitCode"))
        if code is None or process not in self._running:
            return []
        key = self._running.pop(process)
        output = string(result, "output") or ""
        return self.stamp([builders.result_fact(self.session, key, code, output)])
