"""Codex, Gemini CLI, Copilot CLI and OpenCode, each for real, through one scenario."""

import json
import shutil
import time

import pytest

from tests.support.claude import create
from tests.support.machine import write
from tests.support.mock_api import say
from tests.support.others import COMMIT, FAIL, PROMPT, Client, assert_wrote

NAMES = ["codex", "gemini", "copilot", "opencode"]


@pytest.fixture
def client(request, machine, tmp_path_factory):
    running = Client(machine, request.param, tmp_path_factory.getbasetemp() / "cache")
    yield running
    running.close()


def each(*names):
    return pytest.mark.parametrize("client", names, indirect=True)


def set_up(machine, client, layers, extra=""):
    repo = machine.repo()
    write(repo / "apps/web/keep", "")
    machine.commit(repo, "projects")
    machine.sh(repo, "git checkout -qb feat/x; git worktree add -q ../tree -b feat/tree")
    profile = f"[profiles.p]\nlayers = {json.dumps(layers)}\n"
    machine.configure(
        f'[[repos]]\npath = "{repo}"\nprofile = "p"\nprojects = ["apps/*"]\n{profile}{extra}'
    )
    machine.run("sync")
    client.trust(repo)
    client.approve(repo)
    return repo


def assert_recorded(machine, repo, client, feature="x", file="hello.txt", failed_edits=0):
    story = machine.show(repo, feature)
    [turn] = story["turns"]
    assert (turn["agent"], turn["prompt"], turn["reply"]) == (client.name, PROMPT, "All done.")
    assert turn["commands"] == [
        {"command": FAIL, "exit_code": 3, "outcome": "failed"},
        {"command": COMMIT, "exit_code": 0, "outcome": "passed"},
    ]
    assert (turn["edits"], len(turn["errors"])) == ([file], 1 + failed_edits)
    assert turn["errors"][-1]["message"] == "Exit code 3\nout-42"
    assert turn["tokens"] == {"input": 300, "output": 100, "cache_read": 200, "cache_write": 0}
    assert [(c["subject"], c["session"]) for c in story["commits"]] == [
        ("Add hello", turn["session"])
    ]
    assert list(machine.features(repo)) == [feature]
    checkout = machine.home / "tree" if feature == "tree" else repo
    assert_wrote(machine, checkout / file, turn)


@each(*NAMES)
def test_the_scenario_with_every_layer_installed(machine, client):
    repo = set_up(machine, client, ["claude", *NAMES, "cursor", "amp", "git", "ignore"])
    assert machine.states("--probe") == {}
    client.work(repo, edit_fails=True)
    assert_recorded(machine, repo, client, failed_edits=1)
    assert machine.status(repo) == ""
    assert "sessrec-hook" not in json.dumps(client.requests)
    notes = machine.notes(repo, "x")
    assert "added 0 turns and 0 commits" in machine.run("import").out
    assert machine.notes(repo, "x") == notes


@each(*NAMES)
@pytest.mark.thorough
def test_a_start_in_a_project_folder_of_a_linked_worktree(machine, client):
    repo = set_up(machine, client, [client.name, "git", "ignore"])
    client.work(machine.home / "tree/apps/web")
    assert_recorded(machine, repo, client, "tree", "apps/web/hello.txt")
    assert machine.status(machine.home / "tree") == ""


@each(*NAMES)
def test_global_hooks_record_only_managed_repos(machine, client):
    repo = set_up(
        machine, client, [client.name, "git", "ignore"], f'[global]\nlayers = ["{client.name}"]'
    )
    assert not [path for path in repo.glob(".*") if path.name != ".git"]
    assert machine.states("--probe") == {}
    client.work(repo / "apps")
    assert_recorded(machine, repo, client, file="apps/hello.txt")
    machine.hold_worker()
    machine.sh(other := machine.repo("other"), "true")
    client.trust(other)
    client.work(other)
    assert machine.spooled() == []


