"""Coming back to the reader: bookmarks, search hits, Back, and a server that has stopped."""

import http.client
import re
import signal
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from sessrec.base.paths import DataFolder
from tests.support.machine import Session
from tests.support.transcripts import Transcript


@contextmanager
def reader(machine, *flags):
    with machine.spawn("browse", "--no-open", *flags) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)


def status(url):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"/reader.css?{parts.query}")
    return connection.getresponse().status


def test_a_bookmark_lasts_until_the_token_is_renewed(machine):
    token_file = DataFolder.find().reader_token
    with reader(machine) as bookmark:
        assert status(bookmark) == 200
    assert token_file.stat().st_mode & 0o777 == 0o600
    taken = socket.create_server(("127.0.0.1", urlsplit(bookmark).port))
    with taken, reader(machine) as stand_in:
        assert status(stand_in) == 200
    with reader(machine) as again:
        assert (again, status(bookmark)) == (bookmark, 200)
        renewed = machine.run("browse", "--no-open", "--new-token").out.strip()
        assert urlsplit(renewed).port == urlsplit(bookmark).port
        assert (status(bookmark), status(renewed)) == (403, 200)
        token_file.write_text("")
        assert status(renewed.split("=")[0] + "=") == 403


def test_hits_land_and_back_returns(machine, page):
    repo = machine.managed("shop", "feat/long")
    machine.managed("blog")
    story = Transcript(repo, "feat/long")
    for number in range(40):
        story.prompt(f"Step {number} of the plan").edit("b.py")
    story.save(machine)
    machine.run("import")
    padding = "Nothing to see.\n\n" * 150
    session = Session(machine, repo).prompt("Go on").edit("a.py", "a = 1\n")
    session.bash("git add -A; git commit -qm 'Tidy the ledgers'")
    session.stop(f"{padding}The **migrations** are rotated.\n\n{padding}")
    with reader(machine) as url:
        page.goto(url.replace("/?", "/search?"))
        for typed, marked in (
            ("migrating", "migrations"),
            ("migrations r", "migrations"),
            ("rotate zebra", "rotated"),
            ("ledg", "ledgers"),
        ):
            with page.expect_event("framenavigated"):
                page.locator("#words").fill(typed)
            page.locator(".hit.commit a" if typed == "ledg" else ".hit a").first.click()
            expect(page.locator("#found")).to_have_text(marked)
            expect(page.locator("#found")).to_be_in_viewport()
            page.go_back()
        page.locator("#words").fill("step plan")
        expect(page.locator("#count")).to_contain_text("1 to 30 of 40 hits")
        hit = page.locator(".hit").nth(20)
        hit.scroll_into_view_if_needed()
        box = hit.bounding_box()
        hit.locator("a").click()
        expect(page.locator("#found")).to_be_visible()
        page.go_back()
        expect(hit).to_be_focused()
        assert abs(hit.bounding_box()["y"] - box["y"]) < 2
        page.keyboard.press("j")
        expect(page.locator(".hit").nth(21)).to_be_focused()
        shown = page.locator(".hit a").all_inner_texts()
        page.get_by_role("link", name="Next").click()
        expect(page.locator("#count")).to_contain_text("31 to 40 of 40 hits")
        assert len({*shown, *page.locator(".hit a").all_inner_texts()}) == 40

        page.goto(url)
        page.get_by_label("Repo").select_option("blog")
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("main")).to_contain_text("Nothing matches")
        page.go_back()
        expect(page.get_by_label("Repo")).to_have_value("")

        # The fixture's page would fail the test on the requests that are meant to fail.
        tab = page.context.new_page()
        tab.goto(url.replace("/?", "/feature?repo=shop&name=long&"))
        tab.evaluate("navigator.clipboard.writeText('before')")
        copy = tab.locator("[data-copy-from]").first
        copy.evaluate("link => link.href = link.href.replace('name=long', 'name=gone')")
        copy.click()
        expect(tab.locator("#not-copied")).to_contain_text("gone")
        assert tab.evaluate("navigator.clipboard.readText()") == "before"
        tab.goto(url.replace("/?", "/search?q=step&"))
    tab.locator("#words").fill("ledgers")
    expect(tab.locator("#hits")).to_have_text(re.compile("^The reader has stopped"))
