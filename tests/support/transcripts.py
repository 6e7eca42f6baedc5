"""Small transcripts in the shapes that Claude Code has written since 1.0."""

import itertools
import json
import time
import uuid
from datetime import UTC, datetime

from sessrec.agents.claude.locations import _project_name
from tests.support.machine import write


class Transcript:
    def __init__(self, cwd, branch="feat/x", start=None):
        self.cwd, self.branch, self.session, self.records = cwd, branch, str(uuid.uuid4()), []
        self._clock = itertools.count(start or time.time() - 86400)

    def add(self, kind, content, message=None, **fields):
        record = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.session,
            "timestamp": datetime.fromtimestamp(next(self._clock), UTC).isoformat(),
            "cwd": str(self.cwd),
            "gitBranch": self.branch,
            "message": {"role": kind, "content": content, **(message or {})},
        }
        self.records.append(record | fields)
        return self

    def prompt(self, content, **fields):
        return self.add("user", content, **fields)

    def assistant(self, *blocks, **fields):
        """One record for each block, all with the message's id and usage."""
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "usage": {"input_tokens": 10, "output_tokens": 2},
        }
        for block in blocks:
            self.add("assistant", [block], message, **fields)
        return self

    def say(self, text, **fields):
        return self.assistant({"type": "text", "text": text}, **fields)

    def call(self, tool, arguments, content="", error=False, key=None, **fields):
        key = key or f"toolu_{uuid.uuid4().hex}"
        use = {"type": "tool_use", "id": key, "name": tool, "input": arguments}
        self.assistant({"type": "text", "text": "Let me see."}, use, **fields)
        result = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": error}
        return self.add("user", [result], toolUseResult=content if error else {}, **fields)

    def edit(self, name, tool="Edit", **fields):
        return self.call(tool, {"file_path": f"{self.cwd}/{name}"}, **fields)

    def lines(self):
        return [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in self.records]

    def save(self, machine, lines=None):
        folder = machine.home / ".claude/projects" / _project_name(self.cwd)
        return write(folder / f"{self.session}.jsonl", b"".join(lines or self.lines()))
