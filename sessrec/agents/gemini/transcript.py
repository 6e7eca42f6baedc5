"""Gemini CLI's chat files as facts."""

from pathlib import Path

from sessrec.agents import builders, common
from sessrec.agents.base import Source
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
from sessrec.agents.gemini import decisions, locations, prompts, tools
from sessrec.agents.json_input import json_document
from sessrec.agents.turn_reader import TurnReader

# The client writes these in the model's name.
_INTERRUPTED = "[The previous response was interrupted before it completed.]"
_BINARY_RECEIVED = "Binary content received. Proceeding with analysis."


def recognises(record: Json) -> bool:
    return "projectHash" in record or (record.get("type") == "gemini" and "id" in record)


def records_of_document(source: Source) -> list[Json]:
    """Return an old chat file's header and messages, as the later format has them on its lines."""
    document = json_document(source.path)
    messages = common.objects_in(document.pop("messages", None))
    if document.get("kind") == "subagent":
        raise Unreadable("it is a subagent's, and doesn't say which session that worked for")
    return [document, *messages]


def _response_to(call: Json) -> Json:
    results = common.objects_in(call.get("result")) or [{}]
    return table(table(results[0], "functionResponse"), "response")


def _finished_call_facts(session: str, call: Json, plans: decisions.PlanFiles) -> list[Fact]:
    tool = string(call, "name") or ""
    arguments = table(call, "args")
    response = _response_to(call)
    error = None
    if call["status"] != "success":
        unexplained = "[Operation Cancelled]" if call["status"] == "cancelled" else "error"
        error = string(response, "error") or unexplained
    if tool == "complete_task" and not error:
        report = arguments.get("result")
        if isinstance(report, dict):
            report = string(report, "response")
        return builders.reply_facts(session, common.content_text(report))
    output = string(response, "output") or ""
    if tool == "exit_plan_mode" and call["status"] != "error":
        return [plans.plan_fact(session, arguments, prompts.without_context(output))]
    display = table(call, "resultDisplay")
    plans.follow(arguments, display)
    return tools.call_facts(session, tool, arguments, output, display, error)


class GeminiReader(TurnReader):
    """Reads a chat file.

    A message is written again at each change, and its ids make that harmless.
    """

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self.remember(cwd=locations.project_of(path))
        if locations.is_subagent_file(path):
            self.remember(session=path.parent.name, subagent=path.stem)
        self._held_reply: list[Fact] = []
        self._plans = decisions.PlanFiles(path)

    def finish(self) -> list[Fact]:
        return self._release_reply()

    def feed(self, record: Json) -> list[Fact]:
        kind = record.get("type")
        text = ""
        if kind == "gemini":
            text = common.content_text(record.get("content"))
        if text == _INTERRUPTED:
            # Written when the session goes on, so its own time may be days after the turn.
            self._held_reply = []
            return self.stamp([builders.end_fact(self.session, "Interrupted.")])

        if not self.subagent:
            self.remember(session=string(record, "sessionId"))
        self.remember(at=common.nanoseconds(string(record, "timestamp")))
        message_id = string(record, "id")
        if not message_id:
            return []
        if kind == "user" and not self.subagent:
            return self._user_message(message_id, record)
        if kind == "gemini" and text != _BINARY_RECEIVED:
            return self._model_message(message_id, record, text)
        return []

    def _release_reply(self) -> list[Fact]:
        reply = self._held_reply
        self._held_reply = []
        return reply

    def _continues_turn(self, typed_text: str, model_text: str) -> bool:
        """Tell whether this is the client going on with a turn, shown as that turn's prompt."""
        # Only a command can be typed again and expand to something else.
        if typed_text == model_text or typed_text.startswith("/"):
            return False
        if common.checksum(typed_text) != self.position.get("typed"):
            return False
        return common.checksum(model_text) != self.position.get("sent")

    def _user_message(self, message_id: str, message: Json) -> list[Fact]:
        model_text = prompts.prompt_text(message.get("content"))  # What the model is sent.
        if not model_text:
            return []
        typed_text = prompts.prompt_text(message.get("displayContent")) or model_text
        if self._continues_turn(typed_text, model_text):
            return self.stamp([Fact(Kind.RESUME, self.session, hook_text=model_text)])

        last_reply = self._release_reply()
        for fact in last_reply:
            fact.status = Status.OK
        self.remember(
            turn=RECORD_KEY + message_id,
            typed=common.checksum(typed_text),
            sent=common.checksum(model_text),
        )
        prompt = Fact(Kind.PROMPT, self.session, text=typed_text, opens_turn=True)
        if model_text != typed_text:
            prompt.hook_text = model_text
        return last_reply + self.stamp([prompt])

    def _model_message(self, message_id: str, message: Json, text: str) -> list[Fact]:
        calls = message.get("toolCalls")
        # Text is the reply unless its message goes on to call a tool.
        self._held_reply = []
        if text and not calls:
            reply = Fact(Kind.REPLY, self.session, text=text, status=Status.PENDING)
            self._held_reply = self.stamp([reply])

        facts = self.stamp(builders.remark_facts(self.session, text)) if calls else []
        for call in common.objects_in(calls):
            facts += self._tool_call(call, message)
        tokens = table(message, "tokens")
        if tokens:
            facts += self._usage(message_id, tokens, string(message, "model"))
        for fact in facts + self._held_reply:
            fact.model = string(message, "model")
        return facts

    def _usage(self, message_id: str, tokens: Json, model: str | None) -> list[Fact]:
        usage = builders.usage_fact(
            self.session,
            message_id,
            model=model,
            all_input=count(tokens, "input"),
            output=count(tokens, "output") + count(tokens, "thoughts"),
            cache_read=count(tokens, "cached"),
        )
        return self.stamp([usage])

    def _tool_call(self, call: Json, message: Json) -> list[Fact]:
        if call.get("status") not in ("success", "error", "cancelled"):
            return []
        began = common.nanoseconds(string(message, "timestamp"))
        ended = common.nanoseconds(string(call, "timestamp"))
        key = string(call, "id") or f"{message['id']}:{ended}"
        if self.subagent:
            # An id is little more than the time, which subagents that run together can share.
            key = self.subagent + key
        facts = self.stamp(_finished_call_facts(self.session, call, self._plans), key)
        for fact in facts:
            if fact.kind is Kind.SUBAGENT:
                fact.launched = string(call, "agentId")
            if began and ended:
                fact.at = ended
                fact.duration = max(ended - began, 0)
        return facts
