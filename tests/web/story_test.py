"""The way around a long feature: its outline, its views, its chart and its cut lists."""

import re

import pytest
from playwright.sync_api import expect

from sessrec.render.labels import short_count
from tests.support.machine import Session
from tests.support.transcripts import Transcript


@pytest.mark.parametrize(
    ("count", "shown"),
    [(999, "999"), (1000, "1K"), (1250_000, "1.2M"), (999_700, "1M"), (86_809_325, "87M")],
)
def test_a_short_count(count, shown):
    assert short_count(count) == shown


def test_the_way_around_a_long_feature(machine, serve, page):
    repo = machine.managed("shop", "feat/long")
    story = Transcript(repo, "feat/long")
    for number in range(130):
        story.prompt(f"Step {number} of the plan").edit("b.py")
        if number < 14:
            story.call("ExitPlanMode", {"plan": f"# Plan number {number}"}, "User has approved")
    story.save(machine)
    machine.run("import")
    session = Session(machine, repo).prompt("Round it").edit("prices.py", "total = 1\n")
    session.bash("git add -A; git commit -qm 'Round the total'").stop()
    page.set_viewport_size({"width": 1400, "height": 800})
    page.goto(serve().replace("/?", "/feature?repo=shop&name=long&"))
    outline = page.locator("#outline nav")
    place = outline.locator("[aria-current]")
    focus = page.locator(":focus")

    page.get_by_text("The other 3").click()
    expect(page.locator(".lesser li:visible")).to_have_count(3)
    page.reload()
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**view=decisions*")
    expect(page.locator("article")).to_have_count(14)
    expect(page.get_by_text("12 of 15 turning points")).to_be_in_viewport()

    bars = page.locator(".effort a")
    bars.first.press("ArrowRight")
    expect(bars.nth(1).locator("text")).to_be_visible()
    expect(bars.nth(1).locator("text")).to_contain_text("3 edits")
    page.keyboard.press("Tab")
    expect(focus).to_have_text("12 of 15 turning points")

    outline.get_by_role("link", name="Step 90 of the plan and 29 more").click()
    outline.get_by_role("link", name="Step 110 of").click()
    expect(focus).to_contain_text("Step 110 of")
    page.keyboard.press("j")
    expect(place).to_contain_text("Step 111 of")
    expect(place).to_be_in_viewport()

    page.set_viewport_size({"width": 360, "height": 700})
    expect(outline).to_be_hidden()
    page.locator("#outline summary").click()
    outline.get_by_role("link", name="Round the total").click()
    diff = page.locator("article.commit:focus").get_by_role("link", name="Diff")
    expect(diff).to_have_attribute("href", re.compile(r"/commit\?repo=shop&sha=[0-9a-f]{40}&"))
    expect(outline).to_be_hidden()
