"""The real OpenCode 2: live, on import, and with what an earlier plugin stored."""

import shutil

import pytest

from tests.support.mock_others import TASK
from tests.support.others import COMMIT, FAIL, FIRST, SECOND, OpenCode2, assert_wrote

PROMPT = '"Hello" is what it should say, not "hi there"'
STEPS = [
    ("write", {"path": "hello.txt", "content": f"{FIRST}\n{SECOND.format('hello')}\n"}),
    ("edit", {"path": "hello.txt", "oldString": "hello", "newString": "hi"}),
    ("subagent", {"agent": "general", "description": "Check", "prompt": TASK}),
]
SUBAGENT = [("shell", {"command": FAIL}), ("shell", {"command": COMMIT}), "Checked."]
# These make the plugin record as it did in 1.1.0.
EARLIER_PLUGIN = {
    "directory, unwrapped)": "directory, String)",
    "if (parentID)": "if (false)",
    ", models.get(data.assistantMessageID), data.cost": "",
    '["task", "subagent"]': '["task"]',
}


@pytest.fixture
def repo(machine):
    repo = machine.repo()
    machine.sh(repo, "git checkout -qb feat/x")
    machine.run("add", repo, "--profile", "all-agents")
    return repo


@pytest.fixture
def client(machine, tmp_path_factory):
    running = OpenCode2(machine, tmp_path_factory.getbasetemp() / "cache")
    yield running
    running.close()


def assert_recorded(machine, repo):
    story = machine.show(repo, "x")
    [turn] = story["turns"]
    assert (turn["prompt"], turn["reply"], turn["model"]) == (PROMPT, "All done.", "m")
    commands = [(one["command"], one["exit_code"]) for one in turn["commands"]]
    assert commands == [(FAIL, 3), (COMMIT, 0)]
    assert [commit["session"] for commit in story["commits"]] == [turn["session"]]
    assert machine.query("SELECT count(*), round(sum(usd), 2) FROM usage") == [(7, 1.12)]
    starts = machine.query("SELECT kind FROM events WHERE kind IN ('prompt', 'subagent')")
    assert sorted(starts) == [("prompt",), ("subagent",)]
    assert_wrote(machine, repo / "hello.txt", turn)


def test_a_session_live_and_on_import(machine, client, repo):
    client.turn(repo, PROMPT, *STEPS, subagent=SUBAGENT)
    assert_recorded(machine, repo)
    assert "added 0 turns" in machine.run("import").out
    assert_recorded(machine, repo)
    shutil.rmtree(machine.data)
    machine.run("sync")
    machine.run("import")
    assert_recorded(machine, repo)


def test_import_mends_what_an_earlier_plugin_stored(machine, client, repo):
    plugin = repo / ".opencode/plugins/sessrec.js"
    for now, earlier in EARLIER_PLUGIN.items():
        assert now in plugin.read_text()
        plugin.write_text(plugin.read_text().replace(now, earlier))
    client.turn(repo, PROMPT, *STEPS, subagent=SUBAGENT)
    assert len(machine.show(repo, "x")["turns"]) == 2
    machine.run("import")
    assert_recorded(machine, repo)
    assert len(machine.run("sessions", "--json", cwd=repo).json["sessions"]) == 1
