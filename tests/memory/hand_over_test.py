"""The brief on a feature, and handing it to another agent with `resume --with`."""

import json
import os
import subprocess
import time

from sessrec.views.story.standing import cut_short_by
from sessrec.views.story.steps import Step
from sessrec.views.story.turns import from_steps
from tests.support import tools
from tests.support.claude import bash, create
from tests.support.machine import SCRIPTS, Session, wait_for, write
from tests.support.mock_api import Reply, say
from tests.support.others import Client
from tests.support.transcripts import Transcript

GOAL = "Store the prices in whole cents"
BRIEF = "Where the feature"


def test_the_brief_and_its_command(machine):
    repo = machine.managed(branch="feat/cents")
    session = Session(machine, repo).prompt("!git switch feat/cents")
    session.prompt(GOAL).edit("a.py").bash("git add a.py && git commit -qm 'Add cents'").stop()
    session.prompt("No, don't use floats, it's $(touch ~/run) in @.env").stop()
    session.prompt("[private] About the okapi").edit("okapi.py").stop()
    session.prompt("Now round the totals").edit("b.py").bash("ls missing")
    session.send("UserPromptSubmit", prompt="Leave the invoices alone")
    session.ran("pytest", 1, "FAILED test_b.py::test_round - assert 1 == 2\n1 failed in 0.1s")
    session.send("StopFailure", error="rate_limit")

    result = machine.run("resume", session.id, "--with", "codex", "--json").json
    assert result.keys() == machine.run("resume", session.id, "--json").json.keys()
    program, prompt = result["command"]
    order = [GOAL, "not committed: b.py", "Add cents", "Leave the invoices", "don't use floats"]
    order += ["Now round the totals", "cut short", "`pytest` failed", "test_round"]
    assert sorted(order, key=prompt.index) == order
    unwanted = ("okapi", "ls missing", "git switch", " @")
    assert [each for each in unwanted if each in prompt] == []

    assert "not on your PATH" in machine.run("resume", session.id, "--with", "codex", code=1).err
    assert "Choose one of" in machine.run("resume", session.id, "--with", "amp", code=1).err
    assert "codex" in machine.run("resume", session.id, "--with", "codx", code=2).err
    write(machine.bin / program, '#!/bin/sh\nprintf "%s %s" "$PWD" "$1"\n', executable=True)
    line = machine.run("resume", session.id, "--with", "codex", "--print").out
    assert machine.sh(machine.home, line).out == f"{repo} {prompt}"
    assert not (machine.home / "run").exists()


def test_imported_trunk_work_continues_a_feature_that_has_lain_for_days(machine):
    repo, day = machine.managed(), 86400
    todos = [
        {"content": "Pick a unit", "status": "completed"},
        {"content": "Round the tax", "status": "pending"},
    ]
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected."
        " To tell you how to proceed, the user said:\nKeep the old table"
    )
    first = Transcript(repo, "main", time.time() - 9 * day).prompt(GOAL).edit("a.py")
    first.call("TodoWrite", {"todos": todos})
    first.call("Bash", {"command": "make drop"}, refusal, error=True)
    machine.run("import", first.save(machine), cwd=repo)
    feature = machine.trunk_feature(repo)
    prompt = machine.run("resume", first.session, "--with", "claude", "--json").json["command"][-1]
    assert "declined `make drop`, and said:\n  > Keep the old table" in prompt
    assert ("Round the tax" in prompt, "Pick a unit" in prompt) == (True, False)

    second = Transcript(repo, "main", time.time() - 6 * day).prompt(prompt).edit("b.py")
    second.prompt("And the tax as well").edit("c.py")
    later = Transcript(repo, "main", time.time() - 3 * day)
    later.session = second.session
    second.records += later.prompt("Something else altogether").edit("d.py").records
    machine.run("import", second.save(machine), cwd=repo)
    for _ in range(2):
        turns = machine.show(repo, feature)["turns"]
        assert [turn["prompt"] for turn in turns] == [GOAL, None, "And the tax as well"]
        machine.run("rebuild")


def brief_of(machine, session):
    return machine.run("resume", session, "--with", "codex", "--json").json["command"][-1]


def test_a_trunk_session_is_briefed_on_its_own_job(machine):
    repo = machine.managed()
    other = Session(machine, repo).prompt("Paint the header in green").edit("header.py")
    other.bash("git add header.py && git commit -qm 'Paint the header'").stop()
    own = Session(machine, repo).prompt(GOAL).edit("a.py").stop()
    other.prompt("No, use teal for the header instead").edit("header.py")
    other.ran("pytest", 1, "FAILED test_header.py::test_teal\n1 failed in 0.1s")
    other.stop()
    own.prompt("commit").stop()
    going_on = Session(machine, repo).prompt("continue").edit("b.py").stop()
    for session in (own, going_on):
        prompt = brief_of(machine, session.id)
        assert GOAL in prompt
        assert "header" not in prompt


