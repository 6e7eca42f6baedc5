"""Codex's rollout files as facts, mostly from their completed items."""

from pathlib import Path

from sessrec.agents import builders, common
from sessrec.agents.codex import decisions, items, locations, outputs, prompts
from sessrec.agents.facts import (
    RECORD_KEY,
    Billing,
    Fact,
    Json,
    Kind,
    Unreadable,
    count,
    string,
    table,
)
from sessrec.agents.turn_reader import HeldText, TurnReader

_RECORDED_ITEMS = ("UserMessage", "CommandExecution", "FileChange", "CollabAgentToolCall")


def recognises(record: Json) -> bool:
    kinds = ("session_meta", "turn_context", "event_msg", "response_item")
    return record.get("type") in kinds and "payload" in record


class CodexReader(TurnReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._path = path
        # By call id, those that have neither an item nor an output yet.
        self._commands: dict[str, str | None] = dict.fromkeys(state.get("commands", ()))
        self._workdirs: dict[str, str | None] = {}
        self._calls_with_an_item: set[str] = set()
        self._awaited_answers: dict[str, list[str | None]] = self.position.setdefault("asked", {})
        self._held = HeldText()

    def state(self) -> Json:
        return self.position | {"commands": list(self._commands)}

    def finish(self) -> list[Fact]:
        return self._held.as_remark() + self._name()

    def _name(self) -> list[Fact]:
        """Make the fact for the session's present name, placed at its latest prompt."""
        prompted_at = self.position.get("prompted_at")
        if self.subagent or not prompted_at:
            return []
        names = locations.names_of(self._path, self.session)
        facts = self.stamp([Fact(Kind.NAME, self.session, text=name) for name in names[-1:]])
        for fact in facts:
            fact.may_be_automatic = True
            fact.turn = None  # A fork's latest turn may be a copy, which stays its parent's.
            fact.at = prompted_at + len(names)  # A nanosecond each keeps renames in their order.
        return facts

    def feed(self, record: Json) -> list[Fact]:
        payload = record.get("payload")
        if not isinstance(payload, dict):
            raise Unreadable("a record without a payload")
        self.remember(at=common.nanoseconds(string(record, "timestamp")))
        kind = string(record, "type")
        if kind in ("event_msg", "response_item"):
            kind = string(payload, "type")

        if kind == "session_meta":
            self._header(payload)
            return []
        if kind == "turn_context":
            self._turn_context(payload)
            return []
        if kind == "thread_settings_applied":
            settings = table(payload, "thread_settings")
            self.position["tier"] = builders.tier(string(settings, "service_tier"))
            return []
        if self.subagent and kind == "task_started":
            return self._subagent_task_started(payload)
        if self.subagent and not self.position.get("at_work"):
            return []
        return self._work(kind, payload)

    def _turn_context(self, context: Json) -> None:
        self.remember(cwd=string(context, "cwd"), model=string(context, "model"))

    def _work(self, kind: str | None, payload: Json) -> list[Fact]:
        call_id = string(payload, "call_id") or ""
        match kind:
            case "item_completed":
                return self._item(string(payload, "turn_id"), table(payload, "item"))
            case "function_call":
                arguments = common.as_object(payload.get("arguments"))
                return self._function_call(call_id, string(payload, "name"), arguments)
            case "function_call_output" | "custom_tool_call_output":
                return self._call_output(call_id, payload.get("output"))
            case "token_count":
                return self._usage(table(payload, "info"))
            case "task_complete":
                return self._task_complete(payload)
            case "turn_aborted":
                end = builders.end_fact(self.session, "Interrupted by the user.")
                return self._held.as_remark() + self.stamp([end])
        return []

    def _function_call(self, call_id: str, name: str | None, arguments: Json) -> list[Fact]:
        facts = []
        if name == "exec_command":
            self._commands[call_id] = string(arguments, "cmd")
            self._workdirs[call_id] = string(arguments, "workdir")
        elif name == "update_plan":
            facts = decisions.plan_facts(self.session, arguments)
        elif name == "request_user_input":
            self._awaited_answers[call_id] = decisions.awaited_answers(arguments)
            facts = decisions.question_facts(self.session, arguments)
        return self._stamp_call(facts, call_id)

    def _answers(self, call_id: str, output: object) -> list[Fact]:
        facts = decisions.answer_facts(self.session, self._awaited_answers.pop(call_id), output)
        for number, fact in enumerate(self.stamp(facts)):
            fact.key = builders.numbered_key(self._call_key(call_id), number)
        return facts

    def _header(self, header: Json) -> None:
        # A fork's file repeats its parent's header after its own.
        if not self.position.get("cwd"):
            self._identify_thread(header)
        self.remember(cwd=string(header, "cwd"), branch=string(table(header, "git"), "branch"))

    def _identify_thread(self, header: Json) -> None:
        thread = string(header, "id")
        parent = string(header, "parent_thread_id")
        if header.get("thread_source") != "subagent" or not parent:
            self.remember(session=thread)
            return
        # The parent may be a subagent too. `session_id` is the user's.
        session = string(header, "session_id")
        if not session or session == thread:
            session = parent
        self.remember(session=session, subagent=thread)

    def _subagent_task_started(self, payload: Json) -> list[Fact]:
        own_turn = string(payload, "turn_id")
        users_turn = string(payload, "root_turn_id")
        # A subagent that is given its parent's history has a copy of the user's own turns.
        is_own_work = own_turn != users_turn
        self.position["at_work"] = is_own_work
        if not is_own_work:
            return []
        if users_turn:
            self.remember(turn=RECORD_KEY + users_turn)
        self.remember(turn_id=own_turn)
        launch = Fact(Kind.LAUNCH, self.session, launched=self.subagent, hook_turn=users_turn)
        self.stamp([launch])
        # So that it can begin the turn: an import may come to this file before the parent's.
        launch.subagent = None
        return [launch]

    def _task_complete(self, payload: Json) -> list[Fact]:
        reply = string(payload, "last_agent_message")
        remarks = [remark for remark in self._held.as_remark() if remark.text != reply]
        facts = builders.reply_facts(self.session, reply)
        error = string(table(payload, "error"), "message")
        if error:
            facts.append(builders.end_fact(self.session, outputs.api_error(error)))
        return remarks + self.stamp(facts)

    def _call_key(self, call_id: str | None) -> str:
        return f"{self.position.get('turn_id')}:{call_id or self.at}"

    def _stamp_call(self, facts: list[Fact], call_id: str | None) -> list[Fact]:
        for fact in facts:
            fact.workdir = self._workdirs.pop(call_id or "", None)
        return self.stamp(facts, self._call_key(call_id))

    def _call_output(self, call_id: str, output: object) -> list[Fact]:
        """Read a call's output for what no item reports: answers, refusals and failed patches."""
        if call_id in self._awaited_answers:
            return self._answers(call_id, output)
        had_no_item = call_id in self._commands
        command = self._commands.pop(call_id, None)
        rejected = outputs.rejected_tool(output)
        if rejected and call_id not in self._calls_with_an_item:
            call = []
            if command:
                call.append(builders.command_fact(self.session, rejected, command, None, ""))
            return self._stamp_call([builders.declined_fact(call, self.session, rejected)], call_id)
        failure = outputs.patch_failure(output)
        if failure:
            fact = builders.failure_fact([], self.session, "apply_patch", failure)
            return self._stamp_call([fact], call_id)
        if not had_no_item:
            return []

        code, printed = outputs.command_result(output)
        if code is None:
            return []
        fact = builders.command_fact(self.session, "Bash", command or "", code, printed)
        self._stamp_call([fact], call_id)
        if command is None:
            fact.kind = Kind.RESULT  # An earlier reading saw the call.
        return [fact]

    def _usage(self, info: Json) -> list[Fact]:
        # The running total identifies the model call, and is repeated when nothing was spent.
        total = count(table(info, "total_token_usage"), "total_tokens")
        if not total or not self.turn:
            return []
        latest = table(info, "last_token_usage")
        usage = builders.usage_fact(
            self.session,
            f"{self.subagent or ''}total:{total}",
            model=self.position.get("model"),
            all_input=count(latest, "input_tokens"),
            output=count(latest, "output_tokens"),
            cache_read=count(latest, "cached_input_tokens"),
            cache_write=count(latest, "cache_write_input_tokens"),
        )
        usage.billing = Billing(tier=self.position.get("tier"))
        return self.stamp([usage])

    def _item_facts(self, item: Json, opens_turn: bool) -> list[Fact]:
        facts: list[Fact] | None
        if item.get("type") == "UserMessage" and not self.subagent:
            text = prompts.typed_text(common.content_text(item.get("content")))
            facts = [Fact(Kind.PROMPT, self.session, text=text, opens_turn=opens_turn)]
            self.remember(prompted_at=self.at)
        elif item.get("type") == "Plan":
            return [builders.plan_fact(self.session, "plan", string(item, "text") or "")]
        else:
            facts = items.call_facts(self.session, item)
        if facts is None:
            return []
        if item.get("status") == "declined":
            return [builders.declined_fact(facts, self.session, "apply_patch")]
        failure = items.failure_message(item)
        if failure:
            return [builders.failure_fact(facts, self.session, "apply_patch", failure)]
        return facts

    def _item(self, turn_id: str | None, item: Json) -> list[Fact]:
        item_id = string(item, "id")
        if item.get("type") == "AgentMessage":
            earlier = self._held.as_remark()
            said = common.content_text(item.get("content"))
            self._held.hold(self.stamp(builders.remark_facts(self.session, said)))
            return earlier
        self._commands.pop(item_id or "", None)
        self._calls_with_an_item.add(item_id or "")
        opens_turn = turn_id != self.position.get("turn_id")
        facts = self._item_facts(item, opens_turn)
        if not self.subagent:
            if turn_id and opens_turn and item.get("type") in _RECORDED_ITEMS:
                self.remember(turn=RECORD_KEY + turn_id, turn_id=turn_id)
            for fact in facts:
                fact.hook_turn = turn_id
                fact.model = self.position.get("model")
        return self._stamp_call(facts, item_id)
