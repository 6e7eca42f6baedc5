"""The interactive client, whose transcript lags behind its hooks and holds much machine text."""

import pytest

from tests.support.claude import Terminal, bash, create
from tests.support.machine import wait_for, write
from tests.support.mock_api import Reply, say, text


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    write(path / ".claude/commands/review-it.md", "EXPANDED $ARGUMENTS")
    return path


@pytest.fixture
def terminal(claude, repo):
    opened = Terminal(claude, repo)
    yield opened
    opened.close()


def told(machine, repo):
    return [(turn["prompt"], turn["reply"]) for turn in machine.show(repo, "x")["turns"]]


def test_the_final_reply_and_clear(machine, claude, repo, terminal):
    claude.script("first ask", create(repo / "a.py"), say("First answer."))
    claude.script("second ask", say("Second answer."))
    terminal.enter("first ask")
    notes = repo / "docs/notes/x/raw.md"
    wait_for(lambda: notes.exists() and "First answer." in notes.read_text())
    terminal.wait_for_turn("First answer.")
    terminal.enter("/clear")
    wait_for(lambda: "First answer." not in terminal.screen())
    terminal.enter("second ask")
    terminal.wait_for_turn("Second answer.")
    terminal.exit()
    assert told(machine, repo) == [("first ask", "First answer."), ("second ask", "Second answer.")]
    assert len({turn["session"] for turn in machine.show(repo, "x")["turns"]}) == 2


def test_prompts_typed_mid_turn(machine, claude, repo, terminal):
    gate = machine.home / "gate"
    claude.script(
        "long job", bash(f"touch a.py; until [ -e {gate} ]; do sleep 0.1; done"), say("Job done.")
    )
    claude.script("slow answer", Reply([text("Slowly.")], delay=4))
    claude.script("too late for that turn", say("Own turn."))
    terminal.enter("long job")
    wait_for((repo / "a.py").exists)
    terminal.enter("also do this")
    wait_for(lambda: any(b"also do this" in file.read_bytes() for file in machine.spooled()))
    gate.touch()
    terminal.wait_for_turn("Job done.")
    terminal.enter("slow answer")
    terminal.enter("too late for that turn")
    terminal.wait_for_turn("Own turn.")
    terminal.exit()
    assert told(machine, repo) == [
        ("long job\n\nalso do this", "Job done."),
        ("slow answer", "Slowly."),
        ("too late for that turn", "Own turn."),
    ]
    assert machine.notes(repo, "x").count("also do this") == 1


def test_escape(machine, claude, repo, terminal):
    claude.script("hang now", create(repo / "a.py"), bash("touch ../started; sleep 60"))
    terminal.enter("hang now")
    wait_for((machine.home / "started").exists)
    terminal.press("Escape")
    terminal.expect("Interrupted")
    terminal.exit()
    [turn] = machine.show(repo, "x")["turns"]
    assert (turn["prompt"], turn["edits"]) == ("hang now", ["a.py"])
    assert turn["ended_early"] == "Interrupted by the user."
    assert turn["errors"] == []
    assert [command["outcome"] for command in turn["commands"]] == ["declined"]


def test_shell_and_slash_commands_and_no_machine_text(machine, claude, repo, terminal):
    shell = "git commit --allow-empty -m typed-$((40 + 2))"
    claude.script("<bash-input>", say("Saw it."))
    claude.script("EXPANDED the diff", say("Reviewed."))
    terminal.press("!")
    terminal.enter(shell)
    terminal.wait_for_turn("Saw it.")
    terminal.enter("/review-it the diff")
    terminal.wait_for_turn("Reviewed.")
    terminal.enter("/compact")
    terminal.expect("Compacted")
    terminal.exit()
    assert told(machine, repo) == [(f"!{shell}", "Saw it."), ("/review-it the diff", "Reviewed.")]
    story, notes = machine.show(repo, "x"), machine.notes(repo, "x")
    assert [(c["subject"], c["turn"]) for c in story["commits"]] == [
        ("typed-42", story["turns"][0]["id"])
    ]
    assert not [
        word for word in ("EXPANDED", "Compacted", "continued", "bash-std") if word in notes
    ]
