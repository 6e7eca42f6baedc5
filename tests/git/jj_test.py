"""Commits that the real jj makes in a colocated repo."""

import pytest

from tests.support.machine import Session, write


def lines(name):
    return "".join(f"{name}_{n} = round_to_cents(amount_of_{name}_{n})\n" for n in range(4))


@pytest.fixture
def repo(machine):
    machine.install("jj")
    write(machine.home / ".config/jj/config.toml", '[user]\nname = "J"\nemail = "j@jj.invalid"\n')
    path = machine.managed()
    machine.sh(path, "jj git init --colocate")
    return path


def test_each_change_is_one_commit_under_its_bookmark(machine, repo):
    def after(script):
        machine.sh(repo, script)
        return machine.subjects(repo, "x")

    session = Session(machine, repo)
    session.prompt("prices").edit("a.py", lines("price")).stop()
    machine.sh(repo, "jj describe -m Prices; jj bookmark create feat/x")
    assert [commits for _, commits in machine.features(repo).values()] == [0]
    assert after("jj new") == ["Prices"]
    assert machine.features(repo) == {"x": (1, 1)}
    assert after("jj describe @- -m Cents") == ["Cents"]
    assert after("jj undo") == ["Prices"]

    session.prompt("taxes").edit("b.py", lines("tax")).bash("jj commit -m Taxes").stop()
    assert after(":") == ["Prices", "Taxes"]
    assert machine.query("SELECT subject FROM commits WHERE turn") == [("Taxes",)]
    session.prompt("fees").edit("c.py", lines("fee")).stop()
    assert after("jj squash; jj bookmark set feat/x -r @-") == ["Prices", "Taxes"]
    onto_new_trunk = "jj new main; echo on >on.txt; jj commit -m On; jj bookmark set main -r @-"
    assert after(f"{onto_new_trunk}; jj rebase -b feat/x -d main") == ["Prices", "Taxes"]
    assert after("jj new feat/x; jj squash -r @- -m All") == ["All"]
    assert machine.features(repo)["x"] == (3, 1)
    [match] = machine.run("why", "HEAD", "--json", cwd=repo).json["matches"]
    assert [turn["prompt"] for turn in match["turns"]] == ["prices", "taxes", "fees"]
    git = machine.audit()["git"]
    assert git["state"] == "ok"
    assert "jj runs no git hooks" in machine.run("audit").out


def test_a_late_bookmark_takes_the_work_along(machine, repo):
    Session(machine, repo).prompt("prices").edit("a.py", lines("price")).stop()
    machine.sh(repo, "jj commit -m Prices")
    assert list(machine.features(repo).values()) == [(1, 1)]
    machine.sh(repo, "jj bookmark create feat/x -r @-")
    assert machine.features(repo) == {"x": (1, 1)}


def test_a_commit_of_gits_that_jj_rewrites_is_not_doubled(machine, repo):
    machine.sh(repo, "git checkout -qb feat/x")
    machine.commit(repo, "By git")
    assert machine.subjects(repo, "x") == ["By git"]
    machine.sh(repo, "jj describe @- -m Reworded")
    assert machine.subjects(repo, "x") == ["Reworded"]
