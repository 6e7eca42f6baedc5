"""Rollouts that Codex began before 0.148. They have no items, so their events are made into some.

Such a thread keeps its format when a later client resumes it.
"""

from pathlib import Path

from sessrec.agents import builders, common
from sessrec.agents.codex import items, outputs
from sessrec.agents.codex.transcript import CodexReader
from sessrec.agents.facts import Fact, Json, string, table

# The client sends these in the user's name.
_INJECTED = ("<", "# AGENTS.md instructions")


def _patch_in(call: Json, arguments: Json) -> str | None:
    if call.get("name") == "apply_patch":
        return string(call, "input") or common.first_string(arguments, "patch", "input")
    words = arguments.get("command")
    if isinstance(words, list) and len(words) == 2 and words[0] == "apply_patch":
        return str(words[1])
    return None


class AnyRolloutReader(CodexReader):
    """Reads both formats. The header says which one a file has."""

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._patches: dict[str, str] = {}  # By call id, until it is known how they went.
        self._processes: dict[str, str] = self.position.setdefault("processes", {})
        self._polls: dict[str, str] = {}  # The process that each call of `write_stdin` is about.
        # A message to the model counts as the prompt only in a file that has no event for it.
        self._bare_prompt: str | None = None

    def finish(self) -> list[Fact]:
        return self._release_bare_prompt() + self._close_turn()

    def _header(self, header: Json) -> None:
        if not self.position.get("cwd"):
            self.position["is_legacy"] = header.get("history_mode", "legacy") == "legacy"
        super()._header(header)

    def _turn_context(self, context: Json) -> None:
        super()._turn_context(context)
        self.remember(announced=string(context, "turn_id"))

    def _work(self, kind: str | None, payload: Json) -> list[Fact]:
        if not self.position.get("is_legacy"):
            return super()._work(kind, payload)
        match kind:
            case "task_started":
                self.remember(announced=string(payload, "turn_id"), has_tasks=True)
                return []
            case "user_message":
                self._bare_prompt = None
                self.remember(has_events=True)
                return self._prompt(string(payload, "message") or "[image]")
            case "message":
                return self._bare_message(payload)
            case "agent_message":
                return self._said(string(payload, "message"))
            case "function_call" | "custom_tool_call" | "local_shell_call":
                return self._release_bare_prompt() + self._call(kind, payload)
            case "patch_apply_end":
                return self._patch_ended(payload)
        return super()._work(kind, payload)

    def _close_turn(self) -> list[Fact]:
        """Give out what was said last in a turn, as its reply if no event marks the turn's end."""
        if self.position.get("is_legacy") and not self.position.get("has_tasks"):
            return self._held.as_reply()
        return self._held.as_remark()

    def _prompt(self, text: str) -> list[Fact]:
        turn_id = self.position.get("announced")
        # Only within a task can a prompt be added to a turn that is under way.
        is_reused = turn_id == self.position.get("turn_id") and not self.position.get("has_tasks")
        if turn_id is None or is_reused:
            self.position["announced"] = None
            turn_id = f"{self.session}:{self.at}"
        return self._close_turn() + self._item(turn_id, {"type": "UserMessage", "content": text})

    def _release_bare_prompt(self) -> list[Fact]:
        text = self._bare_prompt
        self._bare_prompt = None
        return self._prompt(text) if text else []

    def _bare_message(self, message: Json) -> list[Fact]:
        if self.position.get("has_events"):
            return []
        text = common.content_text(message.get("content"))
        if message.get("role") == "assistant":
            return self._release_bare_prompt() + self._said(text)
        if message.get("role") == "user" and not text.lstrip().startswith(_INJECTED):
            self._bare_prompt = text
        return []

    def _said(self, text: str | None) -> list[Fact]:
        facts = []
        for call_id in list(self._patches):  # The model has gone on, and heard of no failure.
            facts += self._applied(call_id)
        return facts + self._item(None, {"type": "AgentMessage", "content": text})

    def _call(self, kind: str, call: Json) -> list[Fact]:
        call_id = string(call, "call_id") or ""
        arguments = common.as_object(call.get("arguments")) or table(call, "action")
        patch = _patch_in(call, arguments)
        if patch:
            self._patches[call_id] = patch
        elif call.get("name") in ("shell", "shell_command") or kind == "local_shell_call":
            self._commands[call_id] = items.command_line(arguments.get("command"))
            self._workdirs[call_id] = string(arguments, "workdir")
        elif call.get("name") == "write_stdin":
            self._polls[call_id] = str(arguments.get("session_id"))
        else:
            return super()._work(kind, call)
        return []

    def _patch_ended(self, ending: Json) -> list[Fact]:
        call_id = string(ending, "call_id") or ""
        self._patches.pop(call_id, None)
        status = ending.get("status") or ("completed" if ending.get("success") else "failed")
        item = ending | {"type": "FileChange", "id": call_id, "status": status}
        return self._item(self.position.get("turn_id"), item)

    def _applied(self, call_id: str) -> list[Fact]:
        patch = self._patches.pop(call_id)
        facts = builders.patch_facts(self.session, "apply_patch", patch, add_overwrites=True)
        return self._stamp_call(facts, call_id)

    def _call_output(self, call_id: str, output: object) -> list[Fact]:
        if not self.position.get("is_legacy"):
            return super()._call_output(call_id, output)
        code, printed = outputs.command_result(output)
        if call_id in self._polls:
            return self._polled(self._polls.pop(call_id), code, printed)
        if call_id in self._patches and code == 0:
            return self._applied(call_id)
        was_a_patch = self._patches.pop(call_id, None) is not None
        command = self._commands.get(call_id)
        facts = super()._call_output(call_id, output)
        if facts:
            return facts
        if was_a_patch:
            message = printed or common.content_text(output)
            facts = [builders.failure_fact([], self.session, "apply_patch", message)]
        elif command:
            facts = [builders.command_fact(self.session, "Bash", command, None, "")]
            process = outputs.process_left_running(output)
            if process:
                self._processes[process] = self._call_key(call_id)
        return self._stamp_call(facts, call_id)

    def _polled(self, process: str, code: int | None, printed: str) -> list[Fact]:
        """Make the result of a command that outlasted its call, from a later call's output."""
        if code is None or process not in self._processes:
            return []
        result = builders.result_fact(self.session, self._processes.pop(process), code, printed)
        return self.stamp([result])
