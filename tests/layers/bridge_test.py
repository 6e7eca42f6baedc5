"""The bridge and the runner on their own, for what no real client can be made to send."""

import json
import os
import subprocess
import sys

import pytest

from sessrec.hooks.dialects import as_claude_codes
from tests.support import guards
from tests.support.machine import processes_naming, wait_for, write

BASH = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
STOP = """echo '{"continue": false, "stopReason": "Enough"}'"""


def patch_of(text):
    return {"tool_name": "apply_patch", "tool_input": {"command": text}}


def bridge(machine, payload, command, **spec):
    """Return what the bridge tells the agent, and the word that it notes."""
    usual = {"agent": "codex", "event": "PreToolUse", "from": "claude", "matcher": None}
    done = subprocess.run(
        [sys.executable, "-m", "sessrec.bridge", json.dumps(usual | {"command": command} | spec)],
        input=payload if isinstance(payload, str) else json.dumps(payload),
        env=os.environ | {"SESSREC_RUN": str(machine.home / "run")},
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout, (machine.home / "run.end").read_text().strip()


@pytest.mark.parametrize(
    ("payload", "command", "spec", "is_refused", "word"),
    [
        (BASH, 'test -z "$SESSREC_RUN"', {}, False, "passed"),
        (BASH | {"long": "x" * 300_000}, "sleep 0.2; grep -q '}$'", {}, False, "passed"),
        (BASH, "exit 2", {}, True, "refused"),
        (BASH, STOP, {}, True, "refused"),
        (BASH, "exit 2", {"matcher": "Edit"}, False, "skipped"),
        (BASH, "exit 1", {"must_answer": True}, True, "failed"),
        ("not JSON", "true", {}, False, "failed"),
        ("not JSON", "true", {"must_answer": True}, True, "failed"),
        ({}, "true", {"must_answer": True}, True, "failed"),
        (patch_of("*** Change File: a"), "true", {}, True, "failed"),
        (
            patch_of("*** Delete File: a\n*** Delete File: b"),
            "true",
            {"timeout": 60, "total_timeout": 60},
            True,
            "failed",
        ),
    ],
)
def test_each_run_is_answered_and_noted(machine, payload, command, spec, is_refused, word):
    said, noted = bridge(machine, payload, command, **spec)
    assert ('"deny"' in said, noted) == (is_refused, word)


@pytest.mark.parametrize(
    ("agent", "tool", "arguments", "calls"),
    [
        ("gemini", "read_many_files", {"include": ["a", "b"]}, ["Read /r/a", "Read /r/b"]),
        ("copilot", "str_replace_editor", {"command": "view", "path": "a"}, ["Read /r/a"]),
        ("copilot", "str_replace_editor", {"command": "create", "path": "a"}, ["Write /r/a"]),
        ("copilot", "str_replace_editor", {"command": "insert", "path": "a"}, ["Edit /r/a"]),
    ],
)
def test_tools_that_the_scripted_model_is_not_offered(agent, tool, arguments, calls):
    payload = {"cwd": "/r", "tool_name": tool, "tool_input": arguments}
    translated = as_claude_codes(agent, "PreToolUse", payload)
    assert [f"{one['tool_name']} {one['tool_input']['file_path']}" for one in translated] == calls


def test_a_time_out_ends_all_that_the_hook_started(machine):
    child = write(machine.home / "child.sh", "sleep 300\n")
    said, noted = bridge(machine, BASH, f"sh {child} & wait", timeout=0.2)
    assert (json.loads(said), noted) == (
        {"systemMessage": "A PreToolUse hook timed out after 0.2 s."},
        "timeout",
    )
    wait_for(lambda: not processes_naming(str(child)))


def test_gemini_is_stopped_after_a_call(machine):
    said, _ = bridge(machine, BASH, STOP, agent="gemini", event="PostToolUse")
    assert json.loads(said).items() >= {"continue": False, "stopReason": "Enough"}.items()


def test_an_agent_waits_longer_than_claude_code_would_where_it_can(machine):
    repo = machine.repo()
    events = ("PreToolUse", "UserPromptSubmit", "SessionEnd")
    guards.configure(machine, repo, *({"event": event, "also": ["codex"]} for event in events))
    hooks = json.loads((repo / ".codex/hooks.json").read_text())["hooks"]
    assert [hooks[event][0]["hooks"][0]["timeout"] for event in events] == [1230, 60, 3]


@pytest.mark.parametrize("on_failure", ["block", "continue"])
def test_a_git_hook_that_must_answer_refuses_without_its_script(machine, on_failure):
    repo, script = machine.repo(), write(machine.home / "guard.sh", "true\n")
    machine.configure(
        f'[[repos]]\npath = "{repo}"\nprofile = "guards"\n[[profiles.guards.hooks]]\n'
        f'source = "git"\nevent = "pre-commit"\ncommand = "sh {script}"\nonFailure = "{on_failure}"'
    )
    machine.run("sync")
    script.unlink()
    done = machine.sh(repo, "git commit --allow-empty -m x", code=int(on_failure == "block"))
    assert "guard.sh is missing" in done.err
