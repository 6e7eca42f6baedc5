"""The way into raw.md: its title and its summary."""

import re

from markdown_it import MarkdownIt

from tests.support.machine import Session


def test_the_summary_links_into_the_body(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("/init").stop()
    session.prompt("Totals are off by a cent.\n" + "A pasted log line.\n" * 50)
    session.ran("pytest", 1, "E   assert 1 == 2").edit("cart.py").ran("pytest -q")
    session.bash("git add -A; git commit -qm 'fix(cart): round totals to cents'")
    session.stop("Totals are **rounded** now.")
    notes = machine.notes(repo, "x")
    summary, _, body = notes.partition("\n### ")
    assert "\n## Round totals to cents\n" in summary
    assert "**Goal:** Totals are off by a cent." in summary
    assert "`E assert 1 == 2`. It passed after changes to `cart.py`." in summary
    headings = re.findall(r"(?m)^### (.*)", notes)
    anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    links = re.findall(r"\]\(#(.*?)\)", summary)
    assert (len(links), anchors >= set(links)) == (3, True)
    assert "<summary>All of it</summary>" in body
    assert "<strong>rounded</strong>" in MarkdownIt().render(body)
    assert machine.run("log", "--json", cwd=repo).json["features"][0]["title"] == (
        "Round totals to cents"
    )


def test_a_branchs_name_is_no_markup(machine):
    repo = machine.managed(branch="feat/<b>__init__")
    machine.commit(repo, "One")
    machine.flush()
    [file] = repo.glob("docs/notes/*/raw.md")
    html = MarkdownIt().render(file.read_text())
    assert ("<b>" in html, "<strong>init" in html, "__init__" in html) == (False, False, True)


def test_many_files_are_counted_truly(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("Generate the pages")
    session.bash("mkdir site; for n in $(seq 600); do echo $n >site/$n.txt; done").stop()
    assert len(machine.show(repo, "x")["turns"][0]["edits"]) == 600
    assert "600 files (600 in `site/`)" in machine.notes(repo, "x")


def test_edits_in_an_unlisted_repo_are_only_counted(machine):
    repo, other = machine.managed(branch="feat/x"), machine.repo("unlisted")
    session = Session(machine, repo).prompt("Change both").edit("a.py")
    session.edit(other / "hidden.py").edit(other / "hidden2.py").stop()
    [turn] = machine.show(repo, "x")["turns"]
    assert (turn["edits"], turn["edits_elsewhere"]) == (["a.py"], 2)
    assert "2 edits in repos that sessrec doesn't record" in machine.notes(repo, "x")
    assert not re.search("hidden|unlisted'", str(machine.query("SELECT * FROM events")))
