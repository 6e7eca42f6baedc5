"""A guard as people write them for Claude Code, and a profile that ports it."""

import json
import sys

from tests.support.machine import write

GUARD = """\
import json, os, sys
from rules import FORBIDDEN
event = json.load(sys.stdin)
call = event.get("tool_input", {})
subject = call.get("command") or call.get("file_path") or event.get("prompt", "")
top = os.environ["CLAUDE_PROJECT_DIR"]
with open(os.path.expanduser("~/guard.log"), "a") as log:
    print(json.dumps([event.get("tool_name"), subject, top]), file=log)
if FORBIDDEN in subject:
    print("The guard says no.", file=sys.stderr)
    sys.exit(2)
"""
COMMAND = f"{sys.executable} -B $CLAUDE_PROJECT_DIR/.claude/hooks/guard.py"


def configure(machine, repo, *hooks, layers=(), global_layers=()):
    """Each hook is given as the keys in which it differs from the guard on Bash."""
    write(machine.config.parent / "hooks/guard.py", GUARD)
    write(machine.config.parent / "hooks/rules.py", 'FORBIDDEN = "forbidden"\n')
    text = f'[[repos]]\npath = {json.dumps(str(repo))}\nprofile = ["default", "guards"]\n'
    text += f"[global]\nlayers = {json.dumps(list(global_layers))}\n"
    text += '[profiles.guards]\nscripts = [{ from = "hooks", to = ".claude/hooks" }]\n'
    text += f"layers = {json.dumps(list(layers))}\n"
    usual = {"source": "claude", "event": "PreToolUse", "matcher": "Bash", "command": COMMAND}
    for hook in hooks or [{}]:
        text += "[[profiles.guards.hooks]]\n"
        text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in (usual | hook).items())
    machine.configure(text)
    return machine.run("sync")


def seen(machine):
    """Each run's tool, subject and project folder."""
    log = machine.home / "guard.log"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [tuple(json.loads(line)) for line in lines]
