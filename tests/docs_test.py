"""The manual keeps up with the product."""

import re

import pytest

from sessrec.cli.app import app
from sessrec.config.profiles import LAYERS
from tests.support.interface import commands, flags, tables
from tests.support.machine import Session
from tests.support.tools import ROOT

PAGES = {page: page.read_text() for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
MANUAL = "\n".join(PAGES.values())


def test_every_command_is_documented_with_its_own_flags():
    page = PAGES[ROOT / "docs/commands.md"].replace("[DATES]", "--since --until")
    rows = [line for line in page.split("\n") if line.startswith("| `sessrec ")]
    for name, command in commands(app):
        own = "".join(row for row in rows if re.search(f"`sessrec {name}[ `]", row))
        wanted = {name, *flags(command)} - {"--config", "--json"}
        assert [word for word in wanted if word not in own] == [], name


def test_the_manual_shows_what_the_product_prints(machine):
    repo = machine.managed("shop", "fix/rounding")
    machine.managed("blog")
    machine.managed("infra", profile="git-only")
    prompt = "Totals are sometimes off by a fraction of a cent. Find out why and fix it."
    session = Session(machine, repo).prompt(prompt)
    session.ran("python3 check.py", 1, "expected 0.3, got 0.30000000000000004")
    session.edit("prices.py", "def total(prices):\n    return round(sum(prices), 2)\n")
    session.ran("python3 check.py").bash("git add .; git commit -m 'Round totals to cents'")
    session.stop("The sum was never rounded. It now is, to cents.")
    printed = machine.notes(repo, "rounding") + machine.run("audit", "shop", "blog", "infra").out
    printed += machine.run("why", "prices.py:2", cwd=repo).out

    def lines(text):
        steady = re.sub(r"\b[0-9a-f]{8}\b|\d+|\u2500", "", text)
        return {" ".join(line.split()) for line in steady.split("\n")}

    pages = PAGES[ROOT / "README.md"] + PAGES[ROOT / "docs/troubleshooting.md"]
    samples = re.findall(r"(?s)```(?:markdown|text)\n(.*?)```", pages)
    assert len(samples) == 3
    assert lines("".join(samples)) - lines(printed) == set()


def test_the_readme_leads_to_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_every_setting_and_layer_is_documented():
    keys = {field.alias or name for table in tables() for name, field in table.model_fields.items()}
    named = r"`\[*{0}[.\]]*\w*\]*`|^{0} ="
    assert [k for k in (*keys, *LAYERS) if not re.search(named.format(k), MANUAL, re.M)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^````.*?^````", "", PAGES[page])
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[target])
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs
