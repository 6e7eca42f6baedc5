"""The timeline, the sessions, the cost and the layers, with lists long enough to be cut."""

import html
import re
import shutil
from datetime import datetime, timedelta
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from sessrec.render.labels import short_count
from tests.support.transcripts import Transcript


class Screen:
    def __init__(self, url):
        self.url = url
        try:
            response = build_opener(ProxyHandler({})).open(url)
        except HTTPError as error:
            response = error
        with response:
            self.status, self.html = response.status, response.read().decode()
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", "", self.html)).split())

    def follow(self, words):
        address = re.search(rf'href="([^"]*)">{words}</a>', self.html)[1]
        return Screen(urljoin(self.url, html.unescape(address)))


def on_day(number):
    return (datetime(2024, 1, 1, 12) + timedelta(days=number)).timestamp()


@pytest.mark.parametrize(
    ("number", "short"),
    [(0, "0"), (999, "999"), (1234, "1.2K"), (9960, "10K"), (999_999, "1M"), (86_809_325, "87M")],
)
def test_a_short_count(number, short):
    assert short_count(number) == short


def test_lists_that_are_cut(machine, serve):
    repo = machine.managed("shop")
    long = Transcript(repo, "feat/long", start=on_day(0)).prompt("Begin the long job").edit("a.py")
    later = Transcript(repo, "feat/long", start=on_day(101))
    later.session = long.session
    for number in range(305):
        later.prompt(f"Go on with part {number}").say("Done.")
    long.save(machine, long.lines() + later.lines())
    for number in range(27):
        short = Transcript(repo, f"feat/f{number}", start=on_day(100) + 60 * number)
        short.prompt(f"Build the thing {number}").edit(f"f{number}.py").save(machine)
    machine.run("import")
    first = Screen(serve())

    assert "1 of 3 days" in first.text
    assert "Build the thing 26" in first.follow("Earlier").text
    assert "The chart has 2 of 3 days" in first.text
    assert "2024-01-01 to 2024-04-11" in first.follow("Chart all, from 2024-01-01").text

    sessions = first.follow("Sessions")
    rest = sessions.follow("Earlier")
    assert "1 to 25 of 28 sessions" in sessions.text
    assert (sessions.html.count("<article"), rest.html.count("<article")) == (25, 3)
    for screen in (rest, Screen(f"{sessions.url}&since=2024-04-11")):
        assert screen.text.count("Begin the long job") == 1
        assert "306 turns" in screen.text

    cost = first.follow("Cost")
    assert "15 of 28 features" in cost.text
    opened = cost.follow("Show all")
    assert opened.html.count('href="/feature?') == 28
    assert opened.text.count("Its own page adds its turns on other dates") == 1
    assert "Its own page adds" not in opened.follow("Show all dates").text

    for screen in (first, sessions, cost):
        for dates, complaint in (
            ("since=2024-02-02&until=2024-01-01", "From (2024-02-02) is later than To"),
            ("until=soon", "To (soon) is not a date"),
        ):
            bad = Screen(f"{screen.url}&{dates}")
            assert (bad.status, "<form" in bad.html, complaint in bad.text) == (400, True, True)


def test_a_commit_that_no_hook_saw_and_repos_that_are_not_recorded(machine, serve):
    shop = machine.managed("shop")
    gone = machine.managed("gone")
    url = serve()
    waiting = Screen(url).follow("Layers")
    assert 'class="verdict' not in waiting.html
    assert "2 repos, every layer ok" in waiting.follow("Check every repo").text

    machine.commit(shop, "Unseen by any hook", hooks=False)
    timeline = Screen(url)
    assert "Unseen by any hook" in timeline.text
    assert '<circle class="commits"' in timeline.html
    assert "No bars, since no turns" in timeline.text

    shutil.rmtree(gone)
    fresh = machine.repo("fresh")
    machine.configure(f'{machine.config.read_text()}\n[[repos]]\npath = "{fresh}"\n')
    layers = waiting.follow("Check every repo")
    audit = machine.run("audit", "--json", code=1).json
    troubled = [
        repo for repo in audit["repos"] if any(layer["state"] != "ok" for layer in repo["layers"])
    ]
    assert {"fresh", "gone"} <= {repo["name"] for repo in troubled}
    assert f"{len(troubled)} with problems" in layers.text
    assert layers.text.count("In 1 repo: gone") == 1
    assert "Layers of fresh" in layers.follow("fresh").text
    assert "Layers of gone" in layers.follow("gone").text


def test_the_chart_by_keyboard(machine, serve, page):
    repo = machine.managed("shop")
    for day in (0, 3):
        Transcript(repo, start=on_day(day)).prompt(f"Build part {day}").edit("a.py").save(machine)
    machine.run("import")
    page.goto(serve())
    page.get_by_role("button", name="Apply").focus()
    for key in ("Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_text("2024-01-01: 1 turn, 0 commits")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("To", exact=True)).to_have_value("2024-01-01")
