"""Questions, plans, declined calls, remarks and models, from each agent that offers them."""

import json

import pytest

from tests.support.journals import go_back_to_journal_format_1
from tests.support.machine import Session
from tests.support.played import codex, copilot, gemini, item
from tests.support.transcripts import Transcript

TOKEN = "ghp_" + "Zx9Kq2Lm8Vb4Nc6Td1Rf3Gh5Jp7Ws0Ya2Ue4"
REFUSAL = "The user doesn't want to proceed with this tool use. The user said:\n"
QUESTION = "Which store?"


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x", profile="all-agents")


def decisions(turn):
    return [tuple(decision.values()) for decision in turn["decisions"]]


def claude_story(repo):
    story = Transcript(repo).prompt("Add a cache")
    story.call("AskUserQuestion", {"questions": [{"question": QUESTION}]})
    story.records[-1]["toolUseResult"] = {"answers": {QUESTION: f"Redis, with {TOKEN}"}}
    story.call("ExitPlanMode", {"plan": "# Cache\n\nAll pages"}, f"{REFUSAL}Only prices", True)
    story.call("ExitPlanMode", {"plan": "# Cache\n\nPrices"})
    story.call("Bash", {"command": "rm -r data"}, f"{REFUSAL}Keep my fixtures", True)
    story.say("The cause is a stale key.").edit("a.py")
    story.call("Bash", {"command": "pytest | tail"}, "1 failed in 0.1s").say("Done.")
    for record in story.records:
        if record["type"] == "assistant":
            record["message"]["model"] = "big-1"
    return story


def assert_claude_story(machine, repo):
    [turn] = machine.show(repo, "x")["turns"]
    assert decisions(turn) == [
        ("question", QUESTION, "Redis, with [REDACTED]"),
        ("plan", "# Cache\n\nAll pages", "Only prices"),
        ("plan", "# Cache\n\nPrices", "approved"),
        ("declined", "rm -r data", "Keep my fixtures"),
    ]
    assert turn["remarks"] == ["Let me see.", "The cause is a stale key."]
    assert (turn["prompt"], turn["reply"], turn["model"]) == ("Add a cache", "Done.", "big-1")
    assert [command["outcome"] for command in turn["commands"]] == ["declined", "failed"]
    assert [error["message"] for error in turn["errors"]] == ["1 failed in 0.1s"]


def test_claude_code(machine, repo):
    machine.run("import", claude_story(repo).save(machine))
    assert_claude_story(machine, repo)
    for words, kind in (("fixtures", "prompt"), ("Redis", "decision"), ("stale key", "remark")):
        machine.run("search", words, "--kind", kind, cwd=repo)
    machine.run("search", "fixtures", "--kind", "error", cwd=repo, code=1)
    assert "Keep my fixtures" in machine.notes(repo, "x").partition("\n### ")[0]
    assert "Keep my fixtures" in machine.run("memory", "run", "--dry-run", cwd=repo).out


def test_import_fills_in_what_the_first_release_dropped(machine, repo):
    machine.run("import", claude_story(repo).save(machine))
    go_back_to_journal_format_1(machine)
    [turn] = machine.show(repo, "x")["turns"]
    assert [command["outcome"] for command in turn["commands"]] == ["declined", "unknown"]
    assert machine.run("import", "--json").json["turns"] == 0
    assert_claude_story(machine, repo)


def test_filling_in_brings_back_no_forgotten_string(machine, repo):
    story = Transcript(repo).prompt("Ask about codename-kestrel").say("So codename-kestrel it is.")
    machine.run("import", story.edit("a.py").say("Done.").save(machine))
    machine.run("forget", "--text", "codename-kestrel", "--yes")
    go_back_to_journal_format_1(machine)
    machine.run("import")
    assert "kestrel" not in str(machine.query("SELECT * FROM events"))


def test_only_what_was_typed_in_an_editor_is_the_prompt(machine, repo):
    sent = "<ide_selection>PRIVATE = '</ide_selection>'</ide_selection>\nsimplify this"
    Session(machine, repo).prompt(sent).stop().prompt("What is <ide_selection> for?").stop()
    prompts = [turn["prompt"] for turn in machine.show(repo, "x")["turns"]]
    assert prompts == ["simplify this", "What is <ide_selection> for?"]


