"""Codex's rollout files as facts. Mostly its completed items: the rest repeats or injects."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.codex import outputs
from sessrec.agents.codex.trust import config_folder
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, Unreadable, count, string, table

_RECORDED_ITEMS = ("UserMessage", "CommandExecution", "FileChange", "CollabAgentToolCall")


def opens_with(record: Json) -> bool:
    return record.get("type") == "session_meta"


def past(folders: Iterable[Path]) -> Iterator[Path]:
    folders = list(folders)
    for file in sorted(config_folder().glob("*sessions/**/rollout-*.jsonl")):
        if common.is_under(table(common.first_record(file), "payload").get("cwd"), folders):
            yield file


def _command_line(words: object) -> str:
    if not isinstance(words, list):
        return words if isinstance(words, str) else ""
    return (
        str(words[2])
        if len(words) == 3 and words[1] in ("-lc", "-c")
        else shlex.join(map(str, words))
    )


def _spawn(session: str, item: Json) -> Fact:
    agents = item.get("receiver_agents")
    agent = common.decoded(agents[0]) if isinstance(agents, list) and agents else {}
    name, task = string(agent, "agent_nickname"), string(item, "prompt")
    fact = common.subagent_fact(session, "spawn_agent", name, task)
    fact.launched = string(agent, "thread_id")
    return fact


class Reader(common.TurnReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        # By call id, those that have neither an item nor an output yet.
        self._commands: dict[str, str | None] = dict.fromkeys(state.get("commands", ()))

    def state(self) -> Json:
        return self.where | {"commands": list(self._commands)}

    def feed(self, record: Json) -> list[Fact]:
        if not isinstance(payload := record.get("payload"), dict):
            raise Unreadable("a record without a payload")
        self.note(at=common.nanoseconds(string(record, "timestamp")))
        kind = (
            payload.get("type")
            if record.get("type") in ("event_msg", "response_item")
            else record.get("type")
        )
        if kind == "session_meta":
            self._header(payload)
        elif kind == "turn_context":
            self.note(cwd=string(payload, "cwd"))
        elif kind == "task_started" and "subagent" in self.where:
            return self._task_of_subagent(payload)
        elif "subagent" in self.where and not self.where.get("at_work"):
            return []
        elif kind == "item_completed":
            return self._item(payload, table(payload, "item"))
        elif kind == "function_call" and payload.get("name") == "exec_command":
            command = string(common.decoded(payload.get("arguments")), "cmd")
            self._commands[string(payload, "call_id") or ""] = command
        elif kind in ("function_call_output", "custom_tool_call_output"):
            return self._output(string(payload, "call_id") or "", payload.get("output"))
        elif kind == "token_count":
            return self._usage(table(payload, "info"))
        elif kind == "task_complete":
            facts = common.said(self.session, string(payload, "last_agent_message"))
            if error := string(table(payload, "error"), "message"):
                facts += common.ending(self.session, None, outputs.api_error(error))
            return list(self.stamped(facts))
        elif kind == "turn_aborted":
            return list(self.stamped(common.ending(self.session, None, "Interrupted by the user.")))
        return []

    def _header(self, header: Json) -> None:
        # A fork's file repeats its parent's header after its own.
        if not self.where.get("cwd"):
            own, parent = string(header, "id"), string(header, "parent_thread_id")
            if header.get("thread_source") == "subagent" and parent:
                # The parent may be a subagent too. `session_id` is the user's.
                top = string(header, "session_id")
                self.note(session=top if top and top != own else parent, subagent=own)
            else:
                self.note(session=own)
        self.note(cwd=string(header, "cwd"), branch=string(table(header, "git"), "branch"))

    def _task_of_subagent(self, payload: Json) -> list[Fact]:
        own, users = string(payload, "turn_id"), string(payload, "root_turn_id")
        # A subagent that is given its parent's history has a copy of the user's own turns.
        self.where["at_work"] = own != users
        if own == users:
            return []
        self.note(turn=users and RECORD_KEY + users, turn_id=own)
        launch = Fact(Kind.LAUNCH, self.session, launched=self.where["subagent"], hook_turn=users)
        facts = list(self.stamped([launch]))
        # So that it can begin the turn: an import may come to this file before the parent's.
        launch.subagent = None
        return facts

    def _output(self, call: str, output: object) -> list[Fact]:
        """A patch that doesn't apply completes no item, nor does a command that is blocked."""
        had_no_item, command = call in self._commands, self._commands.pop(call, None)
        if failure := outputs.patch_failure(output):
            return self._of_call(common.failed([], self.session, "apply_patch", failure), call)
        code, printed = outputs.command_result(output) if had_no_item else (None, "")
        if code is None:
            return []
        fact = common.command_fact(self.session, "Bash", command or "", code, printed)
        facts = self._of_call([fact], call)
        if command is None:
            fact.kind = Kind.RESULT  # An earlier reading saw the call.
        return facts

    def _of_call(self, facts: list[Fact], call: str | None) -> list[Fact]:
        return list(
            self.stamped(facts, f"{self.where.get('turn_id')}:{call or self.where.get('at')}")
        )

    def _usage(self, info: Json) -> list[Fact]:
        # The running total identifies the model call, and is repeated when nothing was spent.
        total = count(table(info, "total_token_usage"), "total_tokens")
        last = table(info, "last_token_usage")
        names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
        fresh, written, read, cached = (count(last, name) for name in names)
        key = f"{self.where.get('subagent', '')}total:{total}"
        usage = common.usage_fact(self.session, key, fresh, written, read, cached)
        return list(self.stamped([usage])) if total and self.where.get("turn") else []

    def _item(self, payload: Json, item: Json) -> list[Fact]:
        kind, turn = item.get("type"), string(payload, "turn_id")
        opens = turn != self.where.get("turn_id")
        is_users = "subagent" not in self.where
        if is_users and opens and kind in _RECORDED_ITEMS:
            self.note(turn=turn and RECORD_KEY + turn, turn_id=turn)
        self._commands.pop(string(item, "id") or "", None)
        if kind == "UserMessage" and is_users:
            text = common.content_text(item.get("content"))
            facts = [Fact(Kind.PROMPT, self.session, text=text, opens_turn=opens)]
        elif kind == "CommandExecution":
            command = _command_line(item.get("command"))
            code = common.exit_code(item.get("exit_code"))
            facts = [
                common.command_fact(
                    self.session, "Bash", command, code, string(item, "aggregated_output") or ""
                )
            ]
        elif kind == "FileChange":
            changes = table(item, "changes")
            moved = filter(None, (string(table(changes, path), "move_path") for path in changes))
            facts = [
                common.edit_fact(self.session, "apply_patch", path) for path in (*changes, *moved)
            ]
        elif kind == "CollabAgentToolCall" and item.get("tool") == "spawn_agent":
            facts = [_spawn(self.session, item)]
        else:
            return []
        if item.get("status") in ("failed", "declined") and not item.get("exit_code"):
            facts = common.failed(
                facts, self.session, "apply_patch", string(item, "stderr") or str(item["status"])
            )
        for fact in facts:
            fact.hook_turn = turn if is_users else None
        return self._of_call(facts, string(item, "id"))
