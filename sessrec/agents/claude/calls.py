"""Pairing the tool calls in a Claude Code transcript with their results."""

from dataclasses import replace

from sessrec.agents.claude import background, decisions, subagents, tasks, tools
from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.common import content_text
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table


class CallTracker:
    def __init__(self, position: ClaudePosition, state: Json) -> None:
        self._position = position
        # Calls that await their result, by id. Of an earlier reading's, only the tool is known.
        self._calls: dict[str, Fact] = {}
        self._earlier_calls: dict[str, str] = state.get("calls", {})
        self._put_to_the_user: dict[str, Json] = {}  # The arguments of such calls.
        self._task_calls: dict[str, Json] = {}  # Likewise.
        self._plan_file = decisions.PlanFile()
        self._background = background.BackgroundCommands(state.get("background", {}))

    def state(self) -> Json:
        return {"calls": self._earlier_calls, "background": self._background.calls_by_task}

    @property
    def awaited(self) -> int:
        return len(self._calls)

    @property
    def holds_text(self) -> bool:
        return bool(self._task_calls)

    def is_awaited(self, key: str) -> bool:
        return key in self._calls

    def forget_earlier(self) -> None:
        self._earlier_calls = {}
        self._task_calls = {}

    def begin(self, key: str, tool: str, arguments: Json) -> None:
        call = tools.pending_call(self._position.session, tool, key, arguments)
        self._calls[key] = self._position.stamp(call)
        self._plan_file.follow(tool, arguments)
        if tool in decisions.TOOLS:
            self._put_to_the_user[key] = {"plan": self._plan_file.text} | arguments
        elif tool in tasks.TOOLS:
            self._task_calls[key] = arguments

    def note_progress(self, record: Json) -> None:
        """Tie a running call to its subagent, in case no result ever names that."""
        call = self._calls.get(string(record, "parentToolUseID") or "")
        if call and call.kind is Kind.SUBAGENT:
            call.launched = call.launched or string(table(record, "data"), "agentId")

    def end(self, block: Json, response: Json) -> list[Fact]:
        key = string(block, "tool_use_id") or ""
        call = self._take_call(key)
        arguments = self._put_to_the_user.pop(key, {})
        task_arguments = self._task_calls.pop(key, {})
        output = content_text(block.get("content"))
        if block.get("is_error") is True:
            tools.mark_failed(call, output)
            facts = self._unsuccessful(call, arguments)
        elif call.tool in decisions.TOOLS:
            facts = decisions.answered(call.session, call.tool, key, arguments, response, output)
        elif call.tool in tasks.TOOLS:
            facts = tasks.done(call.session, call.tool, task_arguments, response, output)
            for fact in facts:
                fact.key = key
        elif call.tool in background.READING_TOOLS:
            facts = self._background.results(call.session, response)
        elif call.tool in tools.KINDS:
            tools.mark_succeeded(call, output, response)
            self._background.note_start(key, response)
            if call.kind is Kind.COMMAND:
                self._position.follow_branch_switch(call.text)
            facts = [call]
        else:
            return []
        reports = subagents.report_in_result(self._position, response)
        return [*map(self._position.stamp, facts), *reports]

    def unfinished(self) -> list[Fact]:
        """Hand over the calls that have no result: they still run, or their client was killed."""
        facts = []
        for key, call in self._calls.items():
            tool = call.tool or ""
            self._earlier_calls[key] = tool
            if key in self._put_to_the_user:
                asked = decisions.unanswered(call.session, tool, key, self._put_to_the_user[key])
                facts += [
                    replace(call, kind=each.kind, key=each.key, text=each.text) for each in asked
                ]
            elif call.kind is not Kind.TOOL:
                facts.append(call)
        self._calls = {}
        return facts

    def _take_call(self, key: str) -> Fact:
        """Take the call that a result belongs to, or a stand-in if this reading didn't see it."""
        call = self._calls.pop(key, None)
        if call is None:
            call = self._position.new_fact(Kind.RESULT, key=key)
            call.tool = self._earlier_calls.pop(key, None)
        elif call.at and self._position.at:
            call.duration = max(self._position.at - call.at, 0)
        return call

    def _unsuccessful(self, call: Fact, arguments: Json) -> list[Fact]:
        """Return the facts of a call that ended in an error.

        A question or a plan that the user turned down stays a question or a plan.
        """
        if not arguments or call.status is not Status.DECLINED:
            return [call]
        facts = decisions.unanswered(call.session, call.tool or "", call.key, arguments)
        for fact in facts:
            fact.status = Status.DECLINED
        for fact in facts[:1]:
            fact.detail = call.detail
        return facts or [call]
