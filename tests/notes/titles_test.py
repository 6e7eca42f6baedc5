"""Titles and goals: where they come from, and what becomes of the user's own title."""

import pytest

from sessrec.views.story import goals, wording
from sessrec.views.story.goals import Opening, Place
from tests.support.machine import Session

PLAN = "# Plan: Split the cart\n\n## Context\n\nIt is too large."


def titles(machine, repo):
    features = machine.run("log", "--json", cwd=repo).json["features"]
    return {each["feature"]: each["title"] for each in features}


def opening(prompt, place=Place.FIRST, changed=True, plans=()):
    return Opening(1, place, prompt, list(plans), ["cart/totals.py"] * changed, changed)


@pytest.mark.parametrize(
    ("openings", "goal"),
    [
        ([opening("Redondea los importes a céntimos")], "Redondea los importes a céntimos"),
        ([opening("合計金額を丸めてください")], "合計金額を丸めてください"),
        ([opening("/quick round all the prices", Place.LATER)], "round all the prices"),
        ([opening("Now round the totals", Place.LATER)], "Now round the totals"),
        ([opening("The second way suits the totals", Place.ANSWER)], None),
        ([opening("That one seems easy enough", Place.LATER)], None),
        ([opening("/execute docs/cart/PLAN.md")], None),
        ([opening("volvamos a main y haz pull")], None),
        ([opening("/todos", changed=False), opening("8", Place.ANSWER, plans=[PLAN])], PLAN),
        (
            [opening("Where are the logs?", changed=False), opening("Fix totals", Place.LATER)],
            "Where are the logs?",
        ),
    ],
)
def test_a_goal_opens_the_work(openings, goal):
    found = goals.goal_of(openings, [])
    assert (found and found.text) == goal


def test_a_plans_first_section_is_not_its_heading():
    assert wording.heading(f"Carry this out:\n\n{PLAN}") == "Split the cart"
    assert wording.heading("## The problem\n\nSlow.\n\n## The fix\n\nA cache.") is None


def test_each_source_outranks_the_ones_after_it(machine):
    repo = machine.managed(branch="wip")
    session = Session(machine, repo).prompt("Prices are off by a cent").edit("totals.py").stop()
    assert titles(machine, repo) == {"wip": "Prices are off by a cent"}
    machine.run("move", "wip", "merry-dancing-otter", cwd=repo)
    assert titles(machine, repo) == {"merry-dancing-otter": "Prices are off by a cent"}
    machine.run("move", "wip", "exact-totals", cwd=repo)
    assert titles(machine, repo) == {"exact-totals": "Exact totals"}
    session.prompt("Open it")
    session.ran("gh pr create -t 'fix: round to cents'", 0, "https://github.com/a/b/pull/7").stop()
    assert titles(machine, repo) == {"exact-totals": "Round to cents"}
    assert "\n## Round to cents\n" in machine.notes(repo, "exact-totals")
    assert machine.show(repo, "exact-totals")["title"] == "Round to cents"


def test_a_stand_up_leaves_out_what_changed_nothing(machine):
    repo = machine.managed(branch="x")
    session = Session(machine, repo).prompt("Where are totals rounded?").stop()
    assert "No work changed anything" in machine.run("timeline", cwd=repo).out
    session.prompt("Round them in the cart").edit("cart.py").stop()
    assert "Asked: Round them in the cart" in machine.run("timeline", cwd=repo).out


def test_the_users_title_lasts_until_it_is_cleared_or_forgotten(machine, tmp_path):
    repo = machine.managed(branch="x")
    Session(machine, repo).prompt("Prices are off by a cent").edit("totals.py").stop()
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    machine.run("title", "x", f"First\nwords {token}", cwd=repo)
    assert "## First words" in machine.notes(repo, "x")
    assert token not in machine.notes(repo, "x")
    backup = str(tmp_path / "backup")
    machine.run("backup", backup)
    cleared = machine.run("title", "x", "", "--json", cwd=repo).json
    assert cleared["title"] == "Prices are off by a cent"
    machine.run("title", "x", "Pennies for Zanzibar", cwd=repo)
    machine.run("move", "x", "y", cwd=repo)
    machine.run("restore", backup)
    machine.run("rebuild")
    assert titles(machine, repo) == {"y": "Pennies for Zanzibar"}
    machine.run("backup", f"{backup}2")

    machine.run("forget", "--text", "Zanzibar", "--yes", cwd=repo)
    assert "Zanzibar" not in machine.notes(repo, "y")
    assert titles(machine, repo)["y"].startswith("Pennies for")
    machine.run("forget", "--feature", "y", "--yes", cwd=repo)
    machine.run("restore", f"{backup}2")
    Session(machine, repo).prompt("Start on the coupons").edit("coupons.py").stop()
    assert titles(machine, repo) == {"y": "Start on the coupons"}
