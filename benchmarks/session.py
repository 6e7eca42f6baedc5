"""A turn in the two forms that Claude Code gives it: transcript lines and hook payloads."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.filler import Filler
from benchmarks.turns import Call, Json, Turn

FEATURE = "ledger"
BRANCH = f"feat/{FEATURE}"
_HOOKED_TOOLS = ("Bash", "Edit", "Write")


def _encode(record: Json) -> bytes:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode()


class Session:
    def __init__(self, filler: Filler, home: Path, repo: Path) -> None:
        self.filler, self.repo, self.id = filler, repo, filler.uuid()
        project = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo))
        project.mkdir(parents=True, exist_ok=True)
        self.transcript = project / f"{self.id}.jsonl"
        self.notes = repo / "docs/notes" / FEATURE / "raw.md"
        # None while the session is live, when records carry the real time.
        self.clock: datetime | None = None
        self._parent: str | None = None

    def _timestamp(self) -> str:
        if self.clock:
            self.clock += timedelta(seconds=self.filler.random.uniform(1, 9))
        now = self.clock or datetime.now(UTC)
        return now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _record(self, kind: str, **fields: object) -> Json:
        parent, self._parent = self._parent, self.filler.uuid()
        return {
            "parentUuid": parent,
            "isSidechain": False,
            "type": kind,
            **fields,
            "uuid": self._parent,
            "timestamp": self._timestamp(),
            "userType": "external",
            "entrypoint": "cli",
            "cwd": str(self.repo),
            "sessionId": self.id,
            "version": "2.1.0",
            "gitBranch": BRANCH,
        }

    def _user(self, turn: Turn, content: str | list[Json], **fields: object) -> Json:
        message = {"role": "user", "content": content}
        return self._record("user", promptId=turn.id, message=message, **fields)

    def _assistant(self, blocks: list[Json], stop_reason: str) -> Iterator[Json]:
        """One record for each block, all repeating the message's id and usage."""
        filler = self.filler
        if filler.random.random() < 0.3:
            thought = {"thinking": filler.prose(5), "signature": filler.opaque(400)}
            blocks = [{"type": "thinking", **thought}, *blocks]
        message = {
            "id": filler.identifier("msg"),
            "type": "message",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {
                "input_tokens": filler.around(5),
                "cache_creation_input_tokens": filler.around(900),
                "cache_read_input_tokens": filler.random.randrange(20_000, 160_000),
                "output_tokens": filler.around(200),
                "service_tier": "standard",
            },
        }
        request = filler.identifier("req")
        for block in blocks:
            yield self._record(
                "assistant", message=message | {"content": [block]}, requestId=request
            )

    def _call(self, turn: Turn, call: Call) -> Iterator[Json]:
        blocks = [{"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments}]
        if self.filler.random.random() < 0.4:
            blocks.insert(0, {"type": "text", "text": self.filler.prose(1)})
        yield from self._assistant(blocks, "tool_use")
        result = {"type": "tool_result", "tool_use_id": call.id, "content": call.shown}
        yield self._user(
            turn,
            [result | {"is_error": call.response is None}],
            toolUseResult=call.response or f"Error: {call.shown}",
        )

    def _records(self, turn: Turn) -> Iterator[Json]:
        yield self._user(turn, turn.prompt, origin={"kind": "human"}, promptSource="typed")
        snapshot: Json = {"messageId": self._parent, "trackedFileBackups": {}}
        yield {"type": "file-history-snapshot", "messageId": self._parent, "snapshot": snapshot}
        for call in turn.calls:
            yield from self._call(turn, call)
        yield from self._assistant([{"type": "text", "text": turn.reply}], "end_turn")
        yield self._record("system", subtype="turn_duration", durationMs=self.filler.around(60_000))

    def append(self, turn: Turn) -> None:
        with open(self.transcript, "ab") as file:
            file.writelines(_encode(record) + b"\n" for record in self._records(turn))

    def payload(self, event: str, turn: Turn, **fields: object) -> tuple[str, bytes]:
        common = {
            "session_id": self.id,
            "prompt_id": turn.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.repo),
            "permission_mode": "acceptEdits",
            "hook_event_name": event,
        }
        return event, _encode(common | fields)

    def payloads(self, turn: Turn) -> Iterator[tuple[str, bytes]]:
        """Each hook event of the turn, with what it gets on stdin."""
        yield self.payload("UserPromptSubmit", turn, prompt=turn.prompt)
        for call in turn.calls:
            use = {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": call.id}
            if call.response is None:
                yield self.payload("PostToolUseFailure", turn, **use, error=call.shown)
            elif call.tool in _HOOKED_TOOLS:
                yield self.payload("PostToolUse", turn, **use, tool_response=call.response)
        yield self.payload("Stop", turn, stop_hook_active=False, last_assistant_message=turn.reply)
