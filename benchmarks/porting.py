"""What sessrec adds to a hook of the user's own, beside the start-up of a plain Python hook."""

import json
from pathlib import Path

from benchmarks.hooks import BASELINE, ROUNDS
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import CLAUDE_SETTINGS, SESSREC, Sandbox
from sessrec.hooks.planner.formats import json_hooks

_CONFIG = """
[profiles.guards]
[[profiles.guards.hooks]]
source = "claude"
event = "Notification"
command = "echo plain >>ran"
[[profiles.guards.hooks]]
source = "claude"
event = "PreToolUse"
command = "echo bridged >>ran"
also = ["codex"]
"""
# Each hook's own work is a shell built-in, so nearly all of the time is sessrec's.
_HOOKS = (
    ("A ported hook", CLAUDE_SETTINGS, "plain", 0.2),
    ("A hook with `also` or `projects`", ".codex/hooks.json", "bridged", 1.5),
)


def measure(scratch: Path) -> list[Row]:
    box = Sandbox(scratch)
    repo = box.new_repo("project")
    config = box.home / ".config/sessrec/sessrec.toml"
    config.parent.mkdir(parents=True)
    config.write_text(_CONFIG)
    box.run([SESSREC, "add", repo, "--profile", "guards"])
    call = {"cwd": str(repo), "tool_name": "Bash", "tool_input": {"command": "ls"}}
    rows = []
    for name, file, mark, target in _HOOKS:
        entries = json_hooks.entries((repo / file).read_text())
        [command] = [entry.command for entry in entries if f"echo {mark}" in entry.command]
        ours = []
        baseline = []
        for _ in range(ROUNDS):
            baseline.append(box.run(BASELINE, repo).seconds)
            ours.append(
                box.run(["/bin/sh", "-c", command], repo, json.dumps(call).encode()).seconds
            )
        expect(f"runs of the {mark} hook", (repo / "ran").read_text().count(mark), ROUNDS)
        rows.append(time_row(name, ours, "Python start-up", baseline, target))
    return rows
