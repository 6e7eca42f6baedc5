"""What sessrec adds to a hook of the user's own, beside the start-up of a plain Python hook."""

import json
from pathlib import Path

from benchmarks.hooks import BASELINE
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
[[profiles.guards.hooks]]
source = "claude"
event = "PostToolUse"
command = "echo printing >>ran; echo Looks fine."
"""
_ROUNDS = 31  # All of them stay below the number of runs at which the runner starts a drain.
_HOOKS = (
    ("The runner, for a silent hook", CLAUDE_SETTINGS, "plain", 0.3),
    ("The runner, for a hook that prints", CLAUDE_SETTINGS, "printing", 0.3),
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
    payload = json.dumps(call).encode()
    rows = []
    for name, file, mark, target in _HOOKS:
        entries = json_hooks.entries((repo / file).read_text())
        [command] = [entry.command for entry in entries if f"echo {mark}" in entry.command]
        unported = f"echo {mark} >/dev/null"
        added = []
        baseline = []
        for _ in range(_ROUNDS):
            baseline.append(box.run(BASELINE, repo).seconds)
            alone = box.run(["/bin/sh", "-c", unported], repo, payload).seconds
            added.append(box.run(["/bin/sh", "-c", command], repo, payload).seconds - alone)
        expect(f"runs of the {mark} hook", (repo / "ran").read_text().count(mark), _ROUNDS)
        rows.append(time_row(name, added, "Python start-up", baseline, target))
    stats = json.loads(box.run([SESSREC, "hooks", "stats", "--json"]).output)
    expect("runs on record", [hook["runs"] for hook in stats["hooks"]], [_ROUNDS] * len(_HOOKS))
    return rows
