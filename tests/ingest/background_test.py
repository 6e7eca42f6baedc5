"""Queued messages, names, task lists, pull requests and subagents, from Claude Code's records."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from sessrec.agents import task_lists
from sessrec.agents.claude.transcript import ClaudeReader
from sessrec.agents.codex.transcript import CodexReader
from sessrec.agents.facts import Kind
from sessrec.agents.task_lists import Task
from sessrec.base.clock import FOREVER
from sessrec.record.journal import events, labels
from sessrec.views.story.tasks import TaskHistory
from tests.support.machine import Session, write
from tests.support.transcripts import Transcript


def queue(transcript, operation, content=None):
    transcript.add("queue-operation", "", operation=operation)
    transcript.records[-1]["content"] = content


def prompts_in(transcript, tmp_path):
    reader = ClaudeReader(tmp_path / "a.jsonl", {})
    facts = [fact for record in transcript.records for fact in reader.feed(record)]
    return [(fact.text, fact.opens_turn) for fact in facts if fact.kind is Kind.PROMPT]


@pytest.mark.parametrize(
    ("operations", "next_prompt", "heard"),
    [
        (["+use cents", "remove"], None, ["use cents"]),
        (['+{"task_id":"b1"}', "+use cents", "remove"], None, ["use cents"]),
        (["+one", "+two", "remove", "remove"], None, ["one", "two"]),
        (["+<task-notification>", "+/model", "remove"], None, []),
        (["+/tmp/a.log has it", "remove"], None, ["/tmp/a.log has it"]),
        (["+use cents", "popAll", "remove"], None, []),
        (["+use cents", "dequeue"], "use cents", []),
        (["+[Pasted text #1]", "dequeue"], "a long text", []),
        (["+typed before a crash"], "go on", []),
    ],
)
def test_a_queued_message_is_kept_once_if_the_model_heard_it(
    tmp_path, operations, next_prompt, heard
):
    transcript = Transcript(tmp_path).prompt("Round prices").say("Looking.")
    for operation in operations:
        queue(transcript, *(("enqueue", operation[1:]) if operation[0] == "+" else (operation,)))
    expected = [("Round prices", True), *((text, False) for text in heard)]
    if next_prompt:
        transcript.prompt(next_prompt)
        expected.append((next_prompt, True))
    queue(transcript, "remove")
    assert prompts_in(transcript.say("Done."), tmp_path) == expected


def test_codex_gives_its_latest_name_and_its_task_list(tmp_path):
    entries = [("s1", "first"), ("s1", "second"), ("s2", "another")]
    index = [json.dumps({"id": session, "thread_name": name}) for session, name in entries]
    (tmp_path / "session_index.jsonl").write_text("\n".join(index))
    reader = CodexReader(tmp_path / "sessions/2026/rollout-s1.jsonl", {"session": "s1"})
    plan = {"plan": [{"step": "Round\nprices", "status": "in_progress"}]}
    payloads = [
        {
            "type": "item_completed",
            "turn_id": "t",
            "item": {"type": "UserMessage", "content": "Go"},
        },
        {"type": "function_call", "name": "update_plan", "arguments": json.dumps(plan)},
    ]
    record = {"type": "event_msg", "timestamp": "2026-01-01T00:00:00Z"}
    facts = [fact for each in payloads for fact in reader.feed(record | {"payload": each})]
    texts = {fact.kind: fact.text for fact in facts + reader.finish()}
    assert texts[Kind.NAME] == "second"
    assert task_lists.tasks_in(texts[Kind.TASK_LIST]) == [Task("in_progress", "1", "Round prices")]


def rename(transcript, name):
    transcript.records.append({"type": "custom-title", "customTitle": name})


def test_a_message_and_a_name_survive_a_reading_that_stops_anywhere(machine):
    repo = machine.managed(branch="feat/x")
    hooks = Session(machine, repo)
    transcript = Transcript(repo)
    rename(transcript, "pennies")
    transcript.prompt("Round prices").edit("a.py")
    queue(transcript, "enqueue", "use cents")
    queue(transcript, "remove")
    transcript.say("Done.")
    for length in range(1, len(transcript.records) + 1):
        path = transcript.save(machine, transcript.lines()[:length])
        hooks.send("SessionStart", session_id=transcript.session, transcript_path=str(path))
        machine.flush()
    (turn,) = machine.show(repo, "x")["turns"]
    assert turn["prompt"] == "Round prices\n\nuse cents"
    assert machine.run("sessions", "--json", cwd=repo).json["sessions"][0]["title"] == "pennies"


def test_import_keeps_names_tasks_pull_requests_and_subagents_once(machine):
    repo = machine.managed(branch="feat/x")
    link = "https://example.com/shop/pull/7"
    transcript = Transcript(repo).prompt("Round prices")
    for number, subject in enumerate(["Round in the cart", "Tell the docs"], 1):
        transcript.call("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    transcript.call("TaskUpdate", {"taskId": "1", "status": "in_progress"}).edit("cart.py")
    transcript.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    transcript.call("Agent", {"description": "Hunt", "prompt": "Find floats"})
    transcript.records[-1]["toolUseResult"] = {"agentId": "a1", "content": "Found two."}
    transcript.call("Bash", {"command": "gh pr create --title 'Round prices'"}, f"{link}\n")
    transcript.say("Done.")
    for name in ("pennies", "dimes", "pennies"):
        rename(transcript, name)
    transcript.records.append({"type": "ai-title", "aiTitle": "Price rounding"})
    transcript.records.append({"type": "pr-link", "prUrl": link})
    path = transcript.save(machine)
    worker = Transcript(repo, start=time.time() - 86000)
    worker.session = transcript.session
    worker.prompt("Check taxes", isSidechain=True, agentId="w1")
    folder = path.with_suffix("") / "subagents/workflows/run1"
    write(folder / "agent-w1.jsonl", b"".join(worker.lines()))
    write(folder / "journal.jsonl", '{"type": "started"}\n')

    assert "Skipped nothing" in machine.run("import", str(path.parent), cwd=repo).out
    stored = machine.query("SELECT * FROM events")
    machine.run("import", cwd=repo)
    assert machine.query("SELECT * FROM events") == stored

    (turn,) = machine.show(repo, "x")["turns"]
    assert [each["prompt"] for each in turn["subagents"]] == ["Find floats", "Check taxes"]
    assert "Tell the docs" not in machine.notes(repo, "x")
    assert machine.run("sessions", "--json", cwd=repo).json["sessions"][0]["title"] == "pennies"
    assert machine.run("search", "pennies", "--json", cwd=repo).json["hits"][0]["kind"] == "name"
    assert transcript.session in machine.run("resume", "Pennies", "--print", cwd=repo).out
    with closing(sqlite3.connect(machine.data / "journal.db")) as db:
        (edit,) = events.of_kind(db, turn["id"], "edit")
        tasks = TaskHistory(db, edit.session)
        assert tasks.in_hand(edit).title == "Round in the cart"
        assert tasks.as_of(FOREVER) == [
            Task("completed", "1", "Round in the cart"),
            Task("pending", "2", "Tell the docs"),
        ]
        assert labels.latest(db, edit.session, Kind.TITLE) == "Price rounding"
        pulls = labels.of_session(db, edit.session, Kind.PULL_REQUEST)
        assert {(pull.text, pull.turn) for pull in pulls} == {(link, edit.turn)}
        assert "Round prices" in [pull.detail for pull in pulls]
        calls = events.of_kind(db, edit.turn, Kind.SUBAGENT)
        assert [(call.text, call.detail) for call in calls if call.launched == "a1"] == [
            ("Hunt", "Find floats")
        ]
        reports = events.of_kind(db, edit.turn, Kind.REPORT)
        assert [each.text for each in reports if each.subagent == "a1"] == ["Found two."]
