"""Agents that can't be run here: Cursor by its payloads, plugins under a stand-in host, generic."""

import json
import shutil
import subprocess

import pytest

from tests.support import tools
from tests.support.machine import SETTINGS, Session, snapshot, write

TOKEN = "ghp_" + "Zx9Kq2Lm8Vb4Nc6Td1Rf3Gh5Jp7Ws0Ya2Ue4"


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x", profile="all-agents")


def assert_story(machine, repo, agent):
    [turn] = machine.show(repo, "x")["turns"]
    assert (turn["agent"], turn["prompt"], turn["edits"]) == (agent, "Use [REDACTED]", ["a b.py"])
    assert turn["commands"] == [{"command": "make", "exit_code": 2, "outcome": "failed"}]
    assert [error["message"] for error in turn["errors"]] == ["Exit code 2\nno rule", "no match"]
    return turn


@pytest.mark.parametrize("through", [["cursor"], ["claude"], ["claude", "cursor"]], ids="+".join)
def test_cursor_is_recorded_once_through_either_layer(machine, repo, through):
    own = json.loads((repo / ".cursor/hooks.json").read_text())
    assert own["version"] == 1
    borrowed = {
        name[0].lower() + name[1:]: line for name, line in Session(machine, repo).commands.items()
    }
    commands = {
        "cursor": {event: entries[0]["command"] for event, entries in own["hooks"].items()},
        "claude": borrowed | {"beforeSubmitPrompt": borrowed["userPromptSubmit"]},
    }
    file = str(repo / "a b.py")
    events = [
        ("beforeSubmitPrompt", {"prompt": f"Use {TOKEN}"}),
        ("afterFileEdit", {"file_path": file, "edits": []}),
        (
            "postToolUse",
            {"tool_name": "Write", "tool_input": {"file_path": file}, "tool_use_id": "1\n"},
        ),
        (
            "postToolUse",
            {
                "tool_name": "Shell",
                "tool_input": {"command": "make"},
                "tool_use_id": "2",
                "cwd": "",
                "tool_output": json.dumps({"exitCode": 2, "stdout": "no rule"}),
            },
        ),
        (
            "postToolUseFailure",
            {"tool_name": "Grep", "tool_use_id": "3", "error_message": "no match"},
        ),
        ("afterAgentResponse", {"text": "Done."}),
        (
            "stop",
            {
                "status": "completed",
                "input_tokens": 100,
                "output_tokens": 5,
                "cache_read_tokens": 40,
            },
        ),
    ]
    common = {
        "conversation_id": "c",
        "generation_id": "g",
        "cursor_version": "3.9",
        "workspace_roots": [str(repo)],
    }
    for event, fields in events:
        payload = json.dumps(
            common | fields | {"hook_event_name": event, "user_email": "who@example.invalid"}
        )
        for command in filter(None, (commands[layer].get(event) for layer in through)):
            assert machine.sh(repo, command, f"\ufeff{payload}".encode()).out == ""
    machine.commit(repo, "From Cursor", CURSOR_CONVERSATION_ID="c")
    turn = assert_story(machine, repo, "cursor")
    assert (turn["reply"], turn["tokens"]["input"]) == (
        "Done." if "cursor" in through else None,
        60,
    )
    assert machine.show(repo, "x")["commits"][0]["session"] == "c"
    assert "who@" not in str(machine.query("SELECT * FROM events"))


def test_cursors_global_hooks_run_outside_the_repo(machine):
    repo = machine.managed(branch="feat/x")
    machine.configure(machine.config.read_text() + '[global]\nlayers = ["cursor"]')
    machine.run("sync")
    [entry] = json.loads((machine.home / ".cursor/hooks.json").read_text())["hooks"][
        "beforeSubmitPrompt"
    ]
    for folder in (repo, machine.repo("unmanaged")):
        payload = {"conversation_id": folder.name, "workspace_roots": [str(folder)], "prompt": "hi"}
        machine.sh(machine.home / ".cursor", entry["command"], json.dumps(payload).encode())
    assert machine.features(repo) == {"x": (1, 0)}
    assert machine.query("SELECT name FROM sessions") == [("repo",)]


