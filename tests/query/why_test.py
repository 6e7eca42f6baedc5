"""why: from a line to the turns behind it, through every rewrite."""

import os
import time

import pytest

from tests.support.machine import Session, write

LINES = "".join(f"a line of code, number {n}\n" for n in range(6))


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    session = Session(machine, path)
    session.prompt("write a").ran("pytest", 1, "boom").edit("a.py", LINES).ran("pytest")
    session.stop("Wrote a.")
    session.prompt("write b").edit("b.py", "something else\n").stop()
    session.prompt("commit").bash("git add -A; git commit -qm Both").stop()
    return path


def asked(machine, cwd, target):
    matches = machine.run("why", target, "--json", cwd=cwd).json["matches"]
    return [[turn["prompt"] for turn in match["turns"]] for match in matches]


def test_a_line_a_range_and_a_commit(machine, repo):
    session = Session(machine, repo).prompt("extend a").edit("a.py", LINES + "more\n").stop()
    machine.sh(repo, "git commit -qam 'By hand'; mkdir sub")
    assert asked(machine, repo / "sub", "../a.py:2") == [["write a"]]
    assert sorted(asked(machine, repo, "a.py:6-99")) == [["extend a"], ["write a"]]
    assert asked(machine, repo, "HEAD~1") == [["write a", "write b", "commit"]]
    out = machine.run("why", "a.py:1", cwd=repo).out
    assert [text for text in ("Both", "write a", "boom", "Wrote a.") if text not in out] == []

    session.prompt("not yet").edit("a.py", LINES + "more\nnew\n").edit("untracked.py").stop()
    assert asked(machine, repo, "a.py:8") == asked(machine, repo, "untracked.py:1") == [["not yet"]]


@pytest.mark.parametrize(
    ("rewrite", "file"),
    [
        ("git commit -q --amend -m Amended", "a.py"),
        (
            "git checkout -q main; git commit -q --allow-empty -m on; git rebase -q main feat/x",
            "a.py",
        ),
        ("git mv a.py 'é b.py'; git commit -qm Rename", "é b.py"),
        (
            "git checkout -q main; git merge -q --squash feat/x; git commit -qm All; git branch"
            " -qD feat/x",
            "a.py",
        ),
    ],
    ids=["amend", "rebase", "rename", "squash"],
)
def test_it_holds_after_a_rewrite(machine, repo, rewrite, file):
    machine.sh(repo, rewrite)
    [match] = machine.run("why", f"{file}:3", "--json", cwd=repo).json["matches"]
    assert ([t["prompt"] for t in match["turns"]], match["feature"], match["inferred"]) == (
        ["write a"],
        "x",
        False,
    )


def test_a_squash_pulled_from_the_host_after_the_branch_is_pruned(machine, repo):
    machine.flush()
    machine.sh(
        machine.home, "git clone -q repo host; cd host; git config user.email host@example.invalid"
    )
    machine.sh(
        machine.home / "host",
        "git checkout -q main; git merge -q --squash feat/x; git commit -qm 'PR (#1)'",
    )
    tip = machine.sh(
        repo, "git rev-parse HEAD; git checkout -q main; git branch -qD feat/x"
    ).out.strip()
    machine.sh(
        repo,
        "git reflog expire --expire-unreachable=now --all; rm .git/logs/HEAD; git gc -q"
        " --prune=now",
    )
    machine.sh(repo, f"git cat-file -e {tip}", code=1)
    machine.sh(repo, "git pull -q ../host main")
    assert asked(machine, repo, "a.py:3") == [["write a"]]
    assert "PR (#1) · x" in machine.run("why", "a.py:3", cwd=repo).out


def test_what_was_never_recorded_and_bad_targets(machine, repo):
    write(repo / "mine.txt", "by hand")
    for target in ("README.md:1", "mine.txt:1", "main"):
        assert "never recorded" in machine.run("why", target, cwd=repo, code=1).out
        assert machine.run("why", target, "--json", cwd=repo, code=1).json["matches"] == []
    for target, said in (
        ("a.py:99", "has 6"),
        ("a.py:0", "has 6"),
        ("no.py:1", "no file"),
        ("zzz", "neither"),
    ):
        assert said in machine.run("why", target, cwd=repo, code=1).err


def test_a_hand_commit_with_hooks_off_in_the_second_of_the_edit(machine, repo):
    Session(machine, repo).prompt("write c").edit("c.py").stop()
    machine.commit(repo, "Quick", hooks=False)
    assert asked(machine, repo, "c.py:1") == [["write c"]]


def test_an_edit_that_is_renamed_before_its_commit(machine, repo):
    Session(machine, repo).prompt("extend a").edit("a.py", LINES + "more\n").stop()
    machine.sh(repo, "git mv a.py c.py")
    assert asked(machine, repo, "c.py:7") == [["extend a"]]
    machine.sh(repo, "git commit -qam 'By hand'")
    assert asked(machine, repo, "c.py:7") == [["extend a"]]


def test_a_hand_commit_with_hooks_off_in_a_later_second(machine, repo):
    Session(machine, repo).prompt("write c").edit("c.py").stop()
    time.sleep(1.1)  # The reflog counts whole seconds.
    machine.commit(repo, "Later", hooks=False)
    assert asked(machine, repo, "c.py:1") == [["write c"]]


def test_without_git_there_is_no_false_answer(machine):
    repo = machine.managed()
    machine.flush()
    os.environ["PATH"] = str(machine.home)
    assert "git could not be run" in machine.run("why", "README.md:1", code=1, cwd=repo).err
