"""hooks list and hooks test."""

from tests.support import guards
from tests.support.machine import write


def stop_hook(command):
    return {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}


def test_every_hook_is_listed_with_its_owner_and_its_problem(machine, either_git):
    repo, claude = machine.repo(), machine.home / ".claude"
    write(repo / ".claude/settings.json", stop_hook("sh $CLAUDE_PROJECT_DIR/gone.sh"))
    write(claude / "settings.json", stop_hook("touch ~/ran") | {"enabledPlugins": {"p@m": True}})
    installs = {name: [{"installPath": str(claude / name)}] for name in ("p@m", "off@m")}
    write(claude / "plugins/installed_plugins.json", {"plugins": installs})
    for name in installs:
        write(claude / name / "hooks/hooks.json", stop_hook("${CLAUDE_PLUGIN_ROOT}/x.sh"))
    write(claude / "p@m/x.sh", "", executable=True)
    write(repo / ".git/hooks/pre-push", "#!/bin/sh\ntouch ~/ran\n")
    twice = {"event": "Stop", "command": "touch $HOME/ran"}
    guards.configure(machine, repo, twice, {"source": "codex", "command": "true"})
    [listed] = machine.run("hooks", "list", "--json").json["repos"]
    own = {
        (hook["source"], hook["problem"]) for hook in listed["hooks"] if hook["owner"] == "sessrec"
    }
    assert own == {("claude", None), ("git", None)}
    others = [hook for hook in listed["hooks"] if hook["owner"] != "sessrec"]
    assert [(one["command"], one["owner"], (one["problem"] or "")[:14]) for one in others] == [
        ("touch $HOME/ran", "guards", "it runs twice:"),
        ("sh $CLAUDE_PROJECT_DIR/gone.sh", None, "its script, go"),
        ("touch ~/ran", None, "it runs twice:"),
        ("${CLAUDE_PLUGIN_ROOT}/x.sh", None, ""),
        ("true", "guards", ""),
        ("~/repo/.git/hooks/pre-push", None, "it lacks its r"),
    ]
    assert "gone.sh, is missing" in machine.run("audit").out
    assert not (machine.home / "ran").exists()


def test_only_ported_hooks_are_tried_from_the_top_and_a_subfolder(machine):
    repo = machine.repo()
    write(repo / "src/keep", "")
    write(repo / ".claude/settings.json", stop_hook("touch ~/ran"))
    failing = {"event": "Stop", "command": "echo oops; exit 3"}
    guards.configure(machine, repo, {"also": ["gemini"]}, failing)
    [tried] = machine.run("hooks", "test", "--json", code=1).json["repos"]
    runs = {(run["event"], run["folder"], run["exit_code"], run["output"]) for run in tried["runs"]}
    expected = (("PreToolUse", 0, ""), ("BeforeTool", 0, ""), ("Stop", 3, "oops"))
    assert runs == {(event, at, *rest) for event, *rest in expected for at in (".", "src")}
    assert guards.seen(machine) == [("Bash", "true", str(repo))] * 4
    assert (machine.features(repo), (machine.home / "ran").exists()) == ({}, False)
