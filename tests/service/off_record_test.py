"""`[private]` and SESSREC_DISABLE: such turns are never recorded, whatever is read later."""

import os
import time

import pytest

from tests.support.claude import create
from tests.support.machine import Session
from tests.support.mock_api import say
from tests.support.transcripts import Transcript

SECRET = "zebracrossing"


def prompts(machine, repo):
    return [turn["prompt"] for turn in machine.show(repo, "x")["turns"]]


def assert_nowhere(machine):
    machine.wait_until_idle()
    files = [path for path in machine.data.rglob("*") if path.is_file()]
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("again", [(), ("--fork-session",)])
def test_a_disabled_session_stays_out_of_a_resume_and_an_import(machine, claude, again):
    repo = machine.managed(branch="feat/x")
    os.environ["SESSREC_DISABLE"] = "1"
    session = claude.turn(repo, f"About {SECRET}", create(repo / "a.py"), say(f"Did {SECRET}."))
    del os.environ["SESSREC_DISABLE"]
    assert_nowhere(machine)
    claude.turn(repo, "In the open", create(repo / "b.py"), flags=("--resume", session, *again))
    machine.run("import")
    assert prompts(machine, repo) == ["In the open"]
    assert machine.states() == {}
    assert_nowhere(machine)


def test_only_the_disabled_part_of_a_session_stays_out(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo)
    transcript = Transcript(repo, start=time.time() - 3600).prompt("Before").edit("a.py")
    session.id = transcript.session
    for record in transcript.records:
        record["sessionId"] = session.id
    os.environ["SESSREC_DISABLE"] = "1"
    session.prompt(SECRET).stop()
    del os.environ["SESSREC_DISABLE"]
    later = Transcript(repo, start=time.time())
    later.session = session.id
    transcript.records += later.prompt(SECRET).edit("b.py").say(SECRET).records
    transcript.save(machine)
    machine.run("import")
    assert prompts(machine, repo) == ["Before"]
    assert_nowhere(machine)


def test_a_private_prompt_keeps_its_turn_out(machine, claude):
    repo = machine.managed(branch="feat/x")
    session = claude.turn(repo, "First", create(repo / "a.py"))
    resume = ("--resume", session)
    steps = (create(repo / f"{SECRET}.py"), say(f"Did {SECRET}."))
    claude.turn(repo, f"[Private] About {SECRET}", *steps, flags=resume)
    claude.turn(repo, "Third, on [private] data", create(repo / "c.py"), flags=resume)
    machine.run("import")
    assert prompts(machine, repo) == ["First", "Third, on [private] data"]
    assert_nowhere(machine)


def test_a_private_prompt_within_a_turn_ends_its_record(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("Round the prices").edit("a.py")
    session.send("UserPromptSubmit", prompt=f"[private] and {SECRET}")
    session.ran(f"echo {SECRET}").stop(SECRET)
    session.prompt("Next").stop()
    notes = machine.notes(repo, "x")
    assert [part in notes for part in ("a.py", "is off the record", "Next")] == [True] * 3
    assert_nowhere(machine)


def test_a_private_turn_is_left_out_of_an_import(machine):
    repo = machine.managed()
    transcript = Transcript(repo).prompt(f"[Image #1] [private] {SECRET}").edit("a.py").say(SECRET)
    transcript.prompt("Kept").edit("b.py").save(machine)
    assert machine.run("import", "--json").json["turns"] == 1
    assert prompts(machine, repo) == ["Kept"]
    assert_nowhere(machine)
