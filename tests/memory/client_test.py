"""Memory through the real client, against a scripted model. These check the plumbing only."""

import json
import os

import pytest

from tests.support.claude import create
from tests.support.machine import snapshot, write
from tests.support.memory import NOTE, memory_files
from tests.support.mock_api import Reply, call, say

ASKED = "Update this project's memory"


def remember(*files):
    return call("StructuredOutput", files=list(files))


def consolidations(claude):
    """The first request of each."""
    bodies = [request["body"] for request in claude.api.requests]
    unanswered = [b for b in bodies if all(m["role"] != "assistant" for m in b["messages"])]
    return [b for b in unanswered if ASKED in json.dumps(b, ensure_ascii=False)]


@pytest.fixture
def repo(machine, memory, claude):
    machine.install("claude")
    claude.script(ASKED, remember(NOTE))
    claude.api.overriding.add(ASKED)
    return memory.repo(backend="claude", cooldown_seconds=900, everywhere=True)


def test_session_two_starts_with_what_session_one_taught(machine, claude, repo):
    first = claude.turn(repo, "first session", create(repo / "a.py"), say("Left it half done."))
    machine.wait_until_idle()
    assert list(memory_files(repo)) == ["project_overview.md"]
    [request] = consolidations(claude)  # One, though both the repo and the user have the hooks.
    assert request["model"].startswith("claude-haiku")
    assert [tool["name"] for tool in request["tools"]] == ["StructuredOutput"]
    assert [file.stem for file in claude.transcripts()] == [first]
    assert machine.features(repo) == {"x": (1, 0)}
    assert "cost $" in machine.audit()["memory"]["detail"]

    claude.api.requests.clear()
    claude.turn(repo, "second session", say("ok"))
    sent = json.dumps(claude.api.requests[0]["body"]["messages"])
    assert [sent.count(text) for text in ("Prices are in cents.", "Left it half done.")] == [1, 1]
    machine.wait_until_idle()


def test_a_file_named_in_the_evidence_is_not_read(machine, claude, repo):
    secret = write(machine.home / "private.txt", "never-expanded")
    machine.commit(repo, f"See @{secret} and @~/private.txt")
    os.environ.update(claude.env)
    machine.run("memory", "run", cwd=repo)
    sent = json.dumps(consolidations(claude))
    assert ("@~/private.txt" in sent, "never-expanded" in sent) == (True, False)


def test_a_subscription_login_and_verbose_output(machine, claude, repo):
    login = {"accessToken": "dummy-login", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    write(claude.folder / ".credentials.json", {"claudeAiOauth": login})
    settings = claude.folder / "settings.json"
    write(settings, json.loads(settings.read_text()) | {"verbose": True})
    del claude.env["ANTHROPIC_API_KEY"]
    claude.turn(repo, "work", say("ok"))
    machine.wait_until_idle()
    assert list(memory_files(repo)) == ["project_overview.md"]
    assert "Bearer dummy-login" in claude.api.requests[-1]["headers"].values()


@pytest.mark.thorough
def test_fifty_quick_turns_stay_within_the_cooldown(machine, claude, repo):
    turns = [
        {"type": "user", "message": {"role": "user", "content": f"turn {n}"}} for n in range(50)
    ]
    client = claude.converse(repo)
    for turn in turns:
        client.stdin.write(json.dumps(turn) + "\n")
        client.stdin.flush()
        while json.loads(client.stdout.readline())["type"] != "result":
            pass
    client.communicate(timeout=60)
    machine.wait_until_idle()
    assert machine.features(repo) == {"x": (50, 0)}
    assert 1 <= len(consolidations(claude)) <= 2, "one, and one at the session's end"
    assert "turn 49" in json.dumps(consolidations(claude))


FAILURES = {
    "prose": ([say("I would rather not.")] * 6, "prose"),
    **{str(status): ([Reply(status=status)] * 6, "failed") for status in (401, 404, 429, 529)},
    "schema": ([remember(NOTE | {"type": "wrong"})] * 9, "error_max"),
    "turn limit": ([call("Bash", command="touch ran")] * 9, "error_max_turns"),
    "time-out": ([Reply(delay=8)], "timed out"),
}


@pytest.mark.parametrize("name", [*FAILURES, "budget", "unknown flag", "not logged in"])
def test_each_failure_leaves_memory_as_it_was(machine, claude, repo, name):
    os.environ.update(claude.env)
    machine.run("memory", "run", cwd=repo)
    before = snapshot(repo / ".claude/memory")
    machine.commit(repo, "new evidence")
    replies, said = FAILURES.get(
        name, ([Reply(remember(NOTE | {"body": "New."}).blocks, input_tokens=90_000)], "")
    )
    claude.script(ASKED, *replies)
    flags = {"budget": "--max-budget-usd 0.0001", "unknown flag": "--no-such-flag"}.get(name, "")
    write(machine.bin / "claude", f'#!/bin/sh\nexec {claude.binary} {flags} "$@"\n')
    if name == "time-out":
        os.environ["SESSREC_MEMORY__TIMEOUT_SECONDS"] = "3"
    if name == "not logged in":
        del os.environ["ANTHROPIC_API_KEY"]
        assert (
            "fell back to digest: the client is not logged in"
            in machine.run("memory", "run", cwd=repo).out
        )
        assert "not logged in" in machine.audit()["memory"]["detail"]
        (repo / ".claude/memory/digest.md").unlink()
    else:
        assert said in machine.run("memory", "run", cwd=repo, code=1).err
    assert snapshot(repo / ".claude/memory") == before
    assert machine.run("memory", "run", "--dry-run", "--json", cwd=repo).json["new"]
    assert not list(machine.home.rglob("ran"))


@pytest.mark.parametrize("place", ["the environment", "~/.claude", "the project", "the config"])
def test_haiku_is_what_the_client_maps_it_to(machine, claude, repo, monkeypatch, place):
    mapping = {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "corp-small-1"}
    for name, value in claude.env.items():
        monkeypatch.setenv(name, value)
    if place in ("the environment", "the config"):
        monkeypatch.setenv(*mapping.popitem())
    folder = repo if place == "the project" else machine.home
    write(folder / ".claude/settings.json", {"env": mapping})
    if place == "the config":
        text = machine.config.read_text().replace("[memory]", '[memory]\nmodel = "named"')
        machine.configure(text)
    machine.run("memory", "run", "--force", cwd=repo)
    [request] = consolidations(claude)
    assert request["model"] == ("named" if place == "the config" else "corp-small-1")