@pytest.mark.parametrize(
    ("agent", "file", "returned"),
    [
        ("amp", ".amp/plugins/sessrec.ts", [{}] + [None] * 5),
        ("opencode", ".opencode/plugins/sessrec.js", [None] * 5),
    ],
    ids=["amp", "opencode 2"],
)
def test_a_plugin_forwards_and_never_steers_or_throws(machine, repo, agent, file, returned):
    plugin = shutil.copy(repo / file, machine.home / "plugin.mjs")
    host = [
        tools.ROOT / f"tests/support/hosts/{agent}.mjs",
        plugin,
        repo,
        repo / "a b.py",
        f"Use {TOKEN}",
    ]

    def run_host():
        done = subprocess.run([tools.need("node"), *host], capture_output=True, text=True)
        assert (done.returncode, done.stderr, json.loads(done.stdout)) == (0, "", returned)

    run_host()
    assert assert_story(machine, repo, agent)["reply"] == "Done."
    machine.wait_until_idle()
    shutil.rmtree(machine.data)
    run_host()


def test_the_generic_events(machine, repo):
    for event, fields in [
        ("prompt", {"prompt": f"Use {TOKEN}"}),
        ("edit", {"path": "a b.py"}),
        ("command", {"command": "make", "exit_code": 2, "output": "no rule"}),
        ("error", {"tool": "search", "message": "no match"}),
        ("usage", {"id": "1", "input": 7}),
        ("stop", {"reply": "Done."}),
    ]:
        payload = {"agent": "aider", "session": "s", "cwd": str(repo)} | fields
        assert machine.call("hook", "generic", event, stdin=json.dumps(payload)).code == 0
    turn = assert_story(machine, repo, "aider")
    assert (turn["reply"], turn["tokens"]["input"]) == ("Done.", 7)


def test_a_commit_goes_to_the_inner_of_two_nested_agents(machine, repo):
    outer = Session(machine, repo).prompt("call another agent")
    inner = {"session_id": "inner", "turn_id": "t", "cwd": str(repo), "prompt": "commit"}
    machine.call("hook", "codex", "UserPromptSubmit", stdin=json.dumps(inner))
    machine.commit(repo, "Nested", CLAUDE_CODE_SESSION_ID=outer.id, CODEX_THREAD_ID="inner")
    assert machine.show(repo, "x")["commits"][0]["session"] == "inner"


def test_no_before_tool_hook_and_no_trace(machine):
    repo = machine.repo()
    write(repo / ".cursor/hooks.json", {"version": 1, "hooks": {"stop": [{"command": "mine"}]}})
    write(repo / ".gemini/settings.json", {"theme": "dark"})
    before = snapshot(repo)
    machine.run("add", repo, "--profile", "all-agents")
    assert (machine.states("--probe"), machine.status(repo)) == ({}, "")
    files = (
        SETTINGS,
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".github/hooks/sessrec.json",
        ".cursor/hooks.json",
    )
    events = [
        event.lower() for file in files for event in json.loads((repo / file).read_text())["hooks"]
    ]
    assert len(events) == 29
    assert [
        event for event in events if event.startswith(("pre", "beforetool", "beforeshell"))
    ] == []
    machine.run("remove", repo)
    assert snapshot(repo) == before


def test_a_tracked_hook_file_is_blocked_only_for_an_agent_that_is_here(machine):
    repo = machine.repo()
    write(repo / ".cursor/hooks.json", {"version": 1, "hooks": {}})
    machine.commit(repo, "The team's hooks")
    machine.run("add", repo, "--profile", "all-agents")
    (machine.home / ".cursor").mkdir()
    layer = machine.audit()["cursor"]
    assert (layer["state"], "[global]" in layer["fix"]) == ("blocked", True)
    machine.configure(machine.config.read_text() + '[global]\nlayers = ["cursor"]')
    machine.run("sync")
    assert (machine.states(), machine.status(repo)) == ({}, "")
