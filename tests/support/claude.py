"""Runs the real Claude Code client against a scripted model, headless or under tmux."""

import json
import os
import subprocess
import time

from tests.support import tools
from tests.support.machine import wait_for, write
from tests.support.mock_api import MockApi, call

ALLOW = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Edit,Write,Read,Agent")


def bash(command):
    return call("Bash", command=command)


def create(path, content="x = 1\n"):
    return call("Write", file_path=str(path), content=content)


class Claude:
    def __init__(self, machine):
        self.machine, self.binary, self.api = machine, tools.need("claude"), MockApi()
        self.folder = machine.home / ".claude"
        self.env = {
            "SHELL": "/bin/bash",
            **dict.fromkeys(("CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), machine.env["TMPDIR"]),
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def script(self, key, *replies):
        self.api.scripts[key] = list(replies)

    def start(self, cwd, prompt, *replies, flags=(), allow=ALLOW):
        self.script(prompt.strip().split("\n")[0], *replies)
        command = [self.binary, "-p", prompt, "--output-format", "json", *allow, *flags]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=cwd, env=os.environ | self.env, text=True, **pipes)

    def converse(self, cwd):
        """One session that takes prompt after prompt, as lines of JSON."""
        streaming = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [self.binary, "-p", *streaming], cwd=cwd, env=os.environ | self.env, **pipes
        )

    def finish(self, process):
        """The session's id."""
        out, self.complaints = process.communicate(timeout=120)
        assert out, self.complaints
        printed = json.loads(out)
        self.result = printed[-1] if isinstance(printed, list) else printed
        return self.result["session_id"]

    def turn(self, cwd, prompt, *replies, resume=None, flags=(), **options):
        flags = (*flags, *(("--resume", resume) if resume else ()))
        return self.finish(self.start(cwd, prompt, *replies, flags=flags, **options))

    def transcripts(self):
        return sorted(self.folder.glob("projects/**/*.jsonl"))

    def close(self):
        self.api.shutdown()
        self.api.server_close()


class Terminal:
    """The interactive client."""

    def __init__(self, claude, repo):
        self._tmux = [tools.need("tmux"), "-S", "tmux.sock"]  # Relative: socket paths are short.
        self._claude = claude
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy-key"]},
            "projects": {str(repo): {"hasTrustDialogAccepted": True}},
        }
        write(claude.machine.home / ".claude.json", onboarded)
        self._send("new", "-d", "-x", "160", "-y", "60", "-c", repo, claude.binary, *ALLOW)
        self.expect("accept edits on")

    def _send(self, *arguments):
        options = {"cwd": self._claude.machine.root, "env": os.environ | self._claude.env}
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True, **options)

    def screen(self):
        return self._send("capture-pane", "-p").stdout

    def expect(self, text):
        wait_for(lambda: text in self.screen())

    def wait_for_turn(self, reply):
        self.expect(reply)
        wait_for(lambda: "esc to interrupt" not in self.screen())

    def press(self, key):
        self._send("send-keys", key)

    def enter(self, text):
        self._send("send-keys", "-l", text)
        self.expect(text.lstrip("!"))
        time.sleep(0.3)  # An Enter that comes with the text is taken for part of a paste.
        self.press("Enter")

    def exit(self):
        self.enter("/exit")
        wait_for(lambda: self._send("has-session").returncode != 0)

    def close(self):
        self._send("kill-server")
