"""That each call counts once, at the price of its own model and tier."""

import json
from datetime import UTC, datetime

import pytest

from sessrec.views.costs import listed, names
from tests.query.costs_test import AT, SONNET, answer, cost
from tests.support.machine import write
from tests.support.transcripts import Transcript

HAIKU = "claude-haiku-4-5"
CORP = """
[prices."corp-worker"]
input = 1
output = 5
[prices."Gateway/corp-sage"]
input = 10
output = 50
"""


@pytest.fixture
def story(machine):
    return Transcript(machine.managed(), start=AT.timestamp())


def add_prices(machine, text):
    machine.configure(machine.config.read_text() + text)


def by_model(machine):
    report = machine.run("cost", "--json", "--by", "model").json
    return {row["key"]: row["cost_usd"] for row in report["rows"]}


def used(input, output, **more):
    return {"input_tokens": input, "output_tokens": output, **more}


def test_iterations_count_under_their_own_models(machine, story):
    add_prices(machine, CORP)
    steps = [
        used(8_000, 400, type="message"),
        used(90_000, 2_000, type="advisor_message", model="corp-sage"),
        used(12_000, 600, type="message"),
    ]
    story.prompt("Go")
    for usage in (used(8_000, 1), used(20_000, 1_000, iterations=steps), used(20_000, 1_000)):
        story.add("assistant", "Done.", {"id": "m", "model": "corp-worker", "usage": usage})
    # Together these would pass the size at which Sonnet costs more.
    steps = [used(150_000, 0, type="compaction"), used(100_000, 0, type="message")]
    answer(story, **used(100_000, 0, iterations=steps)).save(machine)
    machine.run("import")
    assert by_model(machine) == {"corp-worker": 0.025, "corp-sage": 1.0, SONNET: 0.75}


@pytest.mark.parametrize("order", [["parent"], ["parent", "own"], ["parent", "own", "parent"]])
def test_a_subagents_calls_count_once_from_any_records(machine, story, order):
    def said(key, usage):
        message = {"id": key, "model": HAIKU, "usage": usage, "content": []}
        return {"type": "assistant", "message": message}

    def progress(agent, repeated):
        data = {"type": "agent_progress", "agentId": agent, "message": repeated}
        return {"type": "progress", "data": data}

    story.prompt("Go").call("Task", {"description": "Look", "prompt": "Look"})
    result = story.records.pop()
    result["toolUseResult"] = {"agentId": "a", "usage": used(400_000, 0)}
    for record in story.records[1:]:
        record["message"]["usage"] = {}
    first = said("first", used(100_000, 20_000))
    story.records += [
        progress("a", said("first", used(100_000, 1))),
        progress("a", first),
        progress("a", progress("b", said("nested", used(200_000, 0)))),
        result,
    ]
    own = [
        story.records[0] | {"isSidechain": True, "agentId": "a"} | each
        for each in (first, said("closing", used(400_000, 0)))
    ]
    files = {
        "parent": write(machine.root / "parent.jsonl", b"".join(story.lines())),
        "own": write(machine.root / "agent-a.jsonl", "".join(f"{json.dumps(r)}\n" for r in own)),
    }
    for name in order:
        machine.run("import", files[name])
    assert by_model(machine) == {HAIKU: 0.8}


def test_a_tier_is_priced_or_named_and_travels_in_a_backup(machine, story):
    fast = f"{SONNET} (fast)"
    add_prices(machine, f'[prices."{SONNET} (batch)"]\ninput = 1.5\noutput = 7.5\n')
    answer(story.prompt("One"), **used(100_000, 0, speed="standard", service_tier="standard"))
    answer(story, **used(100_000, 0, speed="fast"))
    answer(story, **used(100_000, 0, service_tier="batch"))
    story.records.append({"type": "cost-state", "totalCostUSD": 0.9, "startTime": 1})
    story.save(machine)
    assert cost(machine)["unpriced"] == [fast]
    assert by_model(machine) == {SONNET: 0.3, fast: None, f"{SONNET} (batch)": 0.15}
    shown = machine.show(story.cwd, "x")
    assert (shown["cost_usd"], shown["unpriced"]) == (0.45, [fast])
    assert shown["turns"][0]["unpriced"] == [fast]
    for command in (["show", "x"], ["sessions"], ["log"]):
        words = " ".join(machine.run(*command, cwd=story.cwd).out.split())
        assert "$0.45 + unpriced (fast tier)" in words
    machine.run("backup", machine.root / "kept")
    machine.wait_until_idle()
    for file in machine.data.glob("journal.db*"):
        file.unlink()
    machine.run("restore", machine.root / "kept")
    add_prices(machine, '[prices."anthropic/claude-sonnet-4.5 (fast)"]\ninput = 20\noutput = 1\n')
    assert by_model(machine) == {SONNET: 0.3, fast: 2.0, f"{SONNET} (batch)": 0.15}


