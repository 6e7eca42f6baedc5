"""A home with ported guards, and a way to ask each of them as its agent or git would.

python -m tests.releases.guards VENV

That keeps the home as the release in VENV writes it, with what its guards answered then.
"""

import json
import sys
from pathlib import Path

from tests.releases.place import pack, release_machine, sessrec
from tests.support.machine import SETTINGS, write

# It notes its name, and refuses a payload or a commit that has the word in its rules.
GUARD = """\
#!/bin/sh
echo "$1" >>~/ran
if [ "$2" = staged ]; then git diff --cached; else cat; fi |
    grep -qf "$(dirname "$0")/rules.txt" || exit 0
echo "The guard says no." >&2
exit 2
"""
CONFIG = """\
[[repos]]
path = "~/shop"
profile = "guards"

[[repos]]
path = "~/blog"
profile = "guards"

[[repos]]
path = "~/source"
profile = "guards"

[[repos]]
path = "~/plain"

[profiles.guards]
extends = "default"
scripts = [
    { from = "guard.sh", to = ".claude/hooks/guard.sh" },
    { from = "rules.txt", to = ".claude/hooks/rules.txt" },
]

[[profiles.guards.hooks]]
source = "claude"
event = "PreToolUse"
matcher = "Bash"
command = '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh plain'

[[profiles.guards.hooks]]
source = "claude"
event = "PreToolUse"
matcher = "Bash"
command = '"$(git rev-parse --git-common-dir)"/sessrec/scripts/.claude/hooks/guard.sh spare'

[[profiles.guards.hooks]]
source = "git"
event = "pre-commit"
command = ".claude/hooks/guard.sh commit staged"
"""
SCRIPT = '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh'
OWN_HOOKS = {
    "source": f"{SCRIPT} plain",  # The profile's first hook, as after a `profile import`.
    "blog": f"{SCRIPT} borrowed",  # It relies on the copy that sessrec puts in the work tree.
}
SINCE_1_1 = """
[[profiles.guards.hooks]]
source = "claude"
event = "PreToolUse"
matcher = "Bash"
command = ".claude/hooks/guard.sh translated"
also = ["codex", "gemini", "copilot"]

[[profiles.guards.hooks]]
source = "claude"
event = "PreToolUse"
matcher = "Bash"
command = ".claude/hooks/guard.sh in-project"
also = ["codex", "gemini"]
projects = ["apps/*"]

[[profiles.guards.hooks]]
source = "git"
event = "pre-commit"
command = ".claude/hooks/guard.sh commit-in-project staged"
projects = ["apps/*"]
"""
# Each agent's settings, its event before a call, and its tool for commands.
AGENTS = {
    "claude": (SETTINGS, "PreToolUse", "Bash"),
    "codex": (".codex/hooks.json", "PreToolUse", "Bash"),
    "gemini": (".gemini/settings.json", "BeforeTool", "run_shell_command"),
    "copilot": (".github/hooks/sessrec.json", "preToolUse", "bash"),
}
FOLDERS = (".", "apps/web")


def _commands(machine, agent, top, folder):
    """Return what the agent runs before a command. Gemini CLI looks only where it starts."""
    name, event, _ = AGENTS[agent]
    commands = []
    for place in (folder if agent == "gemini" else top, machine.home):
        if not (place / name).exists():
            continue
        for group in json.loads((place / name).read_text())["hooks"].get(event, []):
            commands += [one.get("bash") or one["command"] for one in group.get("hooks", [group])]
    return commands


def _names_that_ran(machine):
    log = machine.home / "ran"
    names = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def _refusing_a_call(machine, agent, top, folder):
    tool, arguments = AGENTS[agent][2], {"command": "touch forbidden"}
    payload = {"cwd": str(folder), "tool_name": tool, "tool_input": arguments}
    if agent == "copilot":
        payload = {"cwd": str(folder), "toolName": tool, "toolArgs": json.dumps(arguments)}
    sent = json.dumps(payload).encode()
    variable = {f"{agent.upper()}_PROJECT_DIR": str(folder)}
    refusing = []
    for command in _commands(machine, agent, top, folder):
        done = machine.sh(folder, f"set +e; {command}", sent, code=None, **variable)
        names = _names_that_ran(machine)
        if "The guard says no." in (done.err if done.code == 2 else done.out):
            refusing += names
    return sorted(refusing)


def _refusing_a_commit(machine, top, folder):
    """Return the guards that see a harmless commit, once a forbidden one has been refused."""
    machine.sh(folder, "echo forbidden >new.txt; git add new.txt")
    assert "The guard says no." in machine.sh(folder, "git commit -m No", code=1).err
    _names_that_ran(machine)
    machine.sh(folder, "echo fine >new.txt; git add new.txt")
    machine.sh(top, ".git/hooks/pre-commit")
    machine.sh(folder, "git rm -qf new.txt")
    return sorted(_names_that_ran(machine))


def answers(machine):
    """Return the guards that are on in the shop, by who asks them and from which folder."""
    top, found = machine.home / "shop", {}
    for name in FOLDERS:
        found[f"git in {name}"] = _refusing_a_commit(machine, top, top / name)
        for agent in AGENTS:
            found[f"{agent} in {name}"] = _refusing_a_call(machine, agent, top, top / name)
    return found


def _set_up(machine, version):
    machine.sh(machine.home, "git config --global init.templateDir ''")  # No sample hooks.
    shop, _, source, _ = map(machine.repo, ("shop", "blog", "source", "plain"))
    write(shop / "apps/web/index.html", "<p>\n")
    machine.commit(shop, "Add the site", "README.md")
    for folder in (machine.config.parent, source / ".claude/hooks"):
        write(folder / "guard.sh", GUARD, executable=True)
        write(folder / "rules.txt", "forbidden\n")
    for name, command in OWN_HOOKS.items():
        group = {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}
        write(machine.home / name / ".claude/settings.json", {"hooks": {"PreToolUse": [group]}})
        machine.commit(machine.home / name, "Add a guard", "README.md")
    machine.configure(CONFIG if version == "1.0.0" else CONFIG + SINCE_1_1)
    sessrec(machine, "sync")


def capture(environment):
    with release_machine(environment) as machine:
        version = sessrec(machine, "--version").out.split()[-1]
        folder = Path(__file__).with_name(version)
        _set_up(machine, version)
        pack(machine, folder / "guards.tar.gz")
        write(folder / "guards.json", answers(machine))


if __name__ == "__main__":
    capture(Path(sys.argv[1]).absolute())