def test_codex(machine, repo):
    played = codex(machine, repo)
    played.write("turn_context", payload={"turn_id": "t", "model": "big-2"})
    item(played, "t", "UserMessage", content="Add a cache")

    def call(key, name, arguments, output):
        made = {"name": name, "call_id": key, "arguments": json.dumps(arguments)}
        played.write("response_item", payload={"type": "function_call", **made})
        result = {"type": "function_call_output", "call_id": key, "output": output}
        played.write("response_item", payload=result)

    questions = [
        {"id": "a", "question": QUESTION},
        {"id": "b", "question": "Its phrase?", "isSecret": True},
    ]
    answers = {"a": {"answers": ["Redis"]}, "b": {"answers": ["PRIVATE words"]}}
    call("1", "request_user_input", {"questions": questions}, json.dumps({"answers": answers}))
    call("2", "update_plan", {"plan": [{"step": "Cache prices"}]}, "Plan updated")
    call("3", "exec_command", {"cmd": "rm -r data"}, "exec command rejected by user")
    played.hook("SessionEnd")
    [turn] = played.turns()
    assert decisions(turn) == [
        ("question", QUESTION, "Redis"),
        ("question", "Its phrase?", "[REDACTED]"),
        ("plan", "1. Cache prices", None),
        ("declined", "rm -r data", None),
    ]
    assert (turn["model"], turn["errors"]) == ("big-2", [])
    assert "PRIVATE" not in str(machine.query("SELECT * FROM events, transcripts"))


def test_gemini(machine, repo):
    played = gemini(machine, repo)
    played.write("user", content=[{"text": "Add a cache"}])

    def call(name, arguments, status="success", **response):
        result = [{"functionResponse": {"response": response}}]
        made = {"id": name, "name": name, "args": arguments, "status": status, "result": result}
        played.write("gemini", content="", model="big-3", toolCalls=[made])

    call("ask_user", {"questions": [{"question": QUESTION}]}, output='{"answers": {"0": "Redis"}}')
    plans = played.file.parent.parent / "s/plans"
    plans.mkdir(parents=True)
    (plans / "cache.md").write_text("All pages")
    call("exit_plan_mode", {"plan_filename": "cache.md"}, output="Plan rejected. User feedback: No")
    refusal = "[Operation Cancelled] Reason: User denied execution."
    call("run_shell_command", {"command": "rm -r data"}, "cancelled", error=refusal)
    played.hook("SessionEnd")
    [turn] = machine.show(repo, "x")["turns"]
    assert decisions(turn) == [
        ("question", QUESTION, "Redis"),
        ("plan", "All pages", "No"),
        ("declined", "rm -r data", None),
    ]
    assert (turn["model"], turn["errors"]) == ("big-3", [])


def test_copilot(machine, repo):
    played = copilot(machine, repo)
    asked = {"toolCallId": "1", "toolName": "ask_user", "arguments": {"question": QUESTION}}
    played.write("tool.execution_start", data=asked)
    answered = {"success": True, "model": "big-4", "result": {"content": "User selected: Redis"}}
    played.write("tool.execution_complete", data={"toolCallId": "1", **answered})
    command = {"toolCallId": "2", "toolName": "bash", "arguments": {"command": "rm -r data"}}
    played.write("tool.execution_start", data=command)
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Keep it"}
    played.write("permission.completed", data={"toolCallId": "2", "result": refusal})
    played.write("tool.execution_complete", data={"toolCallId": "2", "success": False})
    [turn] = played.turns()
    assert decisions(turn) == [
        ("question", QUESTION, "Redis"),
        ("declined", "rm -r data", "Keep it"),
    ]
    assert (turn["model"], turn["errors"]) == ("big-4", [])


def test_generic_events(machine, repo):
    for event, fields in [
        ("prompt", {"prompt": "Add a cache"}),
        ("remark", {"text": f"I found {TOKEN}", "model": "big-5"}),
        ("question", {"text": "Its phrase?", "answer": "PRIVATE", "secret": True}),
        ("plan", {"text": "All pages", "approved": False, "answer": "Only prices"}),
        ("declined", {"command": "rm -r data", "answer": "Keep it"}),
        ("stop", {"reply": "Done."}),
    ]:
        payload = {"session": "s", "cwd": str(repo)} | fields
        machine.call("hook", "generic", event, stdin=json.dumps(payload))
    [turn] = machine.show(repo, "x")["turns"]
    assert decisions(turn) == [
        ("question", "Its phrase?", None),
        ("plan", "All pages", "Only prices"),
        ("declined", "rm -r data", "Keep it"),
    ]
    assert (turn["remarks"], turn["model"]) == (["I found [REDACTED]"], "big-5")
