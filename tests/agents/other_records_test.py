"""The other agents' hooks and transcripts, in orders that a real client can't be made to keep."""

import json

import pytest

from tests.support.played import codex, copilot, gemini, item


@pytest.fixture
def repo(machine):
    repo = machine.managed(branch="feat/x", profile="all-agents")
    machine.hold_worker()
    return repo


@pytest.mark.parametrize("read_between", [False, True])
def test_a_command_that_codexs_sandbox_blocks_has_failed(machine, repo, read_between):
    played = codex(machine, repo)
    played.hook("UserPromptSubmit", prompt="do it")
    item(played, "t", "UserMessage", content="do it")
    call = {"name": "exec_command", "call_id": "c", "arguments": json.dumps({"cmd": "touch b"})}
    played.write("response_item", payload={"type": "function_call", **call})
    if read_between:
        machine.flush()
        played.hook(
            "PostToolUse", tool_name="Bash", tool_use_id="c", tool_input={"command": "touch b"}
        )
    output = "Chunk ID: 1\nProcess exited with code 1\nOutput:\nRead-only file system\n"
    played.write(
        "response_item", payload={"type": "function_call_output", "call_id": "c", "output": output}
    )
    [turn] = played.turns()
    assert turn["commands"] == [{"command": "touch b", "exit_code": 1, "outcome": "failed"}]
    assert turn["errors"] == [{"tool": "Bash", "message": "Exit code 1\nRead-only file system"}]


def test_an_import_reads_a_codex_subagent_first_and_takes_over_its_commit(machine, repo):
    parent = codex(machine, repo)
    item(parent, "t", "UserMessage", content="do it")
    child = codex(machine, repo, "c", thread_source="subagent", parent_thread_id="between")
    for turn, reply in (("t", "Copied from the parent."), ("u", "Sub report.")):
        child.write(
            "event_msg", payload={"type": "task_started", "turn_id": turn, "root_turn_id": "t"}
        )
        item(child, turn, "UserMessage", content="a task")
        if turn == "u":
            machine.commit(repo, "Sub", CODEX_THREAD_ID="c")
            item(child, turn, "CommandExecution", id="1", command="make release", exit_code=0)
        child.write("event_msg", payload={"type": "task_complete", "last_agent_message": reply})
    parent.write("event_msg", payload={"type": "task_complete", "last_agent_message": "Done."})
    machine.flush()
    machine.run("import")
    [turn] = parent.turns()
    assert (turn["session"], turn["prompt"], turn["reply"]) == ("s", "do it", "Done.")
    [commit] = machine.show(repo, "x")["commits"]
    assert (commit["session"], commit["turn"]) == ("s", turn["id"])
    notes = machine.notes(repo, "x")
    assert ("Sub report." in notes, "Copied" in notes) == (True, False)


def test_a_copilot_subagents_own_subagent_works_in_the_users_turn(machine, repo):
    played = copilot(machine, repo)
    played.hook("userPromptSubmitted", sessionId="a", parentAgentId="s", prompt="a task")
    played.hook("userPromptSubmitted", sessionId="b", parentAgentId="a", prompt="a part of it")
    usage = {"accounting": {"sourceSessionId": "shell"}}
    played.write("session.usage_record", agentId="b", data={"usage": usage})
    machine.flush()
    machine.commit(repo, "Ours", COPILOT_AGENT_SESSION_ID="shell")
    machine.commit(repo, "Theirs", COPILOT_AGENT_SESSION_ID="other")
    result = {"resultType": "success", "textResultForLlm": "<exited with exit code 0>"}
    played.hook(
        "postToolUse",
        sessionId="b",
        toolName="bash",
        toolArgs={"command": "make"},
        toolResult=result,
    )
    [turn] = played.turns()
    assert (turn["prompt"], turn["commands"]) == (
        "do it",
        [{"command": "make", "exit_code": 0, "outcome": "passed"}],
    )
    assert [commit["session"] for commit in machine.show(repo, "x")["commits"]] == ["s", "other"]


@pytest.mark.parametrize("first", ["hook", "transcript"])
def test_a_stop_hooks_reason_is_no_prompt_whichever_is_read_first(machine, repo, first):
    played = copilot(machine, repo)
    machine.flush()
    blocked = {"hookType": "agentStop", "output": {"decision": "block", "reason": "Lint"}}
    played.write("hook.end", data=blocked)
    if first == "transcript":
        played.write("user.message", late=30, data={"content": "Lint"})
        machine.flush()
    played.hook("userPromptSubmitted", prompt="Lint")
    played.hook("postToolUseFailure", toolName="grep", error="no match")
    if first == "hook":
        assert len(played.turns()) == 2
        played.write("user.message", data={"content": "Lint"})
    played.hook("postToolUseFailure", toolName="view", error="no file")
    played.write("session.error", data={"message": "400 refused"})
    [turn] = played.turns()
    assert (turn["prompt"], len(turn["errors"]), turn["ended_early"]) == ("do it", 2, "400 refused")


def test_a_notice_gives_a_background_command_its_exit_code(machine, repo):
    played = copilot(machine, repo)
    call = {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "make"}}
    played.write("tool.execution_start", data=call)
    result = {"content": "<command started in background with shellId: 0>"}
    played.write(
        "tool.execution_complete", data={"toolCallId": "c", "success": True, "result": result}
    )
    assert played.turns()[0]["commands"] == [
        {"command": "make", "exit_code": None, "outcome": "unknown"}
    ]
    played.write("system.notification", data={"kind": {"shellId": "0", "exitCode": 9}})
    assert played.turns()[0]["commands"] == [
        {"command": "make", "exit_code": 9, "outcome": "failed"}
    ]


def test_geminis_hooks_come_after_its_transcript_was_read(machine, repo):
    played = gemini(machine, repo)
    played.hook("SessionEnd")
    sent = [{"text": "Review "}, {"text": "PRIVATE"}]
    played.write("user", content=sent, displayContent=[{"text": "/rev"}])
    played.write("gemini", content="Done.")
    machine.flush()
    played.hook("BeforeAgent", prompt="Review PRIVATE")
    played.hook("AfterAgent", prompt_response="Let me see.\nDone.")
    assert [(turn["prompt"], turn["reply"]) for turn in played.turns()] == [("/rev", "Done.")]


def test_geminis_own_words_are_neither_prompt_nor_reply(machine, repo):
    played = gemini(machine, repo)
    played.write("user", content=[{"text": "<hook_context>a note</hook_context>"}])
    for text, reply in (("do it", "First."), ("Lint", "Second.")):
        played.hook("BeforeAgent", prompt=text)
        played.write("user", content=[{"text": text}], displayContent=[{"text": "do it"}])
        played.write("gemini", content=reply)
        played.hook("AfterAgent", prompt_response=reply)
    played.hook("BeforeAgent", prompt="again")
    played.write("user", content=[{"text": "again"}])
    filler = "[The previous response was interrupted before it completed.]"
    played.write("gemini", content=[{"text": filler}])
    assert [(t["prompt"], t["reply"], t["ended_early"]) for t in played.turns()] == [
        ("do it", "Second.", None),
        ("again", None, "Interrupted."),
    ]
