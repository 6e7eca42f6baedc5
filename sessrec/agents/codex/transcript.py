"""Codex's rollout files as facts. Only completed items are read: the rest repeats or injects."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from sessrec.agents import common
from sessrec.agents.codex.trust import config_folder
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, Unreadable, count, string, table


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


class Reader(common.TurnReader):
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
            # A fork's file repeats its parent's header after its own.
            self.note(session=not self.where.get("cwd") and string(payload, "id"))
            self.note(cwd=string(payload, "cwd"), branch=string(table(payload, "git"), "branch"))
        elif kind == "turn_context":
            self.note(cwd=string(payload, "cwd"))
        elif kind == "item_completed":
            return self._item(payload, table(payload, "item"))
        elif kind == "custom_tool_call_output":
            # A patch that doesn't match fires no hook and completes no item.
            output = string(payload, "output") or ""
            if output.startswith("apply_patch verification failed"):
                failure = common.failed([], self.session, "apply_patch", output.partition("\n")[0])
                return self._of_call(failure, string(payload, "call_id"))
        elif kind == "token_count":
            return self._usage(table(payload, "info"))
        elif kind == "task_complete":
            reply = string(payload, "last_agent_message")
            return list(self.stamped(common.said(self.session, reply)))
        elif kind == "turn_aborted":
            return list(self.stamped(common.ending(self.session, None, "Interrupted by the user.")))
        return []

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
        usage = common.usage_fact(self.session, f"total:{total}", fresh, written, read, cached)
        return list(self.stamped([usage])) if total and self.where.get("turn") else []

    def _item(self, payload: Json, item: Json) -> list[Fact]:
        kind, turn = item.get("type"), string(payload, "turn_id")
        opens = turn != self.where.get("turn_id")
        if kind == "UserMessage" or (opens and kind in ("CommandExecution", "FileChange")):
            self.note(turn=turn and RECORD_KEY + turn, turn_id=turn)
        if kind == "UserMessage":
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
        else:
            return []
        if item.get("status") in ("failed", "declined") and not item.get("exit_code"):
            facts = common.failed(
                facts, self.session, "apply_patch", string(item, "stderr") or str(item["status"])
            )
        for fact in facts:
            fact.hook_turn = turn
        return self._of_call(facts, string(item, "id"))
