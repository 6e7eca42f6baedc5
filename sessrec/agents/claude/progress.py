"""A subagent's calls, as some versions of the client repeat them in the parent's transcript.

They are all there is of its work when the subagent's own file is gone. If that is read too, the
calls' ids make each one event.
"""

from sessrec.agents.claude import tools
from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.common import content_text, nanoseconds, objects_in
from sessrec.agents.facts import Fact, Json, string, table


def time_of_repeated(record: Json) -> int | None:
    """Return the time of the record that a progress record repeats, or else its own."""
    repeated = table(table(record, "data"), "message")
    return nanoseconds(string(repeated, "timestamp") or string(record, "timestamp"))


class SubagentProgress:
    def __init__(self, position: ClaudePosition) -> None:
        self._position = position
        self._calls: dict[str, Fact] = {}

    def feed(self, record: Json) -> list[Fact]:
        data = table(record, "data")
        repeated = table(data, "message")
        blocks = objects_in(table(repeated, "message").get("content"))
        if data.get("type") != "agent_progress" or not blocks:
            return []
        at = time_of_repeated(record)
        facts = []
        for block in blocks:
            if block.get("type") == "tool_use":
                self._begin(block, string(data, "agentId") or "inline", at)
            elif block.get("type") == "tool_result":
                facts += self._end(block, table(repeated, "toolUseResult"), at)
        return facts

    def _begin(self, block: Json, subagent: str, at: int | None) -> None:
        key = string(block, "id")
        tool = string(block, "name")
        if key and tool and tool in tools.KINDS:
            call = tools.pending_call(self._position.session, tool, key, table(block, "input"))
            self._position.stamp(call)
            call.subagent = subagent
            call.at = at or call.at
            self._calls[key] = call

    def _end(self, block: Json, response: Json, at: int | None) -> list[Fact]:
        call = self._calls.pop(string(block, "tool_use_id") or "", None)
        if call is None:
            return []
        output = content_text(block.get("content"))
        if block.get("is_error") is True:
            tools.mark_failed(call, output)
        else:
            tools.mark_succeeded(call, output, response)
        if at and call.at:
            call.duration = max(at - call.at, 0)
            call.at = at
        return [call]
