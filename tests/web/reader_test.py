"""The reader's screens in real Chromium, and what its server refuses."""

import http.client
import json
import socket
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.machine import Session, write
from tests.support.transcripts import Transcript

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def shop(machine):
    repo = machine.managed("shop", "feat/cart")
    session = Session(machine, repo).prompt(f"Round the prices {HOSTILE}")
    session.ran("pytest", 1, f"off by a cent {HOSTILE}")
    session.edit("prices.py", "total = round(amount_in_cents)\n").ran("pytest", 0, "1 passed")
    session.bash("git add -A; git commit -qm 'Round the total'").stop(f"**Rounded.** {HOSTILE}")
    story = Transcript(repo, "feat/long")
    for number in range(40):
        story.prompt(f"Step {number} of the plan").edit("b.py")
    story.save(machine)
    machine.configure(machine.config.read_text() + "[prices.unknown]\ninput = 1\noutput = 1\n")
    machine.run("import")
    return session


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_every_screen_at_phone_width(shop, serve, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve())
    main = page.locator("main")
    for link, shown in (
        ("Round the total", HOSTILE),
        (shop.id[:8], f"claude --resume {shop.id}"),
        ("Sessions", "Step 0 of the plan"),
        ("Cost", "list prices"),
        ("Files", "shop/"),
        ("shop/", "README.md"),
        ("prices.py", "round(amount_in_cents)"),
        ("Round the prices", "off by a cent"),
        ("Layers", "git: ok"),
        ("shop", "post-commit"),
    ):
        page.get_by_role("link", name=link).first.click()
        expect(main).to_contain_text(shown)
        assert (fits(page), main.locator("img, script").count()) == (True, 0), link
    page.go_back()
    expect(page).to_have_title("Layers · sessrec")


def test_a_feature_by_keyboard(machine, shop, serve, page):
    page.goto(serve())
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Copy the PR text").press("Enter")
    expect(page.get_by_text("Copied")).to_be_visible()
    exported = machine.run("export", "cart", "--format", "pr", cwd=shop.cwd).out
    assert page.evaluate("navigator.clipboard.readText()") == exported
    for view, counts in (("Prompts", [1, 0, 0]), ("Failures", [1, 1, 0]), ("Decisions", [0, 0, 0])):
        page.get_by_role("link", name=view, exact=True).press("Enter")
        page.wait_for_url(f"**view={view.lower()}*")
        parts = (".prompt", ".error", ".reply")
        assert [page.locator(f"article {part}").count() for part in parts] == counts
    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("heading", name="Step 0").get_by_role("link").click()
    expect(page.locator("header svg")).to_be_visible()  # A long one's summary comes afterwards.
    for _ in range(31):
        page.keyboard.press("j")
    expect(page.locator(":focus")).to_contain_text("Step 30 of")
    page.keyboard.press("k")
    expect(page.locator(":focus")).to_contain_text("Step 29 of")


def test_search_as_you_type_opens_a_hit_at_its_place(shop, serve, page):
    page.goto(serve())
    page.keyboard.press("/")
    page.locator("#words").press_sequentially("off by a cen")
    expect(page.locator(".hit:not(.near)")).to_have_count(1)
    page.locator(".hit:not(.near) a").click()
    expect(page.locator(":focus .error pre")).to_be_visible()
    page.go_back()
    expect(page.locator(".hit:not(.near)")).to_have_count(1)
    page.locator("#words").fill("step 37")
    page.locator(".hit a", has_text="Step 37").click()
    expect(page.locator(":focus")).to_contain_text("Step 37 of")
    expect(page.locator(":focus")).to_be_in_viewport()


def test_filters_the_theme_and_an_empty_record(machine, serve, page):
    page.goto(serve())
    expect(page.locator("main")).to_contain_text("sessrec add")
    Session(machine, machine.managed("shop")).prompt("Add a cart").stop()
    machine.managed("blog")
    page.reload()
    expect(page.locator("main")).to_contain_text("Add a cart")
    page.get_by_label("Repo").select_option("blog")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("main")).to_contain_text("Nothing matches")
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 27)")


def test_what_the_server_refuses(machine, shop, serve):
    write(shop.cwd / ".env", "PRIVATE")
    (shop.cwd / "link").symlink_to(".env")
    machine.sh(shop.cwd, "git add link")
    url = urlsplit(serve())

    def ask(path, method="GET", **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        body = response.read().decode()
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert "PRIVATE" not in body
        return response.status

    assert url.hostname == "127.0.0.1"
    assert [ask(path) for path in ("/", "/?token=x", "/reader.js", "/?token=%C3%A9")] == [403] * 4
    assert ask(f"/?{url.query}", Host=f"example.invalid:{url.port}") == 403
    assert (ask(f"/?{url.query}"), ask(f"/?{url.query}", "POST")) == (200, 405)
    for path in (".env", "link", "../shop/.env", str(shop.cwd / ".env"), ".git/config", "*", "\0"):
        assert ask(f"/files?repo=shop&path={quote(path)}&{url.query}") == 404, path
    for unknown in ("session?id=zz", "feature?repo=shop&name=zz", "files?repo=zz", "zz?a=b"):
        assert ask(f"/{unknown}&{url.query}") == 404
    for malformed in ("?since=soon", "feature?repo=shop&name=cart&page=x"):
        assert ask(f"/{malformed}&{url.query}") == 400


def test_with_json_the_first_line_has_the_url(machine):
    with machine.spawn("browse", "--no-open", "--json") as process:
        first_line = process.stdout.readline()
        process.terminate()
    assert json.loads(first_line)["url"].startswith("http://127.0.0.1:")


def test_a_busy_port(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = machine.call("browse", "--no-open", "--port", str(taken.getsockname()[1]))
    assert (result.code, "it is in use" in result.err) == (1, True)
