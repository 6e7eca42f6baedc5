"""The reader's Files, and a commit's diff."""

import html
import re
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

from playwright.sync_api import expect

from tests.support.machine import Session, write

ROUNDED = "total = round(amount_in_cents)  # <script>alert(1)</script>\n"


def reader(url):
    """Return a function that gives a screen's text, on one line."""
    base = urlsplit(url)

    def read(screen, repo="shop", **parameters):
        query = urlencode({"repo": repo, **parameters})
        try:
            body = urlopen(f"http://{base.netloc}/{screen}?{query}&{base.query}").read().decode()
        except HTTPError as error:
            body = f"{error.code} {error.read().decode()}"
        assert "<script>" not in body
        body = re.sub(r'</?span( class="\w{1,3}")?>', "", body)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    return read


def head(machine, repo, script=":"):
    return machine.sh(repo, f"{script}; git rev-parse HEAD").out.split()[-1]


def test_each_kind_of_commit_opens(machine, serve):
    repo = machine.managed("shop", "feat/cart")
    root = head(machine, repo)
    session = Session(machine, repo).prompt("Round the prices")
    session.edit("prices.py", ROUNDED).stop()
    session.prompt("Write a guide").edit("guide.md", "Prices are in cents.\n", with_text=False)
    session.stop()
    session.prompt("Add tax").edit(
        "tax.py", "def tax_on(amount):\n    return amount * RATE\n"
    ).stop()
    write(
        repo / "tax.py", "def tax_on(amount):\n\n    return amount * RATE\n"
    )  # As a formatter may.
    write(repo / "hand.txt", "Typed by a person, with no agent.\n")
    first = head(machine, repo, "git add -A; git commit -qm 'Round the total'")
    merge = head(machine, repo, f"git checkout -qb side {root}; git merge -q --no-ff feat/cart")
    write(repo / ".env", "KEY=PRIVATE\n")
    write(repo / "a.png", b"\0\1")
    write(repo / "big.txt", "".join(f"row{count} {'x' * 300}\n" for count in range(1, 4001)))
    write(repo / "count.txt", "".join(f"count{count}\n" for count in range(1, 401)))
    for count in range(210):
        write(repo / f"many/part{count:03}.txt", f"part {count}\n")
    script = "git mv prices.py cost.py; ln -s PRIVATE link; git add -Af; git commit -qm Mixed"
    mixed = head(machine, repo, script)
    lost = head(machine, repo, "git rm -q .env; git commit -qm 'Drop the key'")
    read = reader(serve())

    for sha in (first, merge):
        text = read("commit", sha=sha)
        assert re.search(r"guide.md added Asked: Write a guide Turn 2 \(inferred\)", text)
        assert "hand.txt added No recorded turn" in text
        assert re.search(r"prices.py added Asked: Round the prices Turn 1 [^(]", text)
        assert ROUNDED.split("# ")[1].strip() in text
        assert "1 + def tax_on(amount): 2 +~ 3 + return" in text
    assert "A merge" in text
    assert "1 def tax_on(amount): ~ 2 3 return" in read("files", path="tax.py")
    assert "README.md added" in read("commit", sha=root)
    text = read("commit", sha=mixed)
    for said in ("A binary file", "over 1 MiB", "renamed from prices.py", "is cut", "1 of 22"):
        assert said in text
    assert "PRIVATE" not in text + read("commit", sha=lost) + read("commit", sha=mixed, path=".env")
    assert "count400" not in text
    assert "count400" in read("commit", sha=mixed, path="count.txt")
    assert "row4000" in read("commit", sha=mixed, path="big.txt", page=2)
    assert "part 209" in read("commit", sha=mixed, page=22)
    assert [read("commit", sha=sha)[:3] for sha in ("--all", "f" * 40)] == ["400", "404"]

    assert "guide.md recorded work hand.txt" in read("files")
    assert read("files", repo="", find="GUIDE md").endswith("Find guide.md recorded work")
    assert "200 of 210" in read("files", find="part")
    assert "part209" in read("files", find="part", all=1)

    amended = head(machine, repo, "git commit -q --amend -m 'Drop it'")
    read("commit", sha=amended)
    machine.sh(repo, "git reflog expire --expire=now --all; git prune")
    text = read("commit", sha=lost)
    assert "Git no longer has" in text
    assert f"rewritten as {amended[:8]}" in text

    machine.sh(repo, "git config uploadpack.allowFilter true")
    machine.sh(repo.parent, f"git clone -qn --filter=blob:none file://{repo} thin")
    machine.run("add", repo.parent / "thin")
    assert "partial clone lacks" in read("commit", repo="thin", sha=first)

    machine.run("forget", "--repo", "shop", "--yes")
    text = read("commit", sha=first)
    assert ("forgotten" in text, "Round the" in text) == (True, False)


def test_every_line_opens_by_click_and_by_key(machine, serve, page):
    repo = machine.managed("shop", "feat/cart")
    session = Session(machine, repo).prompt("List the prices")
    session.ran("pytest", 1, "prices.txt:1: error: off by a cent")
    prices = "".join(f"price of article {count}\n" for count in range(1, 1003))
    session.edit("prices.txt", prices, with_text=False)
    session.bash("git add -A; git commit -qm 'List them'").stop()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve().replace("/?", "/files?repo=shop&path=prices.txt&"))
    expect(page.locator(".who", has_text="~")).to_have_count(1002)
    heights = [page.locator(f"#L{line}").bounding_box()["height"] for line in (99, 1000)]
    assert heights[0] == heights[1]
    page.locator("#L1000 code").dblclick(position={"x": 10, "y": 8})
    page.wait_for_timeout(400)
    assert page.evaluate("getSelection().toString()").strip() == "price"
    page.locator("#L1001 code").click()
    expect(page.locator("#L1001 + #why > :first-child")).to_contain_text("off by a cent")
    expect(page.locator("#L1001 .number")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator("#L1002 + #why").get_by_role("link", name="Diff of").click()
    expect(page.locator("h1")).to_have_text("List them")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
