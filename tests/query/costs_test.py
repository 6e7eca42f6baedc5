"""What turns cost."""

import random
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from tests.support.machine import Session
from tests.support.mock_api import say
from tests.support.transcripts import Transcript

SONNET = "claude-sonnet-4-5"
AT = datetime(2026, 2, 20, 12, tzinfo=UTC)


def answer(story, model=SONNET, fields=None, **usage):
    message = {"id": f"msg_{len(story.records)}", "model": model, "usage": usage}
    return story.add("assistant", [{"type": "text", "text": "Done."}], message, **fields or {})


def cost(machine, *arguments):
    machine.run("import")
    return machine.run("cost", "--json", *arguments).json


@pytest.fixture
def story(machine):
    return Transcript(machine.managed(), start=AT.timestamp())


@pytest.mark.parametrize("model", [SONNET, "gpt-5.5", "gemini-2.5-pro"])
def test_tiers_and_cache_kinds_agree_with_the_price_list(machine, story, model):
    chance, expected = random.Random(3), 0
    story.prompt("Go")
    for _ in range(20):
        fresh, out, read, short, long = (chance.randrange(120_000) for _ in range(5))
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": short + long}
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": long}
        answer(story, model, input_tokens=fresh, output_tokens=out, **usage)
        theirs = Usage(
            input_tokens=fresh + read + short + long,
            output_tokens=out,
            cache_read_tokens=read,
            cache_write_tokens=short + long,
            cache_write_1h_tokens=long,
        )
        expected += calc_price(theirs, model, genai_request_timestamp=AT).total_price
    story.save(machine)
    assert cost(machine)["total_usd"] == pytest.approx(float(expected))


def test_a_model_without_a_price_is_named_until_the_config_has_one(machine, story):
    answer(story.prompt("One"), input_tokens=100_000)
    answer(story.prompt("Two"), "corp-1", output_tokens=2_000_000)
    answer(story, "<synthetic>").save(machine)
    report = cost(machine, "--by", "model")
    assert {row["key"]: row["cost_usd"] for row in report["rows"]} == {SONNET: 0.3, "corp-1": None}
    assert (report["total_usd"], report["unpriced"]) == (0.3, ["corp-1"])
    assert "Total: $0.30 + unpriced. These are list prices" in machine.run("cost").out
    assert [turn["cost_usd"] for turn in machine.show(story.cwd, "x")["turns"]] == [0.3, None]
    machine.configure(machine.config.read_text() + '[prices."corp-1"]\ninput = 1\noutput = 2.5\n')
    assert machine.run("log", "--all", "--json").json["features"][0]["cost_usd"] == 5.3
    machine.run("forget", "--session", story.session, "--yes")
    assert cost(machine)["rows"] == []


def test_a_subagent_a_fork_and_a_second_repo_count_once(machine, story):
    other = machine.managed("other")
    answer(story.prompt("One"), input_tokens=100_000)
    story.call("Write", {"file_path": f"{other}/a.py", "content": "x"})
    for record in story.records[2:]:
        record["message"].pop("usage", None)
    answer(story, fields={"isSidechain": True, "agentId": "a"}, input_tokens=100_000).save(machine)
    story.session = "fork"
    for record in story.records:
        record["sessionId"] = "fork"
    answer(story.prompt("Two"), input_tokens=100_000).save(machine)
    for by in ("day", "repo", "feature"):
        assert sum(row["cost_usd"] for row in cost(machine, "--by", by)["rows"]) == pytest.approx(
            0.9
        )


def test_claude_codes_own_total_through_a_resume_and_a_fork(machine, claude):
    repo = machine.managed(branch="feat/x")
    session = claude.turn(repo, "One", say("a"))
    claude.turn(repo, "Two", say("b"), resume=session)
    claude.turn(repo, "Three", say("c"), resume=session, flags=["--fork-session"])
    # Each is one call of 100 tokens in and 20 out, at the client's own $4 and $20 for a million.
    assert [turn["cost_usd"] for turn in machine.show(repo, "x")["turns"]] == [0.0008] * 3
    assert cost(machine)["unpriced"] == []


def test_sessions_without_tokens_are_said_to_be_left_out(machine, story):
    answer(story.prompt("counted"), input_tokens=10, output_tokens=2).save(machine)
    assert cost(machine)["warnings"] == []
    Session(machine, story.cwd).prompt("only hooks heard this").edit("a.py").stop("Done.")
    warning = "This leaves out 1 session of Claude Code, with no tokens on record."
    assert cost(machine)["warnings"] == [warning]
