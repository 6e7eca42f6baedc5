"""timeline, sessions and resume, and opening whatever id a command prints."""

import re
import shlex
import time

import pytest

from tests.support.machine import Session, write
from tests.support.transcripts import Transcript


@pytest.fixture
def week(machine):
    shop, blog = machine.managed("shop", "feat/cart"), machine.managed("blog")
    session = Session(machine, shop).prompt("Add a cart to the *shop*").edit("cart.py")
    session.ran("pytest", 1, "1 failed").ran("ruff check", 1, "Found 1 error.")
    session.edit("cart.py").ran("ruff check", 0, "All checks passed!")
    session.bash("git add -A; git commit -qm 'Add the cart'").stop()
    session.prompt("yes").edit("../blog/post.md").stop()
    Transcript(blog, start=time.time() - 9 * 86400).prompt("Long ago").edit("a").save(machine)
    machine.run("import")
    return session


def test_the_timeline_is_seven_days_of_every_repo_as_markdown(machine, week):
    text = machine.run("timeline", cwd=week.cwd).out
    assert re.match(
        r"## \w+day \d{4}-\d\d-\d\d\n\n- \*\*Add the cart\*\* \(shop, `cart`; 2 turns", text
    )
    assert "  - Asked: Add a cart to the \\*shop\\*\n" in text
    assert re.findall(r"Still failing:\*\* (.*)", text) == ["`pytest`"]
    assert ("(blog, " in text, "Long ago" in text, "Asked: yes" in text) == (True, False, False)
    [day] = machine.run("timeline", "--until", "8d", "--json").json["days"]
    assert [(entry["repo"], entry["turns"]) for entry in day["features"]] == [("blog", 1)]
    week.prompt("Mend it").edit("cart.py").ran("pytest", 0, "1 passed").stop()
    assert "Still failing" not in machine.run("timeline").out


def test_a_session_opens_with_its_work_in_every_repo(machine, week):
    listed = machine.run("sessions", "--since", "1d", "--json").json["sessions"]
    assert [(each["session"], each["turns"]) for each in listed] == [(week.id, 2)]
    assert week.id[:8] in machine.run("sessions", cwd=week.cwd).out
    shown = machine.run("show", "--session", week.id[:8], "--json").json
    assert [turn["edits"] for turn in shown["turns"]] == [["cart.py"], ["post.md"]]


def test_each_hit_says_how_to_open_it(machine, week):
    commands = re.findall(r"sessrec (.*)", machine.run("search", "cart", "--all").out)
    assert {command.split()[0] for command in commands} == {"show", "why"}
    for command in commands:
        assert "Add a cart" in machine.run(*shlex.split(command)).out


def test_dates_narrow_why_and_a_turn_too(machine, week):
    assert machine.run("why", "cart.py:1", "--since", "1d", cwd=week.cwd).code == 0
    assert machine.run("why", "cart.py:1", "--until", "2d", "--json", cwd=week.cwd, code=1).json
    assert machine.run("show", "--turn", "1", "--until", "2d", "--json").json["turns"] == []


def test_ids_that_begin_alike_are_printed_long_enough_and_listed(machine):
    repo = machine.managed()
    for name in ("01a2b718-aaaa", "01a2b718-abbb"):
        story = Transcript(repo)
        story.session = name
        story.prompt("Go").edit("a").save(machine)
    machine.run("import")
    assert "01a2b718-ab " in machine.run("sessions").out
    error = machine.run("resume", "01a2b718", code=1).err
    assert "01a2b718-aaaa, 01a2b718-abbb" in error


def test_resume_starts_the_agent_where_the_session_began(machine):
    repo = machine.managed("my shop")
    (repo / "web").mkdir()
    session = Session(machine, repo, cwd=repo / "web").prompt("Go").stop()
    line = machine.run("resume", session.id[:8], "--print").out
    assert line == f"cd ~/'my shop/web' && claude --resume {session.id}\n"
    keys = machine.run("resume", session.id, "--json").json.keys()
    assert keys == {"session", "agent", "folder", "command"}
    write(machine.bin / "claude", '#!/bin/sh\necho "$PWD $*"\n', executable=True)
    assert machine.call("resume", session.id[:8]).out == f"{repo}/web --resume {session.id}\n"