def test_codexs_tier_changes_in_mid_session(machine):
    repo = machine.managed()
    add_prices(machine, CORP)
    prompt = {"type": "UserMessage", "id": "u", "content": [{"type": "text", "text": "Go"}]}
    records = [
        ("session_meta", {"id": "s", "cwd": str(repo)}),
        ("turn_context", {"model": "corp-worker"}),
        ("event_msg", {"type": "item_completed", "turn_id": "t", "item": prompt}),
    ]
    for number, tier in enumerate(["default", "priority", None], 1):
        settings = {"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}
        info = {"total_token_usage": {"total_tokens": number}, "last_token_usage": used(10**6, 0)}
        records += [("event_msg", settings), ("event_msg", {"type": "token_count", "info": info})]
    lines = [{"timestamp": AT.isoformat(), "type": k, "payload": each} for k, each in records]
    rollout = write(machine.root / "r.jsonl", "".join(f"{json.dumps(each)}\n" for each in lines))
    machine.run("import", rollout)
    assert by_model(machine) == {"corp-worker": 2.0, "corp-worker (priority)": None}


def test_a_key_that_prices_nothing_is_reported(machine, story):
    answer(story.prompt("Go"), "corp-worker", input_tokens=1).save(machine)
    keys = ["corp-worker", "corp-worker (flex)", "gpt-5.5", "corp-wroker", "gpt-5.5 (priorty)"]
    add_prices(machine, "".join(f'[prices."{key}"]\ninput = 1\noutput = 1\n' for key in keys))
    model, tier = cost(machine)["warnings"]
    assert "corp-wroker" in model
    assert "Did you mean 'corp-worker'" in model
    assert "Did you mean 'gpt-5.5 (priority)'" in tier
    assert "corp-wroker" in machine.run("cost").out
    assert "corp-wroker" in machine.run("audit").out


def test_spellings_find_their_own_model_and_no_other():
    expected = {
        "anthropic/claude-sonnet-4.5": SONNET,
        "openrouter/anthropic/Claude-Sonnet-4.5[1m]": SONNET,
        "claude-sonnet-4-5@20250929": SONNET,
        "claude-4.5-sonnet-thinking": SONNET,
        f"us.anthropic.{SONNET}-20250929-v1:0": f"regional.anthropic.{SONNET}-20250929-v1:0",
        "gpt-5.3-codex-high": "gpt-5.3-codex",
        "gpt-5.1-codex-mini-xhigh": "gpt-5.1-codex-mini",
        "openai/gpt-5-5-pro": "gpt-5.5-pro",
        "openai/gpt-4o-2024-05-13": "gpt-4o-2024-05-13",
        "gemini-2.5-pro-preview-05-06": "gemini-2.5-pro",
        "gpt-5.3-codex-max": None,
        "claude-sonnet-4-5-mini": None,
        "claude-opus-4-6-fast": None,
        "claude-opus-4-10": None,
    }
    assert {name: getattr(listed.find(name), "id", None) for name in expected} == expected
    day = datetime(2026, 12, 1, tzinfo=UTC)
    assert listed.prices("gpt-5.3-codex-high", "priority", day).output_mtok == 28
    assert listed.prices("claude-opus-5-6", "fast", day).output_mtok == 40
    assert listed.prices("gpt-5.5", "unheard-of", day) is None
    for name, key in [
        ("gpt-5.1-codex", "gpt-5.1"),
        ("mistral-medium", "mistral"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
    ]:
        assert names.best_key(name, [key]) is None