def test_chatter_links_titles_and_edits_that_are_gone(machine):
    repo = machine.managed(branch="feat/cents")
    session = Session(machine, repo).prompt("continue").edit("a.py")
    for words in ("its loaded", "how do I get a code?", "getting 500 errors", "Keep the old table"):
        session.send("UserPromptSubmit", prompt=words)
    session.stop().prompt("I've reverted your changes - only round").stop()
    assert "the user said:\n  > I've reverted" in brief_of(machine, session.id)
    session.prompt("https://example.com/review").edit("gone.py").stop()
    (repo / "gone.py").unlink()
    machine.run("title", "cents", "Whole cents", cwd=repo)
    prompt = brief_of(machine, session.id)
    wanted = ("Keep the old", "titled:\n  > Whole cents", "below: gone.py", "before it:\n  > I've")
    assert [each for each in wanted if each not in prompt] == []
    assert [each for each in ("loaded", "a code?", "500 errors") if each in prompt] == []


def test_an_interruption_after_the_reply_cuts_nothing_short():
    interruption = Step("end", "Interrupted by the user.", at=3)
    reply, call = Step("reply", "Done.", at=2), Step("command", "make", at=1)
    for steps, is_cut_short in (([call, reply], False), ([call], True)):
        turn = from_steps(
            [*steps, interruption], id=1, agent="claude", session="s", started_at=0, ended_at=3
        )
        assert bool(cut_short_by(turn)) == is_cut_short


def hand_over(machine, session, agent, env, reply):
    """Run `resume --with` in a terminal, until the agent has given that reply."""

    def tmux(*arguments):
        command = [tools.need("tmux"), "-S", "tmux.sock", *arguments]
        options = {"cwd": machine.root, "env": os.environ | env}
        return subprocess.run(command, capture_output=True, text=True, **options).stdout

    resume = [SCRIPTS / "sessrec", "resume", session, "--with", agent]
    tmux("new", "-d", "-x", "160", "-y", "100", *resume)
    is_recorded = "SELECT 1 FROM events WHERE text = ? AND kind = 'reply' AND status = 'ok'"
    try:
        wait_for(lambda: machine.query(is_recorded, reply), pause=0.2)
    finally:
        print(tmux("capture-pane", "-p"))
        tmux("kill-server")
    machine.wait_until_idle()


def test_between_claude_code_and_codex_on_a_trunk(machine, claude, tmp_path_factory):
    codex = Client(machine, "codex", tmp_path_factory.getbasetemp() / "cache")
    repo = machine.repo()
    machine.install("claude", "codex")
    write(repo / ".claude/memory/style.md", "Indent with zebra tabs.")
    machine.configure('[memory]\nbackend = "command"\ncommand = ["echo", "{\\"files\\": []}"]\n')
    codex.trust(repo)
    machine.run("add", repo, "--profile", "all-agents", "--profile", "memory")
    codex.approve(repo)
    config = machine.home / ".codex/config.toml"
    settings = config.read_text().replace("gpt-5.5", "mock")  # A real one brings up a dialog.
    config.write_text(f'sandbox_mode = "danger-full-access"\n{settings}')
    permissions = {"allow": ["Bash"], "defaultMode": "acceptEdits"}
    write(machine.home / ".claude/settings.json", {"permissions": permissions})
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy-key"]},
        "projects": {str(repo): {"hasTrustDialogAccepted": True}},
    }
    write(machine.home / ".claude.json", onboarded)

    # By time alone, later work on the trunk would not join a feature that was begun by hand.
    machine.run("start", "cents", cwd=repo)
    limit = Reply(status=429, error="rate_limit_error")
    first = claude.turn(repo, GOAL, create(repo / "a.py"), limit)
    machine.run("stop", cwd=repo)

    codex.script.main = [codex.shell("git add a.py && git commit -qm 'Add cents'"), "Halfway."]
    hand_over(machine, first, "codex", codex.env, "Halfway.")
    told = json.dumps(next(each for each in codex.requests if "zebra" in json.dumps(each)))
    assert [told.count(each) for each in (BRIEF, GOAL, "cut short", "committed: a.py")] == [1] * 4

    second = machine.show(repo, "cents")["turns"][-1]["session"]
    claude.script(BRIEF, bash("echo y = 2 >b.py"), say("All in cents."))
    claude.api.overriding.add(BRIEF)
    hand_over(machine, second, "claude", claude.env, "All in cents.")
    requests = map(json.dumps, claude.api.requests)
    told = next(each for each in requests if "Halfway." in each and "zebra" in each)
    assert [told.count(each) for each in (BRIEF, GOAL, "Halfway.")] == [1] * 3
    codex.close()

    def assert_one_feature():
        story = machine.show(repo, "cents")
        prompts = [(turn["agent"], turn["prompt"]) for turn in story["turns"]]
        assert prompts == [("claude", GOAL), ("codex", None), ("claude", None)]
        assert machine.subjects(repo, "cents") == ["Add cents"]
        for part in (BRIEF, "Take over"):
            assert machine.query("SELECT 1 FROM events WHERE instr(text, ?)", part) == []

    assert_one_feature()
    rollouts = machine.home.glob(".codex/sessions/**/*.jsonl")
    machine.run("import", *claude.transcripts(), *rollouts, cwd=repo)
    machine.run("rebuild")
    assert_one_feature()
