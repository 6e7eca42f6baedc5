"""Sessions of Codex, Copilot CLI and Gemini CLI that a test writes record by record."""

import json
import time
from datetime import UTC, datetime


class Played:
    """A session, of which the test writes each record and sends each hook."""

    def __init__(self, machine, repo, agent, file, **common):
        self.machine, self.repo, self.agent = machine, repo, agent
        self.file, self.common = machine.home / file, common | {"cwd": str(repo)}
        self.file.parent.mkdir(parents=True, exist_ok=True)

    def hook(self, event, **fields):
        payload = self.common | {"transcript_path": str(self.file)} | fields
        assert self.machine.call("hook", self.agent, event, stdin=json.dumps(payload)).code == 0

    def write(self, kind, late=0, **fields):
        time.sleep(0.002)  # Times are whole milliseconds.
        now = datetime.fromtimestamp(time.time() + late, UTC).isoformat()
        with open(self.file, "a") as lines:
            print(json.dumps({"type": kind, "id": now, "timestamp": now} | fields), file=lines)

    def turns(self):
        self.machine.flush()
        return self.machine.show(self.repo, "x")["turns"]


def codex(machine, repo, thread="s", **header):
    file = f".codex/sessions/rollout-{thread}.jsonl"
    played = Played(machine, repo, "codex", file, session_id="s", turn_id="t")
    header |= {"id": thread, "session_id": "s", "cwd": str(repo), "git": {"branch": "feat/x"}}
    played.write("session_meta", payload=header)
    return played


def item(played, turn, kind, **fields):
    payload = {"type": "item_completed", "turn_id": turn, "item": {"type": kind, **fields}}
    played.write("event_msg", payload=payload)


def copilot(machine, repo):
    file = ".copilot/session-state/s/events.jsonl"
    played = Played(machine, repo, "copilot", file, sessionId="s")
    played.write("session.start", data={"sessionId": "s", "context": {"cwd": str(repo)}})
    played.hook("userPromptSubmitted", prompt="do it")
    played.write("user.message", data={"content": "do it"})
    return played


def gemini(machine, repo):
    played = Played(machine, repo, "gemini", ".gemini/tmp/r/chats/session-s.jsonl", session_id="s")
    (played.file.parent.parent / ".project_root").write_text(str(repo))
    played.write(None, sessionId="s", projectHash="h")
    return played
