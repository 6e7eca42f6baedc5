"""Copilot CLI's event files as facts."""

from pathlib import Path
from typing import Any, NamedTuple

from sessrec.agents import builders, common
from sessrec.agents.copilot import tools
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
from sessrec.agents.turn_reader import TurnReader


class _StartedCall(NamedTuple):
    tool: str | None
    arguments: Any
    at: int | None
    subagent: str | None


def recognises(record: Json) -> bool:
    return record.get("type") in ("session.start", "user.message") and "data" in record


class CopilotReader(TurnReader):
    """Reads an event file, in which subagents' records stand too, each with an `agentId`."""

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, {"session": path.parent.name} | state)
        self._started_calls: dict[str, _StartedCall] = {}
        # The call that each shell in the background is running.
        self._shells: dict[str, str] = self.position.setdefault("shells", {})
        # Exit codes from notices, held back since the output may follow.
        self._held_results: dict[str, Fact] = {}
        self._rejections: dict[str, str] = {}  # What the user said to each call that they denied.

    def finish(self) -> list[Fact]:
        facts = list(self._held_results.values())
        # Calls that are still running, or whose client was killed.
        for key, call in self._started_calls.items():
            self.position["subagent"] = call.subagent
            attempted = tools.call_facts(self.session, call.tool or "", call.arguments, "", None)
            for fact in self.stamp(attempted[:1]):
                fact.key = key
                fact.status = Status.PENDING
                facts.append(fact)
        return facts

    def feed(self, record: Json) -> list[Fact]:
        data = record.get("data")
        if not isinstance(data, dict):
            raise Unreadable("a record without data")
        self.remember(at=common.nanoseconds(string(record, "timestamp")))
        self.position["subagent"] = string(record, "agentId")
        kind = string(record, "type") or ""
        record_id = string(record, "id") or str(self.at)
        if kind.startswith("session."):
            return self.stamp(self._session_event(kind, record_id, data))

        match kind:
            case "user.message":
                return self.stamp(self._user_message(record_id, data))
            case "assistant.message":
                return self.stamp(self._assistant_message(data))
            case "permission.completed":
                self._permission_answered(data)
            case "hook.end":
                self._hook_ended(data)
            case "system.notification":
                self._notice(table(data, "kind"))
            case "tool.execution_start":
                self._call_started(data)
            case "tool.execution_complete":
                return self._call_completed(data)
        return []

    def _session_event(self, kind: str, record_id: str, data: Json) -> list[Fact]:
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                self._context_changed(data)
            case "session.task_complete":
                return builders.reply_facts(self.session, string(data, "summary"))
            case "session.error" if self.turn:
                error = string(data, "message") or "API error"
                return [builders.end_fact(self.session, error)]
            case "session.usage_record" if self.turn:
                return self._usage(record_id, table(data, "usage"))
        return []

    def _context_changed(self, data: Json) -> None:
        if self.subagent:
            return
        context = table(data, "context") or data
        self.remember(
            session=string(data, "sessionId"),
            cwd=string(context, "cwd"),
            branch=string(context, "branch"),
        )

    def _hook_ended(self, data: Json) -> None:
        if data.get("hookType") != "agentStop" or self.subagent:
            return
        answer = table(data, "output")
        if answer.get("decision") == "block":
            reason = string(answer, "reason") or ""
            self.remember(blocked_with=common.checksum(reason))

    def _permission_answered(self, data: Json) -> None:
        result = table(data, "result")
        if result.get("kind") == "denied-interactively-by-user":
            self._rejections[self._call_key(data)] = string(result, "feedback") or ""

    def _user_message(self, record_id: str, data: Json) -> list[Fact]:
        text = string(data, "content")
        if not text:
            return []
        prompt = Fact(Kind.PROMPT, self.session, text=text, opens_turn=True)
        if self.subagent:
            return [prompt]

        # The reason that a stop hook gave for going on is queued as if the user had typed it.
        if common.checksum(text) == self.position.get("blocked_with"):
            del self.position["blocked_with"]
            return self._resume(text)
        if data.get("source", "user") != "user":
            return self._resume(text)
        self.remember(turn=RECORD_KEY + record_id)
        return [prompt]

    def _resume(self, text: str) -> list[Fact]:
        if not self.turn:
            return []
        return [Fact(Kind.RESUME, self.session, hook_text=text)]

    def _assistant_message(self, data: Json) -> list[Fact]:
        if data.get("parentToolCallId") and not self.subagent:
            return []
        if data.get("toolRequests"):
            return builders.remark_facts(self.session, string(data, "content"))
        return builders.reply_facts(self.session, string(data, "content"))

    def _usage(self, record_id: str, usage: Json) -> list[Fact]:
        fact = builders.usage_fact(
            self.session,
            record_id,
            model=string(usage, "model"),
            all_input=count(usage, "inputTokens"),
            output=count(usage, "outputTokens"),
            cache_read=count(usage, "cacheReadTokens"),
            cache_write=count(usage, "cacheWriteTokens"),
        )
        # A subagent's shell, and so git's hook, has a second id for it, which is only found here.
        second_id = string(table(usage, "accounting"), "sourceSessionId")
        if self.subagent and second_id and second_id != self.session:
            return [fact, Fact(Kind.LAUNCH, self.session, launched=second_id)]
        return [fact]

    def _result_fact(self, key: str, code: int | None, output: str) -> Fact:
        [fact] = self.stamp([builders.result_fact(self.session, key, code, output)])
        return fact

    def _notice(self, notice: Json) -> None:
        key = self._shells.get(str(notice.get("shellId")))
        code = common.exit_code(notice.get("exitCode"))
        if key and code is not None:
            self._held_results[key] = self._result_fact(key, code, "")

    def _follow_shells(self, key: str, tool: str | None, output: str) -> list[Fact]:
        """Note a command that is left running, or give its result when its shell is read."""
        printed, last_line = tools.split_last_line(output)
        running = tools.RUNNING_LINE.fullmatch(last_line)
        if running:
            shell = running["shell"]
            if tool == "bash" or (tool is None and shell not in self._shells):
                self._shells[shell] = key
            return []

        exited = tools.EXIT_LINE.fullmatch(last_line)
        if not exited or exited["shell"] not in self._shells:
            return []
        command_key = self._shells.pop(exited["shell"])
        if tool == "bash":  # A new command in the same shell.
            return []
        self._held_results.pop(command_key, None)
        return [self._result_fact(command_key, int(exited["code"]), printed)]

    def _call_key(self, data: Json) -> str:
        # A subagent's call can outlast the turn.
        owner = self.subagent or self.turn
        return f"{owner}:{data.get('toolCallId')}"

    def _call_started(self, data: Json) -> None:
        call = _StartedCall(string(data, "toolName"), data.get("arguments"), self.at, self.subagent)
        self._started_calls[self._call_key(data)] = call

    def _call_completed(self, data: Json) -> list[Fact]:
        key = self._call_key(data)
        output = string(table(data, "result"), "content") or ""
        error = None
        if not data.get("success"):
            error = string(table(data, "error"), "message") or "failed"
        if key in self._rejections:
            error = tools.rejection(self._rejections.pop(key))

        call = self._started_calls.pop(key, None)
        if call is None:
            return self._earlier_call_completed(key, data, output, error)

        shell_results = self._follow_shells(key, call.tool, output)
        facts = tools.call_facts(self.session, call.tool or "", call.arguments, output, error)
        facts = self.stamp(facts)
        tools.make_exact(facts, data)
        for number, fact in enumerate(facts):
            fact.key = builders.numbered_key(key, number)
            fact.model = string(data, "model")
            if call.at and fact.at:
                fact.duration = max(fact.at - call.at, 0)
        return shell_results + facts

    def _earlier_call_completed(
        self, key: str, data: Json, output: str, error: str | None
    ) -> list[Fact]:
        """Make the result of a call whose start an earlier reading saw."""
        shell_results = self._follow_shells(key, None, output)
        if shell_results:
            return shell_results
        code = common.exit_code(table(data, "shellExecution").get("exitCode"))
        printed = output.rpartition("\n")[0]
        fact = self._result_fact(key, code, printed)
        if error:
            return [tools.unsuccessful([fact], self.session, "", error)]
        fact.detail = fact.detail or tools.users_answer(output) or ""
        return self._with_edited_files(fact, data)

    def _with_edited_files(self, result: Fact, data: Json) -> list[Fact]:
        """Add a call's edits to its result.

        The earlier reading had only the first file, and no diff.
        """
        if not data.get("fileEdits"):  # A file that was only viewed is shown as a diff too.
            return [result]
        facts = [result]
        for number, (path, change) in enumerate(tools.changes_by_path(data).items()):
            if number == 0:
                result.text = path
                result.change = change
                continue
            [edit] = self.stamp([builders.edit_fact(self.session, "apply_patch", path, change)])
            edit.key = builders.numbered_key(str(result.key), number)
            facts.append(edit)
        return facts
