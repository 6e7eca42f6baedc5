"""Write-ups of work that is not one straight job."""

from dataclasses import replace

import pytest

from sessrec.render import excerpts
from sessrec.render.export import home, pull_request
from sessrec.views.story import requests
from sessrec.views.story.story import tell
from tests.support import work
from tests.support.machine import Session


def test_only_paths_are_shortened():
    text = "Show the repo URL of repo/a in ~/code/repo/b.py"
    assert home.without_local_folders(text, "repo") == "Show the repo URL of repo/a in b.py"


def test_trunk_work_names_its_jobs_and_keeps_their_changes_apart(machine):
    repo = machine.managed()
    first = Session(machine, repo).prompt("Round the cart totals")
    first.ran("pytest", 1, "off by one").edit("cart.py").stop()
    Session(machine, repo).prompt("Translate the login page").edit("login.py").ran("pytest").stop()
    [feature] = machine.run("log", "--json", cwd=repo).json["features"]
    assert feature["title"] == "Round the cart totals, and 1 more job"
    text = machine.run("export", feature["feature"], "--format", "pr", cwd=repo).out
    assert "## Requests\n\n- Round the cart totals\n- Translate the login page\n" in text
    story = machine.run("export", feature["feature"], "--format", "story", cwd=repo).out
    assert "**Changed in between:** `cart.py`\n" in story
    assert "> Round the cart totals" not in story


def test_reverted_changes_are_a_turning_point_and_a_decision(machine):
    repo = machine.managed(branch="cart")
    session = Session(machine, repo).prompt("Round the cart totals").edit("cart.py").stop()
    session.prompt("Use a cache instead").edit("cache.py").stop()
    session.prompt("I've reverted your changes - only round").edit("round.py").stop()
    story = machine.run("export", "cart", "--format", "story", cwd=repo).out
    assert "2. The user took changes back" in story
    assert "**Afterwards:** The user took changes back" in story
    assert "cache.py" not in story
    text = machine.run("export", "cart", "--format", "pr", cwd=repo).out
    assert "- Changes taken back → “I've reverted your changes - only round”" in text


@pytest.mark.parametrize(
    ("prompt", "undoes"),
    [("No, undo that", True), ("Add an undo button", False), ("Don't revert your fix", False)],
)
def test_what_undoes_changes(prompt, undoes):
    assert requests.undoes_changes(prompt) is undoes


def test_a_plans_request_ends_with_its_purpose():
    plan = "# Plan: Split the cart\n\n## Context\n\nIt is too large.\n\n## Steps\n\nEdit line 25."
    assert excerpts.goal(plan, 600) == "Split the cart. It is too large."


def test_a_subject_is_listed_once():
    commits = [work.commit("Add notes"), work.commit("Add notes (#8)", sha="b" * 40)]
    text = pull_request.commits_section(tell("repo", "notes", commits))
    assert text == "## Commits\n\n- Add notes (`aaaaaaaa`, `bbbbbbbb`)"


def test_a_session_is_not_titled_by_the_jobs_of_others(machine):
    repo = machine.managed()
    for prompt in ("Round the cart totals", "Translate the login page", "/tidy"):
        Session(machine, repo).prompt(prompt).edit(f"{len(prompt)}.py").stop()
    sessions = machine.run("sessions", "--json", cwd=repo).json["sessions"]
    assert [each["title"] for each in sessions if "more job" in each["title"]] == []
    assert len({each["title"] for each in sessions}) == 3


def test_an_export_with_its_homes_shortened_still_says_that_more_is_coming():
    story = replace(tell("repo", "notes", [work.commit("Add notes")]), more_coming=True)
    assert home.abbreviated(story).more_coming
