"""OpenCode's messages. Turns and calls get the ids that plugin.js gives them, so the two merge."""

import re

from sessrec.agents import builders, changes, common, task_lists
from sessrec.agents.changes import TextChange
from sessrec.agents.facts import (
    Billing,
    Fact,
    Json,
    Kind,
    Tokens,
    Unreadable,
    count,
    dollars,
    string,
    table,
)
from sessrec.agents.turn_reader import TurnReader

_EDIT_TOOLS = ("write", "edit", "multiedit", "patch", "apply_patch")
_REJECTION = re.compile(r"(?s)(?:Error: )?The user rejected permission(?:.*? feedback: (.*))?")


def _typed(parts: list[Json]) -> str:
    own = [part for part in parts if part.get("type") == "text" and not part.get("synthetic")]
    text = common.content_text(own)
    # `opencode run` wraps an argument that has a space in quotes, and escapes those in it.
    inside = text[1:-1]
    if text == f'"{inside}"' and " " in inside and '"' not in inside.replace('\\"', ""):
        return inside.replace('\\"', '"')
    return text


def _change(arguments: Json, details: Json) -> TextChange | None:
    diff = changes.of_unified_diff(details.get("diff"))
    if diff:
        return diff
    if "content" in arguments:
        before = "" if details.get("exists") is False else None
        return changes.of_file(before, arguments["content"])
    return changes.of_replacements(arguments, "oldString", "newString")


def _call(session: str, tool: str, state: Json) -> list[Fact]:
    arguments = table(state, "input")
    details = table(state, "metadata")
    command = string(arguments, "command")
    path = common.first_string(arguments, "filePath", "path")
    if tool in ("bash", "shell") and command:
        code = common.exit_code(details.get("exit"))
        fact = builders.command_fact(session, tool, command, code, string(state, "output") or "")
        fact.workdir = string(arguments, "workdir")
        return [fact]
    if tool in _EDIT_TOOLS and path:
        return [builders.edit_fact(session, tool, path, _change(arguments, details))]
    if tool in _EDIT_TOOLS:
        patch = string(arguments, "patchText") or ""
        return builders.patch_facts(session, tool, patch, add_overwrites=True)
    if tool == "todowrite":
        steps = [string(todo, "content") for todo in common.objects_in(arguments.get("todos"))]
        plan = builders.steps_plan_facts(session, "plan", steps)
        return plan + task_lists.list_facts(session, tool, arguments.get("todos"))
    if tool in ("task", "subagent"):
        title = string(arguments, "description")
        fact = builders.subagent_fact(session, tool, title, string(arguments, "prompt"))
        fact.launched = common.first_string(details, "sessionId", "sessionID")
        return [fact]
    return []


def _as_it_ended(session: str, tool: str, state: Json) -> list[Fact]:
    facts = _call(session, tool, state)
    error = string(state, "error")
    if error is None:
        return facts
    rejection = _REJECTION.match(error)
    if rejection:
        return [builders.declined_fact(facts, session, tool, rejection[1] or "")]
    return [builders.failure_fact(facts, session, tool, error)]


def _tokens(counts: Json) -> Tokens:
    cache = table(counts, "cache")
    output = count(counts, "output") + count(counts, "reasoning")
    return Tokens(count(counts, "input"), output, count(cache, "read"), count(cache, "write"))


class OpenCodeReader(TurnReader):
    def feed(self, record: Json) -> list[Fact]:
        info = record["info"]
        self.position["subagent"] = record["subagent"]
        self.remember(session=record["session"], cwd=record["folder"])
        self._note_time(info, "created")
        if info.get("role") == "user":
            return self._prompt(info, record["parts"])
        if info.get("role") == "assistant":
            return self._answer(info, record["parts"])
        raise Unreadable("a message without a role")

    def _note_time(self, record: Json, moment: str) -> None:
        self.remember(at=common.from_milliseconds(table(record, "time").get(moment)))

    def _prompt(self, info: Json, parts: list[Json]) -> list[Fact]:
        text = _typed(parts)
        if self.subagent or not text:
            return []
        self.remember(turn=common.required(info, "id"))
        return self.stamp([Fact(Kind.PROMPT, self.session, text=text, opens_turn=True)])

    def _questions(self, key: str | None, state: Json) -> list[Fact]:
        questions = common.objects_in(table(state, "input").get("questions"))
        answers = iter(common.as_list(table(state, "metadata").get("answers")))
        facts = []
        for number, asked in enumerate(questions):
            text = string(asked, "question") or ""
            answer, offered = next(answers, None), asked.get("options")
            fact = builders.question_fact(self.session, "question", text, answer, offered)
            facts += self.stamp([fact], f"{key}:{number}")
        return facts

    def _tool(self, part: Json) -> list[Fact]:
        state = table(part, "state")
        if state.get("status") not in ("completed", "error"):
            return []
        tool = string(part, "tool") or "tool"
        key = builders.call_key(self.turn, string(part, "callID"))
        started = common.from_milliseconds(table(state, "time").get("start"))
        self._note_time(state, "end")
        if tool == "question":
            return self._questions(key, state)
        facts = self.stamp(_as_it_ended(self.session, tool, state), key)
        for fact in facts:
            if started and fact.at:
                fact.duration = max(fact.at - started, 0)
        return facts

    def _answer(self, info: Json, parts: list[Json]) -> list[Fact]:
        shown = [part for part in parts if part.get("type") in ("text", "tool")]
        facts = []
        for part in shown:
            if part["type"] == "tool":
                facts += self._tool(part)
            elif part is shown[-1] and info.get("finish") != "tool-calls":
                self._note_time(info, "completed")
                facts += self.stamp(builders.reply_facts(self.session, string(part, "text")))
            else:
                facts += self.stamp(builders.remark_facts(self.session, string(part, "text")))
        usage = Fact(Kind.USAGE, self.session, key=common.required(info, "id"))
        usage.tokens = _tokens(table(info, "tokens"))
        usage.billing = Billing(usd=dollars(info, "cost"))
        usage.model = string(info, "modelID")
        facts += self.stamp([usage])
        error = table(info, "error")
        if error:
            message = string(table(error, "data"), "message") or string(error, "name")
            facts += self.stamp([builders.end_fact(self.session, message)])
        return facts
