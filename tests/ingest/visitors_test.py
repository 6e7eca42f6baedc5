"""Sessions that begin above the listed repos, or in a place that a repo has moved from."""

import time

import pytest

from tests.support.claude import bash, create
from tests.support.machine import Session, write
from tests.support.mock_api import say
from tests.support.others import Client
from tests.support.transcripts import Transcript

pytestmark = pytest.mark.worker


def two_repos(machine, global_layers=()):
    api, web = machine.repo("code/api"), machine.repo("code/web")
    machine.repo("code/other")
    repos = '[[repos]]\npath = "~/code/api"\n[[repos]]\npath = "~/code/web"\n'
    machine.configure(f"[global]\nlayers = {list(global_layers)}\n{repos}")
    machine.run("sync")
    machine.sh(api, "git checkout -qb feat/a")
    machine.sh(web, "git checkout -qb feat/w")
    return machine.home / "code", api, web


def everything_kept(machine):
    machine.flush()
    machine.wait_until_idle()
    files = [*machine.data.rglob("*"), *machine.home.glob("code/*/docs/**/*")]
    return b"".join(file.read_bytes() for file in files if file.is_file())


def test_a_turn_goes_to_each_repo_that_it_changed(machine):
    code, api, web = two_repos(machine, ["claude"])
    session = Session(machine, api, cwd=code)
    session.prompt("Rename the field").edit("api/a.py").edit("web/w.js").edit("other/PRIVATE.py")
    session.ran("cd other && make PRIVATE").ran("gh api PRIVATE").ran("cd web && npm test")
    session.bash("git -C api add a.py && git -C api commit -qm Rename").stop("Renamed.")
    assert (machine.features(api), machine.features(web)) == ({"a": (1, 1)}, {"w": (1, 0)})
    notes = machine.notes(api, "a"), machine.notes(web, "w")
    assert all("Rename the field" in each and "Renamed." in each for each in notes)
    assert ["npm test" in each for each in notes] == [False, True]
    [turn] = machine.show(api, "a")["turns"]
    assert machine.show(api, "a")["commits"][0]["turn"] == turn["id"]
    assert b"PRIVATE" not in everything_kept(machine)


def test_nothing_is_kept_of_a_turn_that_changed_no_listed_repo(machine):
    code, api, _ = two_repos(machine, ["claude"])
    session = Session(machine, api, cwd=code)
    session.prompt("PRIVATE one").ran("cat api/README.md").edit("other/o.py").stop("PRIVATE")
    session.prompt("Fix it")
    machine.flush()  # Before it is known where the turn goes.
    session.edit("api/a.py")
    machine.flush()
    session.stop("Fixed.")
    session.prompt("PRIVATE two").edit("notes.txt").stop("PRIVATE")
    session.prompt("PRIVATE, and never answered").send("SessionEnd")
    assert machine.features(api) == {"a": (1, 0)}
    assert "Fix it" in machine.notes(api, "a")
    assert "Fixed." in machine.notes(api, "a")
    assert b"PRIVATE" not in everything_kept(machine)


def test_a_script_that_commits_brings_its_turn(machine):
    code, api, _ = two_repos(machine, ["claude"])
    write(code / "release.sh", "cd api; git commit -q --allow-empty -m Release")
    Session(machine, api, cwd=code).prompt("Cut a release").bash("sh release.sh").stop()
    assert machine.features(api) == {"a": (1, 1)}


@pytest.mark.parametrize("global_layers", [["claude"], []])
def test_real_claude_code(machine, claude, global_layers):
    code, api, web = two_repos(machine, global_layers)
    first = claude.turn(code, "PRIVATE question", say("PRIVATE answer"))
    steps = create(api / "a.py"), bash("cd api && git add a.py && git commit -qm Add")
    claude.turn(code, "Add a.py", *steps, say("Added."), resume=first)
    claude.turn(web, "Add w.py", create(web / "w.py"), say("Added too."))
    assert (machine.features(api), machine.features(web)) == ({"a": (1, 1)}, {"w": (1, 0)})
    notes = machine.notes(api, "a")
    assert ("Add a.py" in notes, notes.count("Added.")) == (True, 1)
    assert machine.run("import", "--json").json["turns"] == 0
    assert machine.notes(api, "a") == notes
    assert b"PRIVATE" not in everything_kept(machine)
    assert machine.run("audit").code == 0


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot", "opencode"])
@pytest.mark.thorough
def test_other_real_clients_live_and_imported(machine, tmp_path_factory, name):
    client = Client(machine, name, tmp_path_factory.getbasetemp() / "cache")
    code, api, _ = two_repos(machine, [name])
    client.trust(code)
    client.approve(code)
    arguments = [*client.arguments, "--skip-git-repo-check"] if name == "codex" else None
    edit = client.create(api / "hello.txt")
    if name == "codex":
        edit = (edit[0], edit[1].replace("hello.txt", "api/hello.txt"))
    commit = client.shell("cd api && git add hello.txt && git commit -qm Hello")
    client.turn(code, "Say hello", edit, commit, arguments=arguments)
    client.close()
    assert machine.features(api) == {"a": (1, 1)}
    assert "Say hello" in machine.notes(api, "a")
    assert machine.run("import", "--json").json["turns"] == 0
    machine.wait_until_idle()
    for file in machine.data.glob("journal.db*"):
        file.unlink()
    machine.run("import")
    assert machine.features(api) == {"a": (1, 1)}


def test_audit_names_a_missed_turn_and_import_finds_it(machine):
    code, api, web = two_repos(machine)
    story = Transcript(code, branch="HEAD", start=time.time() + 1)
    story.prompt("PRIVATE").edit("other/o.py").say("PRIVATE")
    story.prompt("Fix it").edit("api/a.py").say("Fixed.").save(machine)
    Transcript(code / "other").prompt("PRIVATE api").edit("o.py").save(machine)
    finding = machine.audit()["claude"]
    assert "started outside this repo and changed it in 1 turn" in finding["detail"]
    assert machine.states(repo=1) == {}
    summary = machine.run("import").out
    assert ("Read 1 transcript" in summary, "Skipped nothing" in summary) == (True, True)
    assert (machine.features(api), machine.features(web)) == ({"a": (1, 0)}, {})
    assert machine.states() == {}
    assert b"PRIVATE" not in everything_kept(machine)


def test_a_repos_earlier_paths(machine):
    old = machine.managed("code/shop")
    Transcript(old).prompt("Before the move").edit("a.py").say("Done.").save(machine)
    for name in ("store", "market"):
        old = old.rename(machine.home / name)
        machine.run("add", old)
    machine.run("import")
    assert "`a.py`" in machine.notes(old, "x")


def test_another_repo_in_the_earlier_place_is_left_alone(machine):
    moved = machine.managed("shop").rename(machine.home / "store")
    machine.run("add", moved)
    Transcript(machine.repo("shop")).prompt("Not ours").edit("a.py").save(machine)
    machine.run("import")
    assert machine.features(moved) == {}
