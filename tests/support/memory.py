"""A scripted `command` backend, and ways to fire the memory hooks."""

import json
import shutil

import pytest

from tests.support.machine import write

NOTE = {
    "file": "project_overview.md",
    "name": "Overview",
    "description": "What: the shop is",
    "type": "project",
    "body": "Prices are in cents.",
}


class Remembering:
    def __init__(self, machine):
        if shutil.which("claude"):
            pytest.skip("the system has a claude of its own, which these tests must never call")
        self.machine, self.folder = machine, machine.home / "backend"
        self.answer(NOTE)

    def script(self, text):
        record = f'cat >"$(mktemp {self.folder}/prompt.XXXXXX)"\nenv >{self.folder}/env'
        write(self.folder / "run", f"#!/bin/sh\n{record}\n{text}\n", executable=True)

    def answer(self, *files):
        self.script(f"cat {write(self.folder / 'answer', {'files': list(files)})}")

    def set_up(self, repos="", everywhere=False, **settings):
        settings = {
            "backend": "command",
            "command": ["~/backend/run"],
            "cooldown_seconds": 0,
        } | settings
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        self.machine.configure(
            '[global]\nlayers = ["memory"]\n' * everywhere + f"[memory]\n{lines}{repos}"
        )
        return self.machine.run("sync")

    def repo(self, commit=True, **settings):
        path = self.machine.repo(commit=commit)
        self.set_up(f'[[repos]]\npath = "{path}"\nprofile = "memory"\n', **settings)
        self.machine.sh(path, "git checkout -qb feat/x")
        return path

    def prompts(self):
        files = sorted(self.folder.glob("prompt.*"), key=lambda file: file.stat().st_mtime_ns)
        return [file.read_text() for file in files]

    def fire(self, cwd, event="Stop", wait=True, **env):
        hook = f"{self.machine.data}/sessrec-hook memory {event}"
        result = self.machine.sh(cwd, hook, b'{"last_assistant_message": "private"}', **env)
        if wait:
            self.machine.wait_until_idle()
        return result.out

    def context(self, cwd):
        out = self.fire(cwd, "SessionStart")
        return json.loads(out)["hookSpecificOutput"]["additionalContext"] if out else ""

    def log(self):
        return (
            (self.machine.home / ".claude/hooks/session-consolidate.log").read_text().splitlines()
        )


def memory_files(repo):
    return {file.name: file.read_text() for file in repo.glob(".claude/memory/*.md")}