@each("copilot")
def test_copilot_through_claude_codes_hooks_alone(machine, client):
    repo = set_up(machine, client, ["claude", "git", "ignore"])
    client.work(repo)
    assert_recorded(machine, repo, client)


@each(*NAMES)
@pytest.mark.thorough
def test_the_agent_works_on_with_sessrec_deleted_and_import_backfills_it(machine, client):
    repo = set_up(machine, client, [client.name, "git", "ignore"])
    machine.wait_until_idle()
    shutil.rmtree(machine.data)
    client.work(repo, edit_fails=True)
    time.sleep(1)  # Only the reflog knows the branch now, and it counts whole seconds.
    assert machine.sh(repo, "git log -1 --format=%s; git checkout -q main").out == "Add hello\n"
    if client.name != "opencode":
        machine.run("sync")
        assert "added 1 turn and 1 commit. Skipped nothing" in machine.run("import").out
        machine.sh(repo, "git checkout -q feat/x")
        assert_recorded(machine, repo, client, failed_edits=1)


@each("codex", "gemini", "copilot")
def test_trust_is_the_users_to_give(machine, client):
    folder = machine.home / f".{client.name}"
    before = {file: file.read_bytes() for file in folder.iterdir()}
    repo = machine.managed(profile="all-agents")
    assert machine.states() == {client.name: "unapproved"}, "and absent agents are no finding"
    assert f"cd ~/repo && {client.name}" in machine.audit()[client.name]["fix"]
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    client.trust(repo)
    assert machine.states() == ({"codex": "unapproved"} if client.name == "codex" else {})
    client.approve(repo)
    assert machine.states() == {}


@each("codex")
def test_a_re_sync_needs_no_new_approval_from_codex(machine, client):
    repo = set_up(machine, client, ["codex", "ignore"])
    ported = '[[profiles.p.hooks]]\nsource = "codex"\nevent = "Stop"\ncommand = "true"\n'
    machine.configure(machine.config.read_text() + ported)
    machine.run("sync", "--force")
    hooks = client.codex_hooks(repo)
    ours = [hook["trustStatus"] for hook in hooks if "sessrec-hook " in hook["command"]]
    assert (ours, machine.states()) == (["trusted"] * 5, {"hooks": "unapproved"})

    file = repo / ".codex/hooks.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"].reverse()
    write(file, settings)
    assert machine.states()["codex"] == "unapproved"


@each("codex")
def test_claude_code_codex_and_a_hand_commit_share_one_feature(machine, claude, client):
    repo = set_up(machine, client, ["claude", "codex", "git", "ignore"])
    claude.turn(repo, "Start it", create(repo / "a.py"), say("Started."))
    client.work(repo)
    machine.commit(repo, "By hand")
    notes = machine.notes(repo, "x")
    story = ["Turn with Claude Code", "Started.", "Turn with Codex", "By Codex", "> By hand"]
    assert sorted(story, key=notes.index) == story
    assert machine.features(repo) == {"x": (2, 2)}


@each(*NAMES)
@pytest.mark.thorough
def test_a_remark_the_model_and_a_failure_behind_a_pipe(machine, client):
    repo = set_up(machine, client, [client.name, "git", "ignore"])
    write(repo / "check.sh", "#!/bin/sh\necho 1 failed in 0.1s\nexit 1\n", executable=True)
    client.turn(repo, PROMPT, ["First, the tests.", client.shell("./check.sh | tail")])
    [turn] = machine.show(repo, "x")["turns"]
    assert (turn["remarks"], turn["reply"]) == (["First, the tests."], "All done.")
    assert [(one["exit_code"], one["outcome"]) for one in turn["commands"]] == [(0, "failed")]
    models = {"codex": "gpt-5.5", "gemini": "flash", "copilot": "mock", "opencode": "m"}
    assert turn["model"].endswith(models[client.name])
