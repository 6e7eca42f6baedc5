"""The manual keeps up with the product."""

import re

import pytest

from sessrec.cli.app import app
from sessrec.config.profiles import LAYERS
from tests.support.interface import commands, flags, tables
from tests.support.machine import SETTINGS, Session, write
from tests.support.tools import ROOT

PAGES = {page: page.read_text() for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
MANUAL = "\n".join(PAGES.values())


def blocks(page, language):
    """The text of each of a page's code blocks in this language."""
    found = re.findall(rf"(?ms)^(```+){language}\n(.*?)^\1$", PAGES[ROOT / page])
    return [text for _, text in found]


def steady_lines(text):
    """The lines of a text, without the ids and numbers that differ from run to run."""
    return set(re.sub(r"\b[0-9a-f]{8}\b|\d+", "#", text).splitlines())


def test_every_command_is_documented_with_its_own_flags():
    page = PAGES[ROOT / "docs/commands.md"].replace("[DATES]", "--since --until")
    rows = [line for line in page.split("\n") if line.startswith("| `sessrec ")]
    for name, command in commands(app):
        own = "".join(row for row in rows if re.search(f"`sessrec {name}[ `]", row))
        wanted = {name, *flags(command)} - {"--config", "--json"}
        assert [word for word in wanted if word not in own] == [], name


@pytest.mark.usefixtures("either_git")
def test_the_readmes_config_gives_the_output_beside_it(machine):
    [config] = blocks("README.md", "toml")
    [shown] = blocks("README.md", "console")
    shop = machine.repo("Work/shop")
    machine.repo("Work/blog")
    machine.repo("Work/clients/acme")
    machine.configure(config)

    printed = ""
    for command in re.findall(r"(?m)^\$ sessrec (.*)", shown):
        printed += f"$ sessrec {command}\n"
        printed += machine.run(*command.split()).out
    assert printed == shown

    refused = machine.sh(shop, "echo 'space ' >a.txt; git add a.txt; git commit -m Space", code=1)
    assert "trailing whitespace" in refused.err


def test_the_manual_shows_the_record_as_the_product_prints_it(machine):
    repo = machine.managed("shop", "fix/rounding")
    prompt = "Totals are sometimes off by a fraction of a cent. Find out why and fix it."
    session = Session(machine, repo).prompt(prompt)
    session.ran("python3 check.py", 1, "expected 0.3, got 0.30000000000000004")
    session.edit("prices.py", "def total(prices):\n    return round(sum(prices), 2)\n")
    session.ran("python3 check.py").bash("git add .; git commit -m 'Round totals to cents'")
    session.stop("The sum was never rounded. It now is, to cents.")
    notes = machine.notes(repo, "rounding")
    why = machine.run("why", "prices.py:2", cwd=repo).out

    [short_turn] = blocks("README.md", "markdown")
    [long_turn] = blocks("docs/notes.md", "markdown")
    [answer] = blocks("README.md", "text")
    assert steady_lines(short_turn + long_turn) - steady_lines(notes) == set()
    assert steady_lines(answer) == steady_lines(why)


def test_the_manual_shows_a_failed_audit_as_the_product_prints_it(machine):
    for name in ("shop", "blog"):
        (machine.managed(name) / SETTINGS).unlink()
    assert blocks("docs/troubleshooting.md", "text") == [machine.run("audit", code=1).out]


def test_the_porting_pages_profile_works_as_written(machine):
    repo = machine.repo("Work/legacy")
    write(machine.config.parent / "hooks/guard.py", "")
    machine.configure("\n".join(blocks("docs/porting.md", "toml")))
    machine.run("sync")
    assert machine.states() == {}
    assert {"claude", "git", "hooks"} <= set(machine.audit())
    assert machine.status(repo) == ""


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
