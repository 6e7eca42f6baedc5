"""The manual keeps up with the product."""

import re

import pytest

from sessrec.cli.app import app
from sessrec.config.profiles import LAYERS
from tests.support.interface import commands, flags, tables
from tests.support.machine import Session
from tests.support.tools import ROOT

PAGES = {page: page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
MANUAL = "\n".join(PAGES.values())


def test_every_command_and_flag_is_documented():
    page = PAGES[ROOT / "docs/commands.md"]
    for name, command in commands(app):
        assert [word for word in (f"`sessrec {name}", *flags(command)) if word not in page] == []


def test_the_readme_shows_what_the_product_prints(machine):
    repo = machine.managed("shop", "fix/rounding")
    machine.managed("blog")
    machine.managed("infra", profile="git-only")
    prompt = "Totals are sometimes off by a fraction of a cent. Find out why and fix it."
    session = Session(machine, repo).prompt(prompt).ran("python3 check.py", 1)
    session.edit("prices.py").ran("python3 check.py").bash("git add .; git commit -m Fix").stop()
    printed = machine.notes(repo, "rounding") + machine.run("audit").out

    def lines(text):
        return {" ".join(re.sub(r"\d+|\u2500", "", line).split()) for line in text.split("\n")}

    samples = re.findall(r"(?s)```(?:markdown|text)\n(.*?)```", PAGES[ROOT / "README.md"])
    assert len(samples) == 2
    assert lines("".join(samples)) - lines(printed) == set()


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
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
