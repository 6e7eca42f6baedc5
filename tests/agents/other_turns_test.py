"""The other agents' real clients beyond a plain turn: subagents, machine text and failures."""

import json
import shutil

import pytest

from tests.agents.other_clients_test import NAMES, client, each, set_up
from tests.support.machine import write
from tests.support.mock_others import TASK
from tests.support.others import assert_wrote

__all__ = ["client"]
COMMIT = "git add hello.txt && echo Sub | git commit -qF -"


def start(machine, client, *more_layers):
    return set_up(machine, client, [client.name, "git", "ignore", *more_layers])


def story(machine, repo):
    machine.wait_until_idle()
    machine.flush()
    return machine.show(repo, "x")


def every_way(machine, repo, client):
    """The story from hooks, with an import on top, and from an import alone."""
    live = story(machine, repo)
    assert "PRIVATE" not in str(machine.query("SELECT * FROM events"))
    yield live
    if client.name != "opencode":
        machine.run("import")
        assert story(machine, repo) == live
        shutil.rmtree(machine.data)
        shutil.rmtree(repo / "docs", ignore_errors=True)
        machine.run("sync")
        machine.run("import")
        yield story(machine, repo)


def codes(turn):
    return [(one["command"], one["exit_code"]) for one in turn["commands"]]


def delegation(client):
    def wait(body):
        spawned = [one for one in body["input"] if one.get("type") == "function_call_output"]
        agent = json.loads(spawned[-1]["output"])["agent_id"]
        return "multi_agent_v1.wait_agent", {"targets": [agent], "timeout_ms": 60_000}

    task = {"description": "check", "prompt": TASK}
    return {
        "codex": [("multi_agent_v1.spawn_agent", {"message": TASK}), wait],
        "gemini": [("invoke_agent", {"agent_name": "generalist", "prompt": TASK})],
        "copilot": [
            ("task", task | {"name": "a", "agent_type": "general-purpose", "mode": "sync"})
        ],
        "opencode": [("task", task | {"subagent_type": "general"})],
    }[client.name]


@each(*NAMES)
@pytest.mark.thorough
def test_a_subagents_work_is_in_the_turn_as_it_was_typed(machine, client):
    repo = start(machine, client, "claude")
    write(repo / "f.txt", "PRIVATE\n")
    write(machine.home / ".gemini/commands/rev.toml", 'prompt = "Review {{args}} @{f.txt}"\n')
    write(machine.home / ".config/opencode/commands/rev.md", "Review $ARGUMENTS !`cat f.txt`\n")
    by_option = client.name == "opencode"
    typed = "/rev it all" if client.name in ("gemini", "opencode") else "Review it all"
    report = "Sub report."
    last = (
        ("complete_task", {"result": {"response": report}}) if client.name == "gemini" else report
    )
    client.turn(
        repo,
        "it all" if by_option else typed,
        *delegation(client),
        ["Now the check.", client.shell("exit 2")],
        "Main reply.",
        subagent=[client.create(repo / "hello.txt"), *map(client.shell, ("exit 7", COMMIT)), last],
        arguments=["run", "--command", "rev"] if by_option else None,
    )
    for told in every_way(machine, repo, client):
        [turn], [commit] = told["turns"], told["commits"]
        assert (turn["prompt"], turn["reply"]) == (typed, "Main reply.")
        assert codes(turn) == [("exit 7", 7), (COMMIT, 0), ("exit 2", 2)]
        assert (turn["edits"], [one["prompt"] for one in turn["subagents"]]) == (
            ["hello.txt"],
            [TASK],
        )
        assert (commit["session"], commit["turn"]) == (turn["session"], turn["id"])
        assert_wrote(machine, repo / "hello.txt", turn)
        assert turn["tokens"]["output"] == 20 * (8 if client.name == "codex" else 7)
        notes = machine.notes(repo, "x")
        assert (notes.count("(subagent) Ran"), notes.count(report)) == (2, not by_option)
    machine.run("forget", "--session", turn["session"], "--yes")
    machine.run("import")
    assert machine.query("SELECT * FROM events") == machine.query("SELECT * FROM filings") == []


@each("gemini")
def test_gemini_adds_files_and_other_hooks_context(machine, client):
    repo = start(machine, client)
    write(repo / "f.txt", "PRIVATE\n")
    context = json.dumps({"hookSpecificOutput": {"additionalContext": "PRIVATE <context>"}})
    adds = [{"hooks": [{"type": "command", "command": f"echo '{context}'"}]}]
    hooks = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterTool"), adds)
    settings = machine.home / ".gemini/settings.json"
    write(settings, json.loads(settings.read_text()) | {"hooks": hooks})
    large = "seq 1 60000; exit 8"
    client.turn(repo, "explain @f.txt please", *map(client.shell, ("exit 2", large)), "Done.")
    for told in every_way(machine, repo, client):
        [turn] = told["turns"]
        assert (turn["prompt"], turn["reply"]) == ("explain @f.txt please", "Done.")
        assert codes(turn) == [("exit 2", 2), (large, 8)]
        assert turn["errors"][1]["message"].endswith("\n59999\n60000")


@each("copilot")
def test_copilot_is_kept_going_by_a_stop_hook_a_notice_and_autopilot(machine, client):
    repo = start(machine, client)
    block = json.dumps({"decision": "block", "reason": "Run the linter"})
    once = f"test -f .git/once || {{ touch .git/once; echo '{block}'; }}"
    hooks = {"agentStop": [{"type": "command", "bash": once}]}
    write(machine.home / ".copilot/hooks/mine.json", {"version": 1, "hooks": hooks})
    slow = "sleep 2; echo late; exit 9"
    client.turn(repo, "one", "First.", client.shell(slow, mode="async"), "Waiting.", "Ended.")
    summary = ("task_complete", {"summary": "Finished."})
    autopilot = ["--autopilot", *client.arguments]
    client.turn(repo, "two", "Part.", client.shell("exit 3"), summary, arguments=autopilot)
    for told in every_way(machine, repo, client):
        assert [(t["prompt"], codes(t), t["reply"]) for t in told["turns"]] == [
            ("one", [(slow, 9)], "First.\n\nWaiting.\n\nEnded."),
            ("two", [("exit 3", 3)], "Part.\n\nFinished."),
        ]
        assert told["turns"][0]["errors"] == [{"tool": "bash", "message": "Exit code 9\nlate"}]


@each("codex")
def test_codex_tells_some_failures_only_to_the_model(machine, client):
    repo = start(machine, client)
    malformed, unmatched = (
        f"*** Begin Patch\n*** {body}\n*** End Patch\n"
        for body in ("Add File: g\nPRIVATE", "Update File: README.md\n@@ PRIVATE\n-a\n+b")
    )
    client.turn(
        repo,
        "try it",
        ("apply_patch", malformed),
        ("exec", f"await tools.apply_patch({json.dumps(unmatched)})"),
        400,
        arguments=[*client.arguments, "--enable", "code_mode"],
    )
    for told in every_way(machine, repo, client):
        [turn] = told["turns"]
        assert [error["message"] for error in turn["errors"]] == [
            "apply_patch verification failed: invalid hunk at line 3",
            "apply_patch verification failed: Failed to find context",
        ]
        assert turn["ended_early"] == "mock refusal"
